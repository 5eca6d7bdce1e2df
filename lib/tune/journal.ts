// Results that outlive an interruption: one line of JSON each, in the cache folder.
import { createHash } from 'node:crypto'
import * as fs from 'node:fs'
import * as os from 'node:os'
import * as path from 'node:path'

export interface Journal<Result> {
  file: string
  get(task: unknown): Result | undefined
  add(task: unknown, result: Result): Result
}

function cacheFolder(): string {
  const { THINKCAP_CACHE, XDG_CACHE_HOME, LOCALAPPDATA } = process.env
  if (THINKCAP_CACHE) return path.resolve(THINKCAP_CACHE)
  const usual = process.platform === 'darwin' ? ['Library', 'Caches'] : ['.cache']
  return path.join(XDG_CACHE_HOME || LOCALAPPDATA || path.join(os.homedir(), ...usual), 'thinkcap')
}

function hashOf(value: unknown): string {
  return createHash('sha256').update(JSON.stringify(value)).digest('hex').slice(0, 24)
}

/** `identity` is everything that all the results depend on. `isFresh` drops those so far. */
export function openJournal<Result>(identity: unknown, isFresh: boolean): Journal<Result> {
  const file = path.join(cacheFolder(), 'budgets', `${hashOf(identity)}.jsonl`)
  fs.mkdirSync(path.dirname(file), { recursive: true })
  if (isFresh) fs.rmSync(file, { force: true })
  fs.appendFileSync(file, '\n') // Ends a line that a kill cut short.
  const results = new Map<string, Result>()
  for (const line of fs.readFileSync(file, 'utf8').split('\n')) {
    try {
      const [key, result] = JSON.parse(line)
      results.set(key, result)
    } catch {
      // It is blank or cut short, and that result is made again.
    }
  }
  return {
    file,
    get: (task) => results.get(hashOf(task)),
    add(task, result) {
      results.set(hashOf(task), result)
      fs.appendFileSync(file, `${JSON.stringify([hashOf(task), result])}\n`)
      return result
    }
  }
}
