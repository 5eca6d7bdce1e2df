// One repository's folder in the standard Hugging Face cache:
//   blobs/<oid>                 a file's content, there only once it is whole and verified
//   snapshots/<commit>/<path>   a link to it
//   refs/<revision>             the commit
// Hugging Face's own tools may make a blob a link too, into a blobs/ that all repositories share.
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

/** Whether any file under the folder is this content, or leads to it. */
function leadsTo(folder: string, content: string): boolean {
  return filesUnder(folder).some((file) => fs.realpathSync(path.join(folder, file)) === content)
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
  readonly #cacheDir: string
  readonly #folder: string
  readonly #locks: string

  constructor(cacheDir: string, repo: string) {
    const name = `models--${repo.replace('/', '--')}`
    this.#cacheDir = cacheDir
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

  /**
   * Removes a snapshot's file, and its content unless another file has the same. Content outside
   * the cache is the user's own file, and stays.
   */
  remove(file: string): void {
    const content = fs.realpathSync(file)
    fs.unlinkSync(file)
    if (leadsTo(path.join(this.#folder, 'snapshots'), content)) return
    const blobs = filesUnder(path.join(this.#folder, 'blobs'))
      .map((oid) => this.blobOf({ oid }))
      .filter((blob) => fs.realpathSync(blob) === content)
    for (const blob of blobs) fs.unlinkSync(blob)
    this.#removeIfShared(content)
  }

  #removeIfShared(content: string): void {
    const root = fs.realpathSync(this.#cacheDir)
    if (!content.startsWith(path.join(root, 'blobs') + path.sep)) return
    const repos = namesIn(root).filter((name) => name.includes('--')) // Data sets count too.
    if (repos.some((repo) => leadsTo(path.join(root, repo), content))) return
    for (const file of [content, `${content}.refs`]) fs.rmSync(file, { force: true })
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
