// The whole programs of the README and the guide, run as their pages have them, on scripted models.
const test = require('brittle')
const fs = require('node:fs')
const http = require('node:http')
const path = require('node:path')
const { inspect } = require('node:util')
const { chain, scriptedModel, writeModel } = require('../fixtures/models')
const { EOS } = require('../fixtures/vocabulary')
const { BRIEF, EMBEDDERS, ROOT, THINKER, needsEmbedders, vendoredTemplate } = require('../helpers')
const { exec, until } = require('../helpers/processes')
const { GUIDE_FILES } = require('./docs-pages')

// With this budget as its argument, a chat on THINKER thinks until the user steps in.
const NO_BUDGET = '-1'

/** A reader's folder: the guide's files, the packages, and `model` under the name that they load. */
async function appWith(t, model) {
  const cwd = await t.tmp()
  const at = (name) => path.join(cwd, name)
  for (const { file, code } of GUIDE_FILES) fs.writeFileSync(at(file), code)
  fs.mkdirSync(at('node_modules'))
  fs.symlinkSync(ROOT, at('node_modules/thinkcap'), 'junction')
  fs.symlinkSync(path.join(ROOT, 'node_modules/zod'), at('node_modules/zod'), 'junction')
  writeModel(at('SmolLM3-3B-Q4_0.gguf'), model)

  function start(command, input = null) {
    const program = exec([process.execPath, ...command], { cwd, input, env: { PORT: '0' } })
    t.teardown(() => program.child.kill(), { order: -1 })
    const prints = async (pattern) => {
      const hasPrinted = () => pattern.test(program.output.stdout)
      await until(() => hasPrinted() || program.child.exitCode !== null)
      if (!hasPrinted()) throw new Error(`No ${pattern} in ${JSON.stringify(program.output)}`)
      return pattern.exec(program.output.stdout)[0]
    }
    return Object.assign(program, { prints })
  }

  async function run(command, input = '') {
    const { stdout, stderr, code } = await start(command, input)
    t.alike([stderr, code], ['', 0], `${command[0]} ends well`)
    return stdout
  }
  return { at, run, start }
}

const withTemplate = (template) => ({ 'tokenizer.chat_template': ['string', template] })

/** A model that answers "Yes." if a message has `words` in it, and "No." otherwise. */
function lookingFor(words) {
  const template = `{%- for m in messages -%}<|im_start|>{{ m.role }} {{ m.content }}<|im_end|>{%- endfor -%}
{%- if add_generation_prompt -%}<|im_start|>assistant
{{- '!' if '${words}' in messages | map(attribute='content') | join else ' ' -}}
{%- endif -%}`
  return scriptedModel({ '!': 'Yes.', ' ': 'No.' }, { metadata: withTemplate(template) })
}

const matches = (t, text, pattern) =>
  t.ok(pattern.test(text), pattern.test(text) ? `${pattern}` : text)

test('these tests name every file of the guide', (t) => {
  const names = GUIDE_FILES.map(({ file }) => file)
  const source = fs.readFileSync(__filename, 'utf8')
  t.alike(
    names.filter((name) => !source.includes(`'${name}'`)),
    []
  )
  t.is(new Set(names).size, names.length, 'no two have the same name')
})

test("the README's program caps the thought, and prints it apart from the answer", async (t) => {
  const { run } = await appWith(t, scriptedModel(THINKER))
  matches(
    t,
    await run(['ask.mjs']),
    /^Thought: [ab]{32,128}\s+I'll answer now.*\s+Answer: Forty-two\.\n$/
  )
})

test('the first program prints the thought apart from the answer', async (t) => {
  const { run } = await appWith(t, scriptedModel(BRIEF))
  t.is(await run(['hello.mjs']), 'Thought: Hmm.\n\nAnswer: Forty-two.\n')
})

