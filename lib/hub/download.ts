// One file into the cache: resumed, verified, and by one process at a time.
import { createHash, type Hash } from 'crypto'
import * as fs from 'fs'
import * as path from 'path'
import { checkWanted } from '../core/trigger'
import { get, HubError, type Reply, withRetries } from './client'
import type { RemoteFile } from './listing'
import { type RepoCache, sizeOf } from './repo-cache'
import type { HubSettings } from './settings'
import { sleep } from './waiting'

const { tryLock } = require('fs-native-extensions') as { tryLock(descriptor: number): boolean }

export interface Download {
  hub: HubSettings
  url: string
  file: RemoteFile
  blob: string
  report(done: number): void
}

// Other clients do not take our lock on every system, so they do not share our partial file.
const PARTIAL = '.thinkcap.incomplete'
const partialOf = (blob: string): string => blob + PARTIAL

// Windows locks only a file that is open for reading too.
const openLock = (lock: string): number => fs.openSync(lock, 'a+')

/** Removes what is left of downloads of files that the repository no longer has. */
export function removeOutdatedPartials(cache: RepoCache, current: RemoteFile[]): void {
  for (const name of cache.blobNames().filter((each) => each.endsWith(PARTIAL))) {
    const oid = name.slice(0, -PARTIAL.length)
    if (current.some((file) => file.oid === oid)) continue
    const descriptor = openLock(cache.lockOf({ oid }))
    try {
      if (tryLock(descriptor)) fs.rmSync(partialOf(cache.blobOf({ oid })), { force: true })
    } finally {
      fs.closeSync(descriptor)
    }
  }
}

/** Runs `action` under a lock that the system frees even if the process is killed. */
export async function locked(
  lock: string,
  { hub, blob, report }: Download,
  action: () => Promise<void>
): Promise<void> {
  const descriptor = openLock(lock)
  try {
    while (!tryLock(descriptor)) {
      report(Math.max(0, sizeOf(partialOf(blob))))
      await sleep(200, hub.signal)
    }
    await action()
  } finally {
    fs.closeSync(descriptor)
  }
}

/** A network's login page comes with status 200 too, and must not replace what has been fetched. */
function checkIsFile(file: RemoteFile, { headers }: Reply, start: Uint8Array): void {
  const hasOtherSize = Number(headers['content-length'] ?? file.size) !== file.size
  const isPage =
    /\.gguf$/i.test(file.path) &&
    /^\s*<(!doctype|html)/i.test(Buffer.from(start).toString('latin1', 0, 64))
  const isHtml = /^text\/html/i.test(headers['content-type'] ?? '') && !/\.html?$/i.test(file.path)
  if (!hasOtherSize && !isPage && !isHtml) return
  throw new HubError(`the server sent something else for ${file.path}, such as a login page`, 200)
}

async function appendRest({ hub, url, file, blob, report }: Download): Promise<void> {
  const handle = await fs.promises.open(partialOf(blob), 'a')
  try {
    let done = sizeOf(partialOf(blob))
    if (done >= file.size) return
    await get(hub, url, done > 0 ? { range: `bytes=${done}-` } : {}, async (reply) => {
      let mustRestart = reply.status !== 206
      for await (const chunk of reply.body) {
        if (mustRestart) {
          checkIsFile(file, reply, chunk)
          if (done > 0) await fs.promises.truncate(partialOf(blob), 0)
          done = 0
          mustRestart = false
        }
        for (let at = 0; at < chunk.length; ) {
          at += (await handle.write(chunk.subarray(at))).bytesWritten
        }
        done += chunk.length
        if (done > file.size) return // The checksum will fail.
        report(done)
      }
    })
    if (done < file.size) throw new HubError(`${file.path} ended after ${done} bytes`)
    await handle.sync()
  } catch (error) {
    if (!(error instanceof HubError && error.status === 416)) throw error
    await fs.promises.truncate(partialOf(blob), 0)
    throw new HubError(error.message) // The server has no such range, so it is tried from the start.
  } finally {
    await handle.close()
  }
}

/** Large files are named by their SHA-256, and others as git names them. */
function hashFor({ oid, size }: RemoteFile): Hash {
  return oid.length === 64 ? createHash('sha256') : createHash('sha1').update(`blob ${size}\0`)
}

async function hasRightChecksum({ hub, file, blob }: Download, hash: Hash): Promise<boolean> {
  const handle = await fs.promises.open(partialOf(blob), 'r')
  try {
    const buffer = Buffer.alloc(1 << 20)
    for (;;) {
      checkWanted('download', hub.signal)
      const { bytesRead } = await handle.read(buffer, 0, buffer.length)
      if (bytesRead === 0) return hash.digest('hex') === file.oid
      hash.update(buffer.subarray(0, bytesRead))
    }
  } finally {
    await handle.close()
  }
}

/** Refuses what would fill the disk, and so harm other programs too. */
function checkRoom({ file, blob }: Download): void {
  const { bavail, bsize, blocks } = fs.statfsSync(path.dirname(blob))
  const needed = file.size - Math.max(0, sizeOf(partialOf(blob)))
  if (blocks === 0 || needed <= bavail * bsize) return
  const [want, have] = [needed, bavail * bsize].map((bytes) => Math.ceil(bytes / 1e6))
  const reason = `it needs ${want} MB more in ${path.dirname(blob)}, and the disk has ${have} MB`
  throw Object.assign(new Error(reason), { code: 'ENOSPC' })
}

/** Needs the lock. */
export async function download(job: Download): Promise<void> {
  const partial = partialOf(job.blob)
  if (sizeOf(job.blob) === job.file.size) return
  checkRoom(job)
  // What an earlier process left may be damaged, so a wrong checksum gets one retry from the start.
  for (let attempt = 0; attempt < 2; attempt++) {
    const hash = hashFor(job.file) // First, as on Bare its package may be missing.
    await withRetries(
      job.hub,
      () => appendRest(job),
      () => sizeOf(partial)
    )
    if (await hasRightChecksum(job, hash)) return fs.renameSync(partial, job.blob)
    fs.rmSync(partial)
  }
  throw Object.assign(new Error(`the checksum of ${job.file.path} is wrong`), { isDamage: true })
}
