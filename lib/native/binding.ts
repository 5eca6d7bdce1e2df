import * as path from 'path'
import { LlmError, reasonOf } from '../core/errors'
import { onExit } from './runtime'

/** addon/js/exports.cpp */
export interface Binding {
  /** Starts an engine. The listener gets JSON arrays of notices, and must not throw. */
  open(listener: (notices: string) => void): number
  post(handle: number, id: number, type: string, body: string): void
  keepAlive(handle: number, isKept: boolean): void
  /** Asks the engine to end. It answers with a `closed` notice. */
  close(handle: number): void
  release(handle: number): void
  /** Ends every engine of this thread, and waits for them. */
  shutDown(): void
  /** The one spelling of a file's path, with links resolved as far as they exist. */
  resolvePath(path: string): string
  /** As JSON: a list, or the message of a failure. */
  devices(): string
}

declare const require: { addon?: (specifier: string, parent: string) => Binding }
declare const __filename: string

/** A package has one binary for each platform, under the name that Bare's tools look for. */
function loadAddon(): Binding {
  // bare-pack finds the addon only if it is called in exactly this way.
  if (require.addon) return require.addon('../../..', __filename)
  // Node's `require` would take the file for JavaScript, as its name does not end in `.node`.
  const host = `${process.platform}-${process.arch}`
  const addon = { exports: {} }
  process.dlopen(addon, path.join(__filename, '../../../../prebuilds', host, 'thinkcap.bare'))
  return addon.exports as Binding
}

let loaded: Binding | undefined

export function binding(): Binding {
  if (loaded) return loaded
  try {
    loaded = loadAddon()
    // `process.exit()` skips native cleanup, and frees llama.cpp's globals under a working thread.
    onExit(() => loaded?.shutDown())
    return loaded
  } catch (error) {
    const cause = error instanceof Error && error.cause ? `\n${reasonOf(error.cause)}` : ''
    throw new LlmError(
      'BACKEND_UNAVAILABLE',
      `thinkcap has no usable binary for this platform. ${reasonOf(error)}${cause}\nTo build one, install the package from its git URL, or run \`npm run build\` in a clone (see docs/building.md).`,
      { cause: error }
    )
  }
}