test('the terminal chat ends each thought at its budget', async (t) => {
  const { run } = await appWith(t, scriptedModel(THINKER))
  const output = await run(['chat.mjs', '16'], 'One\n\nTwo\n')
  const reply = /Thought: [ab]{1,16}\s[^(]*\(end of thought: budget\)\n\nAnswer: Forty-two\./g
  t.is(output.match(reply)?.length, 2, 'an empty line is no question')
})

test('in the terminal chat, Enter ends the thought, and Ctrl-C the reply', {
  skip: process.platform === 'win32' // There, a signal from another process always kills.
}, async (t) => {
  const { start } = await appWith(t, scriptedModel(THINKER))
  const chat = start(['chat.mjs', NO_BUDGET])
  chat.child.stdin.write('One\n')
  await chat.prints(/Thought: ab/)
  chat.child.kill('SIGINT')
  await chat.prints(/[ab]\n\nYou: $/)

  chat.child.stdin.write('Two\n')
  await chat.prints(/\n\nYou: \nThought: ab/)
  chat.child.stdin.end('\n')
  const { stdout, stderr, code } = await chat
  t.alike([stderr, code], ['', 0])
  matches(t, stdout, /\(end of thought: caller\)\n\nAnswer: Forty-two\.\n\nYou: $/)
})

test('a second process shows the history, and the model reads it', async (t) => {
  const { run } = await appWith(t, lookingFor('Ada'))
  await run(['chat.mjs'], 'Hello.\nI am Ada.\n')
  const output = await run(['chat.mjs'], 'Do you know me?\n')
  matches(t, output, /^You: Hello\.\nAnswer: No\.\n\nYou: I am Ada\.\nAnswer: Yes\.\n\n/)
  matches(t, output, /You: \nAnswer: Yes\.\n\nYou: $/)
})

test('the terminal chat reports an error, and goes on', async (t) => {
  const { start } = await appWith(t, scriptedModel(BRIEF))
  const { stdout, stderr } = await start(['chat.mjs'], `${'x'.repeat(5000)}\nHello.\n`)
  matches(t, stderr, /^CONTEXT_OVERFLOW: /)
  matches(t, stdout, /Answer: Forty-two\./)
})

/** Runs the script of the server's page on as much of a DOM as it uses. Returns the elements by id. */
async function openPage(url) {
  const html = await (await fetch(url)).text()
  const createElement = () => ({
    textContent: '',
    children: [],
    append(text) {
      this.textContent += text
    },
    appendChild(child) {
      this.children.push(child)
      return child
    }
  })
  const page = Object.fromEntries(
    html.match(/(?<= id=")[\w-]+/g).map((id) => [id, createElement()])
  )
  const globals = {
    document: { createElement, getElementById: (id) => page[id], body: {} },
    fetch: (route, options) => fetch(url + route, { ...options, headers: { origin: url } }),
    scrollTo() {}
  }
  const [, script] = /<script type="module">(.*)<\/script>/s.exec(html)
  const AsyncFunction = openPage.constructor
  await new AsyncFunction(...Object.keys(globals), script)(...Object.values(globals))
  return page
}

const textsOf = (page, kind) =>
  page.log.children.filter(({ className }) => className === kind).map((each) => each.textContent)

function send(page, question) {
  page.question.value = question
  return page.form.onsubmit({ preventDefault() {} })
}

test("the chat screen's buttons end the thought and the reply, and a restart keeps the chat", async (t) => {
  const { at, start } = await appWith(t, scriptedModel(THINKER))
  const server = start(['server.mjs', NO_BUDGET])
  const url = await server.prints(/http:\S+/)
  t.is(await (await fetch(url)).text(), fs.readFileSync(at('index.html'), 'utf8'))
  const [page, otherTab] = [await openPage(url), await openPage(url)]

  for (const [turn, button] of ['answer-now', 'stop'].entries()) {
    const reply = send(page, `<b>${turn}</b>`)
    await until(() => textsOf(page, 'thought')[turn])
    t.alike([page[button].disabled, page.send.disabled], [false, true])
    await send(otherTab, 'Me too')
    matches(t, textsOf(otherTab, 'error')[turn], /would have to wait/)
    await page[button].onclick()
    await reply
    t.alike([page[button].disabled, page.send.disabled], [true, false])
  }
  server.child.kill()
  await server

  const reopened = await openPage(await start(['server.mjs']).prints(/http:\S+/))
  for (const each of [page, reopened]) {
    t.alike(textsOf(each, 'question'), ['<b>0</b>', '<b>1</b>'])
    t.alike(
      textsOf(each, 'thought').map((text) => text[0]),
      ['a', 'a']
    )
    t.alike(textsOf(each, 'answer'), ['Forty-two.', ''])
  }
})

test("the chat screen's server refuses other sites, and stops a reply that nobody reads", async (t) => {
  const { start } = await appWith(t, scriptedModel(THINKER))
  const url = await start(['server.mjs', NO_BUDGET]).prints(/http:\S+/)
  const ask = (headers) =>
    new Promise((resolve) =>
      http.request(`${url}/ask`, { method: 'POST', headers }, resolve).end('Hi')
    )
  for (const headers of [{ origin: 'https://example.com' }, { host: 'example.com' }])
    t.is((await ask(headers)).destroy().statusCode, 403)

  t.is((await ask({})).destroy().statusCode, 200)
  const history = await (await fetch(`${url}/history`)).json() // Waits for the reply's end.
  t.alike(
    history.map(({ role }) => role),
    ['user', 'assistant']
  )
})

/** A model that makes this call at every step, until the last step lets it only answer. */
function calling(name, values, answer) {
  const call = `\n{"name": "${name}", "arguments": ${JSON.stringify(values)}}\n`
  const script = {
    '</think>': ['<tool_call>', answer],
    ...chain('<tool_call>', call, '</tool_call>', EOS),
    [answer]: EOS
  }
  const metadata = {
    ...withTemplate(vendoredTemplate('Qwen-Qwen3-0.6B')),
    'llama.context_length': ['u32', 8192]
  }
  return scriptedModel(script, { metadata, otherwise: ['</think>', '<tool_call>', answer] })
}

test('the program with tools runs a tool, and shows its result', async (t) => {
  const { run } = await appWith(t, calling('weather', { city: 'Oslo' }, 'Snow.'))
  const output = await run(['tools.mjs'])
  matches(t, output, /^Call: weather \{"city": ?"Oslo"\}\nResult: \{"city":"Oslo","celsius":-3/)
  matches(t, output, /\nAnswer: Snow\.\n$/)
})

test('the program with tools adds an item once, however often the model asks', async (t) => {
  const { at, run } = await appWith(t, calling('add_to_list', { item: 'milk' }, 'Done.'))
  t.is((await run(['tools.mjs', 'Add milk.'])).match(/^Call: /gm).length, 3)
  t.is(fs.readFileSync(at('shopping.txt'), 'utf8'), 'milk\n')
})

test('examples/assistant.mjs gives a typed answer, and saves its chat', async (t) => {
  const { at, run } = await appWith(t, calling('weather', { city: 'Oslo' }, '{"answer": "Snow."}'))
  const example = path.join(ROOT, 'examples/assistant.mjs')
  t.is(await run([example, 'SmolLM3-3B-Q4_0.gguf', 'Coat?']), 'Snow.\n')
  t.ok(fs.existsSync(at('assistant.chat')))
})

test('the extraction prints an object, though the model would rather write prose', async (t) => {
  const order = { customer: 'Ada', items: [{ product: 'tea', quantity: 3 }], delivery: 'express' }
  const script = { ...BRIEF, '</think>': ['Forty', JSON.stringify(order)] }
  const { run } = await appWith(t, scriptedModel(script))
  t.is(await run(['extract.mjs']), `${inspect(order)}\n`)
})

test('the extraction says when the answer was cut off', async (t) => {
  const script = { ...BRIEF, ...chain('</think>', '{"customer": "', 'a', 'a') }
  const { start } = await appWith(t, scriptedModel(script))
  const { stdout, stderr } = await start(['extract.mjs'])
  t.alike([stdout, stderr], ['', 'The answer was cut off: predictionLimit\n'])
})

test('the chat model reads the nearest notes, and no others', needsEmbedders, async (t) => {
  const { at, run } = await appWith(t, lookingFor('blue pot'))
  fs.symlinkSync(EMBEDDERS.embedder, at('all-MiniLM-L6-v2-F32.gguf'))
  fs.mkdirSync(at('notes/trips'), { recursive: true })
  const notes = {
    'house.txt': 'The spare key is under the blue pot.',
    'trips/bergen.md': 'The train leaves at 8:25.\n\nThe train is slow.\n\nWe have train tickets.',
    'empty.txt': '',
    'photo.jpg': 'Not a note.'
  }
  for (const [name, text] of Object.entries(notes)) fs.writeFileSync(at(`notes/${name}`), text)
  const output = await run(['ask-notes.mjs'], 'How do I unlock the door?\nWhen is the train?\n')
  matches(t, output, /^Read 4 paragraphs.*Yes\.\nNearest: house\.txt.*No\.\nNearest: trips/s)
})
