const test = require('brittle')
const fs = require('node:fs')
const path = require('node:path')
const { bin, version } = require('../../package.json')
const { has } = require('../../scripts/lib/tools')
const { scriptedModel } = require('../fixtures/models')
const { EMBEDDERS, ROOT, THINKER, fileOf, needsEmbedders } = require('../helpers')
const { savedChat } = require('../helpers/conversation-file')
const { startHub } = require('../helpers/hub')
const { exec, until } = require('../helpers/processes')

const COMMAND = [process.execPath, path.join(ROOT, bin.thinkcap)]

async function setUp(t, script = THINKER) {
  const file = await fileOf(t, scriptedModel(script))
  const flags = ['--model', file, '--set', 'device=cpu', '--set', 'threads=1']
  const thinkcap = (name, args, options) => exec([...COMMAND, name, ...flags, ...args], options)
  return { file, flags, thinkcap, saved: path.join(path.dirname(file), 'chat') }
}

const contentsOf = (file) => savedChat(file).messages.map((message) => message.content)

test('run puts the answer on standard output, and the rest on standard error', async (t) => {
  const { thinkcap } = await setUp(t)
  const { stdout, stderr, code } = await thinkcap('run', ['Why', 'not?', '--budget', '4'])
  t.alike([stdout, code], ['Forty-two.\n', 0])
  t.ok(/^abab\n\d+ tokens, 4 of them reasoning \(budget\)[^\n]*\n$/.test(stderr), stderr)
  t.alike(await thinkcap('run', ['-q', 'Why?']), { stdout: 'Forty-two.\n', stderr: '', code: 0 })
})

test('run starts warm with --prompt-cache', async (t) => {
  const { thinkcap, saved } = await setUp(t)
  const flags = ['--json', '-b', '2', '--system', 'Be brief. '.repeat(5), '--prompt-cache', saved]
  const cached = async () =>
    JSON.parse((await thinkcap('run', [...flags, 'Hi'])).stdout).stats.cachedPromptTokens
  t.alike([await cached(), (await cached()) > 50], [0, true])
})

test('run takes a time for its budget, or an effort', async (t) => {
  const { thinkcap } = await setUp(t)
  const statsOf = async (...args) =>
    JSON.parse((await thinkcap('run', ['--json', ...args, 'Hi'])).stdout).stats
  t.is((await statsOf('--budget', '0s')).reasoningEnd, 'time')
  t.is((await statsOf('--effort', 'none')).reasoningTokens, 0)
})

test('run takes a time limit for the whole reply', async (t) => {
  const { thinkcap } = await setUp(t)
  const { stdout, stderr } = await thinkcap('run', ['--max-seconds', '0', 'Hi'])
  t.alike([stdout, /cut off at its time limit/.test(stderr)], ['', true])
})

test('run reads standard input, however it was saved, and prints JSON', async (t) => {
  const { thinkcap } = await setUp(t)
  const result = async (args, input) =>
    JSON.parse((await thinkcap('run', ['--json', '-b', '2', ...args], { input })).stdout)
  const { text, reasoning, stats } = await result(['Sum:\n\né\nb'])
  t.alike([text, reasoning], ['Forty-two.', 'ab'])
  for (const [args, input] of [
    [[], '\uFEFFSum:\r\n\r\né\r\nb\r\n'],
    [['Sum:', '-'], Buffer.from('\uFEFFé\nb', 'utf16le')]
  ]) {
    t.is((await result(args, input)).stats.promptTokens, stats.promptTokens)
  }
})

test('a wrong command line exits with 2, a failure with 1', async (t) => {
  const { flags } = await setUp(t)
  for (const [args, code, message] of [
    [[], 2, /Usage/],
    [['rn'], 2, /received 'rn'/],
    [['run', '--bugdet', '1'], 2, /Unknown flag '--bugdet'. Did you mean '--budget'/],
    [['run', '--temperature', '0'], 2, /Did you mean '--temp'/],
    [['run', '--budget'], 2, /Expected a value after --budget/],
    [['list', '--threads', '1'], 2, /list does not take '--threads'/],
    [['help', 'cat'], 2, /received 'cat'/],
    [['run', '--save', 'x'], 2, /run does not take '--save'/],
    [['chat', 'hello'], 2, /chat does not take 'hello'/],
    [['run', ...flags], 2, /Expected a prompt/],
    [['run', ...flags, '-b', '-2', 'Hi'], 2, /reasoning_budget/],
    [['run', ...flags, '--set', 'temperature=0', 'Hi'], 2, /Did you mean 'temp'/],
    [['run', '-m', 'missing.gguf', 'Hi'], 1, /missing\.gguf/]
  ]) {
    const outcome = await exec([...COMMAND, ...args])
    t.alike([outcome.code, outcome.stdout], [code, ''])
    t.ok(message.test(outcome.stderr) && !/\n +at /.test(outcome.stderr), outcome.stderr)
  }
  t.is((await exec([...COMMAND, '--version'])).stdout, `${version}\n`)
  t.ok(/--save FILE/.test((await exec([...COMMAND, 'chat', '-h'])).stdout))
  t.ok(/--prompt-cache FOLDER {2}Keep/.test((await exec([...COMMAND, 'help', 'chat'])).stdout))
})

