// Expo's config plugin: what an app's native projects need to run a model.
import * as fs from 'node:fs'
import * as path from 'node:path'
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

/** Without them iOS allows an app about half of the memory, and few addresses to map a model at. */
const MEMORY_ENTITLEMENTS = [
  'com.apple.developer.kernel.increased-memory-limit',
  'com.apple.developer.kernel.extended-virtual-addressing'
]

const VULKAN = 'libthinkcap-vulkan.so'

const allowMemory: Change<Record<string, unknown>> = (mod) => {
  requirePlatforms(['ios-arm64'])
  for (const name of MEMORY_ENTITLEMENTS) mod.modResults[name] ??= true
  return mod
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
    if (isWanted) fs.cpSync(path.join(PREBUILDS, 'android-arm64', 'optional', VULKAN), copy)
    else fs.rmSync(copy, { force: true })
    return mod
  }
}

export function withThinkcap(config: Config, options?: { vulkan?: boolean }): Config {
  const { vulkan = false } = readOptions(
    { vulkan: { kind: boolean } },
    options,
    "the plugin's options"
  )
  const withRights = withAndroidManifest(withEntitlementsPlist(config, allowMemory), allowOpenCl)
  return withDangerousMod(withRights, ['android', carryVulkan(vulkan)])
}
