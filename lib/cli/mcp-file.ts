// The file in which desktop assistants and editors list their MCP servers.
import { readFileSync } from 'node:fs'
import { reasonOf, show } from '../core/errors'
import { isObject, type JsonObject } from '../core/json'
import { decodeText } from '../core/text'
import { boolean, wordOf } from '../options/kinds'
import { UsageError } from './arguments'
import { note } from './terminal'

type Strings = Record<string, string>

export type McpServer = { name: string; allow: string[] } & (
  | { kind: 'stdio'; command: string; args: string[]; env: Strings; cwd: string | undefined }
  | { kind: 'http' | 'sse'; url: URL; headers: Strings }
)

/** `${NAME}`, `${env:NAME}` or `${NAME:-default}` stands for a variable of the environment. */
function textOf(value: unknown, place: string): string {
  if (!['string', 'number', 'boolean'].includes(typeof value)) {
    throw new UsageError(`Expected a string for ${place} but received ${show(value)}.`)
  }
  return String(value).replace(/\$\{(?:env:)?([^}]+?)(?::-([^}]*))?\}/g, (whole, name, usual) => {
    const text = process.env[name] ?? usual
    if (text !== undefined) return text
    throw new UsageError(`${place} has ${whole}, but the environment has no such variable.`)
  })
}

function textsOf(value: unknown, place: string): string[] {
  if (Array.isArray(value)) return value.map((each) => textOf(each, place))
  throw new UsageError(`Expected a list for ${place} but received ${show(value)}.`)
}

function namedTextsOf(value: unknown, place: string): Strings {
  if (!isObject(value))
    throw new UsageError(`Expected an object for ${place} but received ${show(value)}.`)
  return Object.fromEntries(
    Object.entries(value).map(([key, each]) => [key, textOf(each, `${place}.${key}`)])
  )
}

function serverOf(name: string, entry: JsonObject): McpServer {
  const { type, command, args, env, cwd, url, headers, alwaysAllow, autoApprove, ...rest } = entry
  for (const key of Object.keys(rest)) {
    if (key !== 'disabled') note(`${name}.${key} is not used.`)
  }
  const allow = textsOf(alwaysAllow ?? autoApprove ?? [], `${name}.alwaysAllow`)
  if (command !== undefined) {
    return {
      ...{ name, allow, kind: 'stdio' },
      command: textOf(command, `${name}.command`),
      args: textsOf(args ?? [], `${name}.args`),
      env: namedTextsOf(env ?? {}, `${name}.env`),
      cwd: cwd === undefined ? undefined : textOf(cwd, `${name}.cwd`)
    }
  }
  const address = textOf(url ?? '', `${name}.url`)
  if (!/^https?:/i.test(address) || !URL.canParse(address)) {
    throw new UsageError(
      `Expected a command, or an http or https url, for the MCP server ${show(name)}.`
    )
  }
  const kind = wordOf(type) === 'sse' ? 'sse' : 'http'
  return {
    name,
    allow,
    kind,
    url: new URL(address),
    headers: namedTextsOf(headers ?? {}, `${name}.headers`)
  }
}

function jsonIn(file: string): unknown {
  try {
    return JSON.parse(decodeText(readFileSync(file), file))
  } catch (error) {
    const advice =
      error instanceof SyntaxError
        ? ' JSON has no comments, and no comma before a closing bracket.'
        : ''
    throw new UsageError(`Cannot read ${file}: ${reasonOf(error)}.${advice}`)
  }
}

/** Without the servers that are disabled. VS Code calls the list `servers`. */
export function readMcpFile(file: string): McpServer[] {
  const { mcpServers, servers = mcpServers } = Object(jsonIn(file))
  if (!isObject(servers) || Object.keys(servers).length === 0) {
    throw new UsageError(`Expected { "mcpServers": { NAME: { "command": … } } } in ${file}.`)
  }
  return Object.entries(servers)
    .filter(([name, entry]) => !boolean.parse(Object(entry).disabled, name))
    .map(([name, entry]) => serverOf(name, isObject(entry) ? entry : {}))
}