test('any key of config is a flag too', async (t) => {
  const { file } = await setUp(t)
  const flags = ['--threads', '1', '--ctx-size=256', '--top_k', '-1', '--device', 'cpu']
  const { stdout, stderr } = await exec([...COMMAND, 'info', file, '--json', ...flags])
  const { threads, contextSize, sampling } = JSON.parse(stdout).model
  t.alike([threads, contextSize, sampling.top_k], [1, 256, -1], stderr)
})

test('chat ends at /exit, and sends no mistyped command to the model', async (t) => {
  const { thinkcap } = await setUp(t)
  const chat = (input) => thinkcap('chat', ['-q', '-b', '2'], { input })
  for (const word of ['/exit', '/QUIT', '/bye']) {
    t.alike(await chat(`Hi\n${word}\nMore\n`), { stdout: 'Forty-two.\n', stderr: '', code: 0 })
  }
  for (const [line, message] of [
    ['/budgt 3', /Did you mean '\/budget'/],
    ['/clear all', /\/clear takes nothing after it/]
  ]) {
    const { stdout, stderr, code } = await chat(`${line}\n`)
    t.alike([stdout, code, message.test(stderr)], ['', 2, true], stderr)
  }
  t.is((await chat('/think\n/etc/hosts is what?\n/etc\n')).stdout, 'Forty-two.\n'.repeat(3))
})

test('info tells of an embedding model', needsEmbedders, async (t) => {
  const { stdout } = await exec([...COMMAND, 'info', EMBEDDERS.embedder, '--threads', '1'])
  t.ok(/dimensions +384\n/.test(stdout) && /pooling +mean\n/.test(stdout), stdout)
})

test('an interrupt exits with 130, and a closed pipe ends the run quietly', async (t) => {
  const { thinkcap } = await setUp(t, { '<|assistant|>': 'a', a: 'a' })
  for (const [act, code] of [
    [(child) => child.kill('SIGINT'), 130],
    [(child) => child.stdout.destroy(), 0]
  ]) {
    const run = thinkcap('run', ['--budget', '-1', '--set', 'n_discarded=64', 'Hi'])
    await until(() => run.output.stdout.includes('aaa'))
    act(run.child)
    t.is((await run).code, code)
  }
})

test('chat has commands, and shows the last turns when it goes on', async (t) => {
  const { thinkcap, saved } = await setUp(t)
  const chat = (input) => thinkcap('chat', ['-b', '2', '--save', saved], { input })
  const { stdout, stderr } = await chat(
    'Gone\n/clear\n/retry\n/no_think\n/help\n/Budget 4\n/retry\n'
  )
  t.is(stdout, 'Forty-two.\n'.repeat(3))
  t.ok(/nothing to answer.*\/budget VALUE/s.test(stderr), stderr)
  t.alike(savedChat(saved).messages, [
    { role: 'user', content: '/no_think' },
    { role: 'assistant', content: 'Forty-two.', reasoning_content: 'abab' }
  ])
  t.ok(/> \/no_think\nForty-two\./.test((await chat('')).stderr))
  t.is((await chat('/budget lots\n')).code, 2)
})

test('list shows the downloads, and rm removes only the one that is named', async (t) => {
  const { file } = await setUp(t)
  const [model, other] = [fs.readFileSync(file), Buffer.from('other')]
  const files = {
    'm-Q8_0.gguf': model,
    'm-Q4_0.gguf': other,
    'm-F16.gguf': other,
    'config.json': Buffer.from('{}')
  }
  const { env, cache } = await startHub(t, files)
  const thinkcap = (...args) => exec([...COMMAND, ...args], { env })
  const listed = async () =>
    JSON.parse((await thinkcap('list', '--json')).stdout).map(({ name }) => name.split(':')[2])
  const blobs = () => fs.readdirSync(path.join(cache, 'models--o--r', 'blobs')).length
  t.is(
    (await thinkcap('run', '-qm', 'o/r:Q8_0', 'Hi')).stdout,
    'Forty-two.\n',
    'a name needs no hf:'
  )
  await thinkcap('pull', 'o/r:Q4_0', 'o/r:F16', 'o/r:config.json')
  t.ok(/^hf:o\/r:m-F16.gguf +1 MB$/m.test((await thinkcap('list')).stdout))

  for (const name of ['o/r', 'o/r:Q5_0', 'o/r:config.json', 'o/other'])
    t.is((await thinkcap('rm', name)).code, 2, name)
  t.is((await thinkcap('rm', 'o/r:Q4_0')).code, 0)
  t.alike([await listed(), blobs()], [['m-F16.gguf', 'm-Q8_0.gguf'], 3], 'a shared blob stays')
  await thinkcap('rm', 'hf:o/r:m-F16.gguf')
  await thinkcap('rm', 'o/r')
  t.alike([await listed(), blobs()], [[], 1])
})

