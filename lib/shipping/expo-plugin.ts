// Expo's config plugin: what an app's native projects need to run a model.
import * as fs from 'node:fs'
import * as path from 'node:path'
import { LlmError } from '../core/errors'
import { boolean } from '../options/kinds'
import { readOptions } from '../options/table'
import { PREBUILDS, requirePlatforms } from './platforms'

type Config = object
type Mod<Results> = Config & { modResults: Results; modRequest: { platformProjectRoot: string } }
type Change<Results> = (mod: Mod<Results>) => Mod<Results>
type Element = { $: Record<string, string> }
type Manifest = { manifest: { application?: { 'uses-native-library'?: Element[] }[] } }

const { withAndroidManifest, withDangerousMod, withEntitlementsPlist } =
  require('expo/config-plugins') as {
    withAndroidManifest(config: Config, change: Change<Manifest>): Config
    withDangerousMod(config: Config, mod: ['android', Change<unknown>]): Config
    withEntitlementsPlist(config: Config, change: Change<Record<string, unknown>>): Config
  }

/** Without this entitlement, iOS allows an app about half of the phone's memory. */
const MORE_MEMORY = 'com.apple.developer.kernel.increased-memory-limit'

/** This entitlement gives room to map a large model, but only a paid Apple account can sign it. */
const MORE_ADDRESSES = 'com.apple.developer.kernel.extended-virtual-addressing'

const VULKAN = 'libthinkcap-vulkan.so'

function entitleTo(names: string[]): Change<Record<string, unknown>> {
  return (mod) => {
    requirePlatforms(['ios-arm64'])
    for (const name of names) mod.modResults[name] ??= true
    return mod
  }
}

/** Since Android 12, an app can load only those of the maker's libraries that it declares. */
const allowOpenCl: Change<Manifest> = (mod) => {
  requirePlatforms(['android-arm64'])
  for (const application of mod.modResults.manifest.application ?? []) {
    const libraries = application['uses-native-library'] ?? []
    if (libraries.some(({ $ }) => $['android:name'] === 'libOpenCL.so')) continue
    const openCl = { $: { 'android:name': 'libOpenCL.so', 'android:required': 'false' } }
    application['uses-native-library'] = [...libraries, openCl]
  }
  return mod
}

function carryVulkan(isWanted: boolean): Change<unknown> {
  return (mod) => {
    const libraries = path.join(mod.modRequest.platformProjectRoot, 'app/src/main/jniLibs')
    const copy = path.join(libraries, 'arm64-v8a', VULKAN)
    const original = path.join(PREBUILDS, 'android-arm64', 'optional', VULKAN)
    if (isWanted && !fs.existsSync(original)) {
      throw new LlmError(
        'BACKEND_UNAVAILABLE',
        'This copy of thinkcap was built without Vulkan. In a clone of thinkcap, run `npm run phone -- android --vulkan`, and install the tarball that it makes.'
      )
    }
    if (isWanted) fs.cpSync(original, copy)
    else fs.rmSync(copy, { force: true })
    return mod
  }
}

const OPTIONS = { vulkan: { kind: boolean }, extendedAddressing: { kind: boolean } }

export function withThinkcap(
  config: Config,
  options?: { vulkan?: boolean; extendedAddressing?: boolean }
): Config {
  const { vulkan = false, extendedAddressing } = readOptions(
    OPTIONS,
    options,
    "the plugin's options"
  )
  const entitlements = extendedAddressing ? [MORE_MEMORY, MORE_ADDRESSES] : [MORE_MEMORY]
  const forIos = withEntitlementsPlist(config, entitleTo(entitlements))
  return withDangerousMod(withAndroidManifest(forIos, allowOpenCl), [
    'android',
    carryVulkan(vulkan)
  ])
}
