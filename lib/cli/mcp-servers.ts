// Starts or reaches the servers of `--mcp`, with the official SDK's client.
import type { Client, Transport } from '@modelcontextprotocol/client'
import type { ExecutableTool } from '../act/tools'
import { LlmError, reasonOf, show } from '../core/errors'
import { mcpTools } from '../mcp'
import { version } from './arguments'
import type { McpServer } from './mcp-file'

type Sdk = typeof import('@modelcontextprotocol/client') &
  typeof import('@modelcontextprotocol/client/stdio')

/** How much of a server's standard error is kept, to show if it does not start. */
const KEPT_LOG = 1000

function loadSdk(): Sdk {
  try {
    return {
      ...require('@modelcontextprotocol/client'),
      ...require('@modelcontextprotocol/client/stdio')
    }
  } catch (cause) {
    const message =
      "--mcp needs MCP's client beside thinkcap: npm install @modelcontextprotocol/client"
    throw new LlmError('UNSUPPORTED', message, { cause })
  }
}

function transportTo(server: McpServer, sdk: Sdk, onLog: (text: string) => void): Transport {
  if (server.kind === 'stdio') {
    const { command, args, env, cwd } = server
    const transport = new sdk.StdioClientTransport({ command, args, env, cwd, stderr: 'pipe' })
    transport.stderr?.on('data', (bytes) => onLog(String(bytes)))
    return transport
  }
  const options = { requestInit: { headers: server.headers } }
  if (server.kind === 'sse') return new sdk.SSEClientTransport(server.url, options)
  return new sdk.StreamableHTTPClientTransport(server.url, options)
}

async function toolsOf(server: McpServer, client: Client, sdk: Sdk): Promise<ExecutableTool[]> {
  let log = ''
  const keep = (text: string): void => {
    log = (log + text).slice(-KEPT_LOG)
  }
  try {
    await client.connect(transportTo(server, sdk, keep))
    return await mcpTools(client, { allow: server.allow })
  } catch (cause) {
    const message = `Cannot use the MCP server ${show(server.name)}: ${reasonOf(cause)}\n${log}`
    throw new LlmError('BACKEND_UNAVAILABLE', message.trim(), { cause })
  }
}

/** A name that several servers have gets its server's name before it. */
function keptApart(byServer: [server: string, tools: ExecutableTool[]][]): ExecutableTool[] {
  const names = byServer.flatMap(([, tools]) => tools.map(({ name }) => name))
  return byServer.flatMap(([server, tools]) =>
    tools.map((tool) => {
      const isShared = names.indexOf(tool.name) !== names.lastIndexOf(tool.name)
      return isShared ? { ...tool, name: `${server.replace(/\W/g, '_')}_${tool.name}` } : tool
    })
  )
}

/** The servers run for as long as `action` does. */
export async function withMcpTools(
  servers: McpServer[],
  action: (tools: ExecutableTool[]) => Promise<void>
): Promise<void> {
  const clients: Client[] = []
  try {
    const lists = servers.map(async (server): Promise<[string, ExecutableTool[]]> => {
      const sdk = loadSdk()
      const client = new sdk.Client({ name: 'thinkcap', version: version() })
      clients.push(client)
      return [server.name, await toolsOf(server, client, sdk)]
    })
    await action(keptApart(await Promise.all(lists)))
  } finally {
    await Promise.allSettled(clients.map((client) => client.close()))
  }
}
