import { once } from 'node:events'
import { createServer } from 'node:http'
import { type AddressInfo, isIPv6 } from 'node:net'
import { basename } from 'node:path'
import { invalid, show } from '../core/errors'
import type { Logger } from '../core/logger'
import { Embedder } from '../embedder'
import { isHubName } from '../options/hub-name'
import { integer } from '../options/kinds'
import type { LlmOptions } from '../options/model'
import { canonical } from '../options/table'
import { createHandler, type HandlerOptions, ModelPool } from '../server'
import { isLoopback } from '../server/access'
import { readHandlerOptions } from '../server/options'
import { type Arguments, UsageError } from './arguments'
import { interruptible } from './interrupt'
import { fileOrName, loggerOf, modelOf, sessionOf, whileLoaded } from './model'
import { note, print } from './terminal'

type Flags = Arguments['flags']

/** The keys of `--set` that hold for embedding models too. */
const SHARED_KEYS = ['device', 'backend', 'threads', 'main_gpu', 'verbosity']

/** Clients are not told where the files are. */
const idOf = (model: string): string =>
  isHubName(model) ? model.replace(/^hf:(\/\/)?/i, '') : basename(model).replace(/\.gguf$/i, '')

function addressOf(flags: Flags, apiKey: string[] | undefined): { host: string; port: number } {
  const host = (flags.host ?? '127.0.0.1').trim().replace(/^\[|\]$/g, '')
  if (!isLoopback(host) && !apiKey) {
    throw new UsageError(`Other machines can reach --host '${host}', so it needs --api-key.`)
  }
  const kind = integer(0, 65535)
  const port = kind.parse(flags.port ?? 8080, '--port')
  if (port === undefined) throw invalid(kind.expects, '--port', flags.port)
  return { host, port }
}

async function listen(options: HandlerOptions, host: string, port: number): Promise<void> {
  const server = createServer(createHandler(options))
  await once(server.listen(port, host), 'listening')
  const address = server.address() as AddressInfo
  const shown = ['0.0.0.0', '::'].includes(address.address) ? '127.0.0.1' : address.address
  await interruptible((signal) => {
    print(`http://${isIPv6(shown) ? `[${shown}]` : shown}:${address.port}`)
    return once(signal, 'abort')
  })
  server.close().closeAllConnections()
  process.exitCode = 130
}

const MOST_REMEMBERED_WARNINGS = 1000

/** A client sends the same tools with every request, and so would draw the same warnings. */
function warningOnce(logger: Logger): Logger {
  const seen = new Set<string>()
  const warn = (line: string): void => {
    if (seen.size === MOST_REMEMBERED_WARNINGS) seen.clear()
    if (!seen.has(line)) logger.warn?.(line)
    seen.add(line)
  }
  return { ...logger, warn }
}

/** A projector belongs to the first model. */
function poolOf(names: string[], { files, config }: LlmOptions, flags: Flags): ModelPool {
  const logger = warningOnce(loggerOf(flags))
  const ids = names.map(idOf)
  const twice = ids.find((id, index) => ids.indexOf(id) < index)
  if (twice) throw new UsageError(`Two models are called ${show(twice)}. Rename one of the files.`)
  const entries = names.map((model, index) => [
    ids[index],
    { files: { ...(index === 0 && files), model }, config, logger }
  ])
  return new ModelPool(Object.fromEntries(entries))
}

export async function serve({ flags, models: given }: Arguments): Promise<void> {
  const apiKey = flags['api-key'] ?? process.env.THINKCAP_API_KEY?.match(/\S+/g) ?? undefined
  const { host, port } = addressOf(flags, apiKey)
  const session = sessionOf(flags, { parallel: flags.parallel ?? 4 })
  const shared = Object.entries(session.config).filter(([key]) =>
    SHARED_KEYS.includes(canonical(key))
  )
  const [embedder, reranker] = [flags.embedder, flags.reranker].map((name) =>
    name === undefined
      ? undefined
      : new Embedder({
          files: { model: fileOrName(name) },
          config: Object.fromEntries(shared),
          logger: loggerOf(flags)
        })
  )
  // A server of embeddings alone should not download a chat model.
  const hasChat = given.length > 0 || (embedder ?? reranker) === undefined
  const names = given.length > 0 ? given.map(fileOrName) : [modelOf(flags)]
  const pool = hasChat ? poolOf(names, session.options, flags) : undefined
  const options = {
    models: pool,
    embedder,
    reranker,
    ids: {
      embedder: idOf(fileOrName(flags.embedder ?? '')),
      reranker: idOf(fileOrName(flags.reranker ?? ''))
    },
    budget: session.hasBudget ? undefined : 'auto',
    log: flags.quiet ? undefined : note,
    apiKey,
    allowedOrigins: flags['allow-origin'],
    allowedHosts: [host, ...(flags['allow-host'] ?? [])]
  }
  readHandlerOptions(options) // Reports a wrong flag before a long download.

  const models = [embedder, reranker, pool].filter((each) => each !== undefined)
  const loadFrom = (index: number): Promise<void> => {
    const next = models[index]
    if (next) return whileLoaded(next, flags, () => loadFrom(index + 1))
    return listen(options, host, port)
  }
  await loadFrom(0)
}