test('chat answers each line of a pipe, and goes on from its file', async (t) => {
  const { thinkcap, saved } = await setUp(t)
  const chat = (input) => thinkcap('chat', ['-b', '2', '--save', saved], { input })
  t.is((await chat('\uFEFFOne\r\n\r\nTwo')).stdout, 'Forty-two.\nForty-two.\n')
  await chat(Buffer.from('\uFEFFThrée\n', 'utf16le'))
  t.ok(/not UTF-8/.test((await chat(Buffer.from('Café\n', 'latin1'))).stderr))
  t.alike(
    contentsOf(saved).filter((content) => content !== 'Forty-two.'),
    ['One', 'Two', 'Thrée']
  )
  fs.writeFileSync(saved, 'My notes')
  t.is((await chat('Four\n')).code, 1)
  t.is(fs.readFileSync(saved, 'utf8'), 'My notes')
})

// The flags are those of util-linux's `script`. That of macOS takes no input from a pipe.
const onTerminal = { skip: process.platform !== 'linux' || !(has('script') || process.env.CI) }

function inTerminal(args, env) {
  const line = `stty rows 24 cols 80; exec ${[...COMMAND, ...args].map((each) => `'${each}'`).join(' ')}`
  const session = exec(['script', '-qefc', line, '/dev/null'], {
    input: null,
    env: { TERM: 'xterm', SHELL: '/bin/sh', ...env }
  })
  let seen = 0
  session.typeAfter = async (text, keys) => {
    await until(() => session.output.stdout.includes(text, seen))
    seen = session.output.stdout.indexOf(text, seen) + text.length
    session.child.stdin.write(keys)
  }
  return session
}

test('in a terminal, Tab answers now and Ctrl-C cancels only the reply', onTerminal, async (t) => {
  const { flags, saved } = await setUp(t)
  const session = inTerminal(['chat', ...flags, '-b', '1000000', '--save', saved])
  await session.typeAfter('> ', 'One\r')
  await session.typeAfter('3 of 1000000 tokens', '\x03')
  await session.typeAfter('Cancelled.', '')
  await session.typeAfter('> ', 'Two\rlines\r')
  await session.typeAfter('3 of 1000000 tokens', '\t')
  await session.typeAfter('(caller)', '')
  await session.typeAfter('> ', '\x04')
  const { stdout, code } = await session
  t.is(code, 0)
  t.ok(stdout.includes('\x1b[2ma'), 'reasoning is dimmed')
  t.ok(
    stdout.lastIndexOf('\x1b[r') > stdout.lastIndexOf('\x1b[1;23r'),
    'the last row is given back'
  )
  t.alike(contentsOf(saved).slice(-2), ['Two\nlines', 'Forty-two.'])
})

test('NO_COLOR leaves reasoning plain', onTerminal, async (t) => {
  const { flags } = await setUp(t)
  const { stdout } = await inTerminal(['run', ...flags, '-b', '2', 'Hi'], { NO_COLOR: '1' })
  t.ok(stdout.includes('Forty-two.') && !stdout.includes('\x1b[2m'))
})

test('pull prints paths, and info tells of devices and of a model', async (t) => {
  const { file, thinkcap } = await setUp(t)
  const { env } = await startHub(t, { 'm-Q8_0.gguf': fs.readFileSync(file) })
  const { stdout, stderr } = await exec([...COMMAND, 'pull', 'owner/repo:q8_0'], { env })
  t.ok(fs.readFileSync(stdout.trim()).equals(fs.readFileSync(file)))
  t.ok(/100% of 1 MB/.test(stderr), stderr)

  t.ok(/^Devices\n/.test((await exec([...COMMAND, 'info'])).stdout))
  t.ok(
    /reasoning +<think> <\/think>, opened by the model/.test((await thinkcap('info', [])).stdout)
  )
  const { devices, model } = JSON.parse((await thinkcap('info', ['--json'])).stdout)
  t.alike([devices.at(-1).backend, model.threads], ['cpu', 1])
})

test('platforms lists the binaries, and fails for one that is missing', async (t) => {
  const host = `${process.platform}-${process.arch}`
  const [{ bytes }] = JSON.parse((await exec([...COMMAND, 'platforms', '--json', host])).stdout)
  t.ok(bytes >= fs.statSync(path.join(ROOT, 'prebuilds', host, 'thinkcap.bare')).size)
  const { code, stderr } = await exec([...COMMAND, 'platforms', host, 'android-arm'])
  t.is(code, 1)
  t.ok(stderr.includes('no binary for android-arm,'), stderr)
})
