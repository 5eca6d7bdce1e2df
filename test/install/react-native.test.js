// The React Native example under React Native's and Expo's own tools. No phone takes part.
const test = require('brittle')
const fs = require('node:fs')
const path = require('node:path')
const { node22Prefix } = require('../../scripts/lib/conda')
const { NDK_VERSION } = require('../../scripts/lib/ndk')
const { PACKAGE, ROOT } = require('../helpers')
const { appFromTarball, exec } = require('../helpers/install')
const { OUTCOME, recordExample } = require('../helpers/react-native')

const options = { timeout: 3_600_000 }
const INSTALL = ['npm', 'install', '--no-audit', '--no-fund', '--ignore-scripts']

function succeeds(t, output) {
  t.absent(output.startsWith('failed'), output.slice(0, 2000))
}

test("the worklet's client runs in Hermes, after Babel and Metro", options, async (t) => {
  const app = await appFromTarball(t, PACKAGE)
  // The last React Native whose preset writes for the Hermes that npm has.
  const tools = ['@react-native/babel-preset@0.81', '@react-native/metro-config@0.81', 'metro@0.83']
  const more = ['react-native@0.81', '@babel/runtime@7', 'hermes-engine-cli@0.12.0', 'bare-pipe@4']
  succeeds(t, exec(app, [...INSTALL, ...tools, ...more]))
  t.is(await recordExample(app), OUTCOME)

  const files = {
    'babel.config.js': "module.exports = { presets: ['module:@react-native/babel-preset'] }",
    'metro.config.js':
      "module.exports = require('@react-native/metro-config').getDefaultConfig(__dirname)"
  }
  for (const [name, text] of Object.entries(files)) fs.writeFileSync(path.join(app, name), text)
  const build = 'npx metro build replay.js --platform android --dev false --out bundle.js'
  succeeds(t, exec(app, build.split(' ')))
  const hermes = path.join(app, 'node_modules/hermes-engine-cli/linux64-bin/hermes')
  t.is(exec(app, [hermes, '-w', 'bundle.js']), OUTCOME)
})

test(
  "Expo configures and bundles the example, and needs each phone's binary",
  options,
  async (t) => {
    const app = await appFromTarball(t, PACKAGE)
    const read = (file) => fs.readFileSync(path.join(app, file), 'utf8')
    const { thinkcap } = JSON.parse(read('package.json')).dependencies
    fs.cpSync(path.join(ROOT, 'examples/react-native'), app, { recursive: true })
    const PATH = `${path.join(node22Prefix(), 'bin')}:${process.env.PATH}`
    const env = { ...process.env, PATH, CI: '1', EXPO_NO_TELEMETRY: '1', EXPO_OFFLINE: '1' }
    const run = (command) => exec(app, command.split(' '), env)
    succeeds(t, exec(app, [...INSTALL, thinkcap], env))

    const versions = read('node_modules/react-native/gradle/libs.versions.toml')
    t.ok(versions.includes(`ndkVersion = "${NDK_VERSION}"`), "our NDK is React Native's")

    const prebuild = () => run('npx expo prebuild --no-install')
    t.ok(/no binary for (android|ios)-arm64.*npm run phone -- \1-arm64/.test(prebuild()))

    // Empty files stand for the phones' binaries, as the plugin only finds and copies them.
    const vulkan = 'libthinkcap-vulkan.so'
    const addStub = (name) => {
      const stub = path.join(app, 'node_modules/thinkcap/prebuilds', name)
      fs.mkdirSync(path.dirname(stub), { recursive: true })
      fs.writeFileSync(stub, '')
    }
    addStub('ios-arm64/thinkcap.bare')
    addStub('android-arm64/thinkcap.bare')
    const entitlements = () =>
      read('ios/Assistant/Assistant.entitlements').match(/[\w-]+(?=<\/key>\s*<true\/>)/g)
    const hasVulkan = () =>
      fs.existsSync(path.join(app, 'android/app/src/main/jniLibs/arm64-v8a', vulkan))
    succeeds(t, prebuild())
    t.absent(hasVulkan())
    t.alike(entitlements(), ['increased-memory-limit'], 'a free Apple account can sign the app')

    const withOptions = '["thinkcap", { "vulkan": true, "extendedAddressing": true }]'
    fs.writeFileSync(
      path.join(app, 'app.json'),
      read('app.json').replace('"thinkcap"', withOptions)
    )
    t.ok(/built without Vulkan.*--vulkan/.test(prebuild()))
    addStub(`android-arm64/optional/${vulkan}`)
    succeeds(t, prebuild())
    t.ok(hasVulkan())
    t.alike(read('android/app/src/main/AndroidManifest.xml').match(/<uses-native-library.*>/g), [
      '<uses-native-library android:name="libOpenCL.so" android:required="false"/>'
    ])
    t.alike(entitlements().sort(), ['extended-virtual-addressing', 'increased-memory-limit'])

    succeeds(t, run('npm run bundle'))
    succeeds(t, run('npx expo export --platform android'))
  }
)
