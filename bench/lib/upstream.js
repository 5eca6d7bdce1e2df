// llama-bench and llama-server, built from the vendored source without our patches.
const { spawn } = require('node:child_process')
const { once } = require('node:events')
const fs = require('node:fs')
const http = require('node:http')
const net = require('node:net')
const path = require('node:path')
const { createInterface } = require('node:readline')
const { setTimeout: sleep } = require('node:timers/promises')
const { parallelJobs } = require('../../scripts/lib/build')
const { useCmake } = require('../../scripts/lib/cmake')
const { cacheFolder } = require('../../scripts/lib/folders')
const { SetupError, capture, run, step } = require('../../scripts/lib/shell')
const { SOURCE, git } = require('../../scripts/lib/vendor')
const { tied } = require('./children')

/** @param {string} name */
function toolPath(name) {
  const tree = git(SOURCE, 'rev-parse', 'HEAD^{tree}').slice(0, 12)
  const [source = '', build = ''] = ['src', 'build'].map((each) =>
    path.join(cacheFolder(), `upstream-${tree}`, each)
  )
  const tool = path.join(build, 'bin', name)
  if (fs.existsSync(tool)) return tool
  step(`Building upstream's ${name}`)
  if (!fs.existsSync(source)) git(SOURCE, 'clone', '--quiet', '.', source)
  const off = ['OPENSSL', 'BUILD_TESTS', 'BUILD_EXAMPLES', 'USE_PREBUILT_UI'].map(
    (each) => `-DLLAMA_${each}=OFF`
  )
  useCmake()
  capture('cmake', ['-S', source, '-B', build, '-DCMAKE_BUILD_TYPE=Release', ...off])
  run('cmake', ['--build', build, '--parallel', parallelJobs(), '--target', name])
  return tool
}

/**
 * One llama-bench process that generates `tokens`, or reads a prompt of them, for each call of `next`, and
 * is frozen between. It keeps the state at `depth` from its first test, which is left out as a
 * warm-up.
 * @param {{ file: string, threads: number, tokens: number, rounds: number, depth?: number, isPrompt?: boolean }} work
 */
async function llamaBench({ file, threads, tokens, rounds, depth = 0, isPrompt = false }) {
  const tests = [Math.min(tokens, 256), ...Array(rounds).fill(tokens)]
  const work = isPrompt ? `-p ${tests} -n 0 --no-warmup` : `-p 0 -n ${tests}`
  const flags = `-t ${threads} -fa 1 -d ${depth} ${work} -r 1 -o jsonl`
  const args = ['-m', file, ...flags.split(' ')]
  const child = tied(spawn(toolPath('llama-bench'), args, { stdio: ['ignore', 'pipe', 'ignore'] }))
  const lines = createInterface(child.stdout)[Symbol.asyncIterator]()
  const bench = {
    /** @returns {Promise<number>} Tokens per second. */
    async next() {
      child.kill('SIGCONT')
      const { value } = await lines.next()
      child.kill('SIGSTOP') // It is making the next test's context, which it does not time.
      if (!value) throw new SetupError('llama-bench ended early.')
      return JSON.parse(value).avg_ts
    },
    stop: () => child.kill('SIGKILL')
  }
  await bench.next()
  return bench
}

async function freePort() {
  const server = net.createServer().listen(0, '127.0.0.1')
  await once(server, 'listening')
  const { port } = /** @type {net.AddressInfo} */ (server.address())
  server.close()
  return port
}

/** @param {string[]} args */
async function llamaServer(args) {
  const port = await freePort()
  const address = ['--host', '127.0.0.1', '--port', `${port}`]
  const child = tied(
    spawn(toolPath('llama-server'), [...address, '-fa', 'on', ...args], {
      stdio: 'ignore'
    })
  )
  const url = `http://127.0.0.1:${port}`
  while (!(await fetch(`${url}/health`).catch(() => null))?.ok) {
    if (child.exitCode !== null) throw new SetupError('llama-server did not start.')
    await sleep(100)
  }
  return { ...clientOf(url), stop: () => child.kill() }
}

/**
 * A client of any server with OpenAI's API.
 * @param {string} url
 */
function clientOf(url) {
  return {
    /**
     * @param {string} route
     * @param {object} request
     */
    async post(route, request) {
      const response = await fetch(`${url}/v1/${route}`, {
        method: 'POST',
        body: JSON.stringify(request)
      })
      if (!response.ok) throw new SetupError(`${route} answered ${await response.text()}`)
      return response.json()
    },

    /**
     * Streams a chat completion to its end.
     * @param {object} request
     */
    async chat(request) {
      const start = performance.now()
      const body = JSON.stringify({ ...request, stream: true })
      // On two cores, `fetch` would take a share of the server's processor time.
      const sent = http.request(`${url}/v1/chat/completions`, { method: 'POST', agent: false })
      const [response] = await once(sent.end(body), 'response')
      let firstToken = 0
      let stream = ''
      for await (const text of response.setEncoding('utf8')) {
        stream += text
        if (firstToken === 0 && /"content":"[^"]/.test(stream))
          firstToken = performance.now() - start
      }
      if (!stream.includes('[DONE]')) throw new SetupError(`The server sent ${stream.slice(-300)}`)
      const pieces = stream.matchAll(/"content":("(?:[^"\\]|\\.)*")/g)
      return {
        firstToken,
        text: [...pieces].map(([, piece]) => JSON.parse(String(piece))).join('')
      }
    }
  }
}

module.exports = { clientOf, llamaBench, llamaServer, toolPath }
