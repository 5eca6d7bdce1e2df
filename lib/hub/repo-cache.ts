// One repository's folder in the standard Hugging Face cache:
//   blobs/<oid>                 a file's content, there only once it is whole and verified
//   snapshots/<commit>/<path>   a link to it
//   refs/<revision>             the commit
import * as fs from 'fs'
import * as path from 'path'
import type { RemoteFile } from './listing'

/** -1 if there is no such file. */
export function sizeOf(file: string): number {
  return fs.existsSync(file) ? fs.statSync(file).size : -1
}

function namesIn(folder: string): string[] {
  return fs.existsSync(folder) ? fs.readdirSync(folder) : []
}

/** The files under a folder, except broken links. */
function filesUnder(folder: string): string[] {
  return namesIn(folder).flatMap((name) => {
    const child = path.join(folder, name)
    if (!fs.existsSync(child)) return []
    return fs.statSync(child).isDirectory()
      ? filesUnder(child).map((file) => `${name}/${file}`)
      : name
  })
}

function withFolder(file: string): string {
  fs.mkdirSync(path.dirname(file), { recursive: true })
  return file
}

export function reposIn(cacheDir: string): string[] {
  const folders = namesIn(cacheDir).filter((name) => name.startsWith('models--'))
  return folders.map((name) => name.slice('models--'.length).replace('--', '/')).sort()
}

export class RepoCache {
  readonly #folder: string
  readonly #locks: string

  constructor(cacheDir: string, repo: string) {
    const name = `models--${repo.replace('/', '--')}`
    this.#folder = path.join(cacheDir, name)
    this.#locks = path.join(cacheDir, '.locks', name)
  }

  /** Where to look for a revision's files. Another program may have moved its ref past them. */
  commitsFor(revision: string): string[] {
    const ref = path.join(this.#folder, 'refs', revision)
    const current = fs.existsSync(ref) ? fs.readFileSync(ref, 'utf8').trim() : revision
    return [current, ...(revision === 'main' ? this.commits() : [])]
  }

  commits(): string[] {
    return namesIn(path.join(this.#folder, 'snapshots'))
  }

  /** Removes a snapshot's file, and its blob unless another file has the same content. */
  remove(commit: string, file: string): void {
    const content = fs.realpathSync(this.pathOf(commit, file))
    fs.unlinkSync(this.pathOf(commit, file))
    // If the link points outside the cache, its target is the user's own file, and stays.
    if (path.dirname(content) !== path.join(fs.realpathSync(this.#folder), 'blobs')) return
    const others = this.commits().flatMap((each) =>
      this.filesOf(each).map((name) => this.pathOf(each, name))
    )
    if (!others.some((other) => fs.realpathSync(other) === content)) fs.unlinkSync(content)
  }

  filesOf(commit: string): string[] {
    return filesUnder(this.pathOf(commit, ''))
  }

  pathOf(commit: string, file: string): string {
    return path.join(this.#folder, 'snapshots', commit, file)
  }

  blobNames(): string[] {
    return namesIn(path.join(this.#folder, 'blobs'))
  }

  /** Makes its folder. */
  blobOf({ oid }: { oid: string }): string {
    return withFolder(path.join(this.#folder, 'blobs', oid))
  }

  /** Makes its folder. */
  lockOf({ oid }: { oid: string }): string {
    return withFolder(path.join(this.#locks, `${oid}.lock`))
  }

  link(commit: string, file: RemoteFile): void {
    const target = withFolder(this.pathOf(commit, file.path))
    const blob = this.blobOf(file)
    if (sizeOf(target) === file.size) return
    fs.rmSync(target, { force: true })
    try {
      fs.symlinkSync(path.relative(path.dirname(target), blob), target)
      fs.statSync(target) // wine reports success without making the link.
    } catch {
      fs.renameSync(blob, target) // FAT allows no links, and Windows only in developer mode.
    }
  }

  setRef(revision: string, commit: string): void {
    if (revision === commit || this.commitsFor(revision)[0] === commit) return
    const ref = withFolder(path.join(this.#folder, 'refs', revision))
    const draft = path.join(this.#folder, `.ref-${Math.random()}`)
    try {
      fs.writeFileSync(draft, commit)
      fs.renameSync(draft, ref)
    } finally {
      fs.rmSync(draft, { force: true })
    }
  }
}
