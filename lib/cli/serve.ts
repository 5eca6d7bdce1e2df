import { once } from 'node:events'
import { createServer } from 'node:http'
import { type AddressInfo, isIPv6 } from 'node:net'
import { basename } from 'node:path'
import { invalid } from '../core/errors'
import { Embedder } from '../embedder'
import { isHubName } from '../options/hub-name'
import { integer } from '../options/kinds'
import { canonical } from '../options/table'
import { createHandler, type HandlerOptions } from '../server'
import { isLoopback } from '../server/access'
import { readHandlerOptions } from '../server/options'
import { type Arguments, UsageError } from './arguments'
import { interruptible } from './interrupt'
import { fileOrName, loggerOf, modelOf, sessionOf, whileLoaded } from './model'
import { print } from './terminal'

type Flags = Arguments['flags']

/** The keys of `--set` that hold for embedding models too. */
const SHARED_KEYS = ['device', 'backend', 'threads', 'main_gpu', 'verbosity']

/** Clients are not told where the files are. */
const idOf = (model: string): string =>
  isHubName(model) ? model.replace(/^hf:(\/\/)?/i, '') : basename(model).replace(/\.gguf$/i, '')

function addressOf(flags: Flags, apiKey: string | undefined): { host: string; port: number } {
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

export async function serve({ flags }: Arguments): Promise<void> {
  const apiKey = flags['api-key'] ?? (process.env.THINKCAP_API_KEY || undefined)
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
  const model = flags.model === undefined && (embedder ?? reranker) ? undefined : session.model
  const options = {
    model,
    embedder,
    reranker,
    ids: {
      model: idOf(modelOf(flags)),
      embedder: idOf(fileOrName(flags.embedder ?? '')),
      reranker: idOf(fileOrName(flags.reranker ?? ''))
    },
    apiKey,
    allowedOrigins: flags['allow-origin'],
    allowedHosts: [host, ...(flags['allow-host'] ?? [])]
  }
  readHandlerOptions(options) // Reports a wrong flag before a long download.

  const models = [model, embedder, reranker].filter((each) => each !== undefined)
  const loadFrom = (index: number): Promise<void> => {
    const next = models[index]
    if (next) return whileLoaded(next, flags, () => loadFrom(index + 1))
    return listen({ ...options, budget: session.generationParams().reasoning_budget }, host, port)
  }
  await loadFrom(0)
}
