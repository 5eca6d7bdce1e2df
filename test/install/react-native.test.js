// The React Native example under React Native's and Expo's own tools. No phone takes part.
const test = require('brittle')
const fs = require('node:fs')
const path = require('node:path')
const { node22Prefix } = require('../../scripts/lib/conda')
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

    const prebuild = () => run('npx expo prebuild --no-install')
    t.ok(/no binary for (android|ios)-arm64/.test(prebuild()))

    // Empty files stand for the phones' binaries, as the plugin only finds and copies them.
    const vulkan = 'libthinkcap-vulkan.so'
    const stubs = [
      'ios-arm64/thinkcap.bare',
      'android-arm64/thinkcap.bare',
      `android-arm64/optional/${vulkan}`
    ]
    for (const stub of stubs.map((name) =>
      path.join(app, 'node_modules/thinkcap/prebuilds', name)
    )) {
      fs.mkdirSync(path.dirname(stub), { recursive: true })
      fs.writeFileSync(stub, '')
    }
    const hasVulkan = () =>
      fs.existsSync(path.join(app, 'android/app/src/main/jniLibs/arm64-v8a', vulkan))
    succeeds(t, prebuild())
    t.absent(hasVulkan())

    const withVulkan = read('app.json').replace('"thinkcap"', '["thinkcap", { "vulkan": true }]')
    fs.writeFileSync(path.join(app, 'app.json'), withVulkan)
    succeeds(t, prebuild())
    t.ok(hasVulkan())
    t.alike(read('android/app/src/main/AndroidManifest.xml').match(/<uses-native-library.*>/g), [
      '<uses-native-library android:name="libOpenCL.so" android:required="false"/>'
    ])
    const entitlements = read('ios/Assistant/Assistant.entitlements')
    t.ok(/increased-memory-limit<\/key>\s*<true\/>/.test(entitlements))
    t.ok(/extended-virtual-addressing<\/key>\s*<true\/>/.test(entitlements))

    succeeds(t, run('npm run bundle'))
    succeeds(t, run('npx expo export --platform android'))
  }
)
