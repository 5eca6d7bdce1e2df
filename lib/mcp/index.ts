/**
 * Turns the tools of a Model Context Protocol (MCP) server into tools for `act`. The app supplies
 * the MCP client. See [MCP](docs/approvals.md#mcp).
 *
 * @module mcp
 */

import type { ExecutableTool } from '../act/tools'
import { invalid, LlmError, reasonOf, show } from '../core/errors'
import { listOf } from '../core/json'
import { checkLimit } from '../core/limits'
import { boolean, type Kind, number, text } from '../options/kinds'
import { readOptions } from '../options/table'
import { unwrapped } from './content'

/** A tool, as an MCP server lists it. */
export interface ListedTool {
  /** The name by which the server knows the tool. */
  name: string
  /** A name for people. The model is given the title if the tool has no description. */
  title?: string | undefined
  /** Tells the model what the tool does. */
  description?: string | undefined
  /** The JSON Schema of the tool's arguments. */
  inputSchema?: object | undefined
  /** The server's hints about the tool. The option `trustReadOnly` relies on `readOnlyHint`. */
  annotations?: { readOnlyHint?: boolean | undefined } | undefined
}

/**
 * The part of the official SDK's `Client` that {@link mcpTools} uses. Versions 1 and 2 of the SDK
 * both fit.
 */
export interface McpClient {
  /** Gives one page of the server's tools. */
  listTools(params?: {
    cursor?: string
  }): Promise<{ tools: ListedTool[]; nextCursor?: string | undefined }>
  /** Calls a tool on the server. */
  callTool(params: { name: string; arguments?: Record<string, unknown> }): Promise<unknown>
}

/** The options of {@link mcpTools}. */
export interface McpOptions {
  /** The tools that run without approval, by the names that the server gives them. */
  allow?: readonly string[] | undefined
  /**
   * Lets the tools that the server marks as read-only run without approval too. A server may lie
   * about that.
   */
  trustReadOnly?: boolean | undefined
  /** Is put before each tool's name, to keep the tools of several servers apart. */
  prefix?: string | undefined
  /**
   * The milliseconds to wait for a call. The default is the client's own, which is a minute in the
   * official SDK.
   */
  timeout?: number | undefined
}

const names: Kind<readonly string[], string[]> = {
  expects: "a list of tools' names",
  parse(value) {
    const list = listOf(value)
    return list.every((each) => typeof each === 'string') ? list : undefined
  }
}

const OPTIONS = {
  allow: { kind: names },
  trustReadOnly: { kind: boolean },
  prefix: { kind: text },
  timeout: { kind: number(1, 2 ** 31 - 1) }
}

async function listAll(client: McpClient): Promise<ListedTool[]> {
  const tools: ListedTool[] = []
  let cursor: string | undefined
  let pages = 0
  do {
    let page: Awaited<ReturnType<McpClient['listTools']>>
    try {
      page = await client.listTools(cursor === undefined ? undefined : { cursor })
    } catch (cause) {
      const message = `Cannot list the MCP server's tools: ${reasonOf(cause)}`
      throw new LlmError('BACKEND_UNAVAILABLE', message, { cause })
    }
    checkLimit('tools', tools.length + page.tools.length, 'tools on the MCP server')
    checkLimit('tools', ++pages, "pages in the MCP server's list of tools")
    tools.push(...page.tools)
    cursor = page.nextCursor || undefined
  } while (cursor !== undefined)
  return tools
}

/** Version 1 of the SDK takes a schema for the result before the options, and version 2 does not. */
function callTool(client: McpClient, params: object, options: object): Promise<unknown> {
  const rest = client.callTool.length === 2 ? [options] : [undefined, options]
  return Reflect.apply(client.callTool, client, [params, ...rest])
}

/**
 * Gives a server's tools in the form that `act` takes. The client must be connected. Every tool
 * needs the user's approval, unless the options say otherwise.
 */
export async function mcpTools(client: McpClient, options?: McpOptions): Promise<ExecutableTool[]> {
  if (typeof client?.listTools !== 'function' || typeof client.callTool !== 'function') {
    throw invalid('an MCP client, with listTools and callTool', 'the client', client)
  }
  const values = readOptions(OPTIONS, options, "mcpTools' options")
  const { allow = [], trustReadOnly = false, prefix = '', timeout } = values
  const listed = await listAll(client)
  const known = listed.map(({ name }) => name)
  const stray = allow.find((name) => !known.includes(name))
  if (stray !== undefined) {
    throw invalid(`names of the server's tools (${known.map(show).join(', ')})`, 'allow', stray)
  }
  return listed.map(({ name, title, description, inputSchema, annotations }) => ({
    type: 'function',
    name: prefix + name,
    description: description ?? title ?? '',
    parameters: inputSchema,
    needsApproval: !allow.includes(name) && !(trustReadOnly && annotations?.readOnlyHint === true),
    execute: async (values, { signal }) =>
      unwrapped(await callTool(client, { name, arguments: values }, { signal, timeout }))
  }))
}
