import { parseArgs } from 'node:util'
import { reasonOf, show } from '../core/errors'
import { CONFIG } from '../options/config'
import { canonical, meantBy } from '../options/table'

export class UsageError extends Error {}

export const DEFAULT_MODEL = 'hf:Qwen/Qwen3-0.6B-GGUF:Q8_0'

export const DEFAULT_BUDGETS = '0,128,256,512,1024,auto,-1'

export const version = (): string => require('../../../package.json').version

const FLAGS = {
  model: {
    type: 'string',
    short: 'm',
    value: 'MODEL',
    doc: `A GGUF file, or a name such as ${DEFAULT_MODEL}`
  },
  budget: {
    type: 'string',
    short: 'b',
    value: 'N',
    doc: 'Tokens of reasoning; 0 for none, -1 for no limit, auto (the default), or a time, as 5s'
  },
  effort: {
    type: 'string',
    value: 'LEVEL',
    doc: 'How long auto thinks: none, minimal, low, medium (the default), high, xhigh or max'
  },
  'max-seconds': { type: 'string', value: 'N', doc: 'End each reply within this time' },
  system: { type: 'string', value: 'TEXT', doc: 'A system prompt' },
  'prompt-cache': {
    type: 'string',
    value: 'FOLDER',
    doc: 'Keep the evaluated system prompt there, so that the next start is faster'
  },
  template: { type: 'string', value: 'FILE', doc: "A chat template in place of the model's" },
  set: {
    type: 'string',
    multiple: true,
    value: 'KEY=VALUE',
    doc: 'Any key of config, such as temp=0 or ctx_size=8192; --temp 0 is the same'
  },
  projector: { type: 'string', value: 'FILE', doc: "The model's projector, for images and sound" },
  image: {
    type: 'string',
    multiple: true,
    value: 'FILE',
    doc: 'An image to ask about. May be repeated'
  },
  audio: {
    type: 'string',
    multiple: true,
    value: 'FILE',
    doc: 'A WAV, MP3 or FLAC file to ask about. May be repeated'
  },
  save: { type: 'string', value: 'FILE', doc: 'Keep the chat in this file, and go on from it' },
  mcp: {
    type: 'string',
    value: 'FILE',
    doc: "Offer the tools of the MCP servers in this file's mcpServers, and ask before each call"
  },
  budgets: {
    type: 'string',
    value: 'LIST',
    doc: `The budgets to try. By default ${DEFAULT_BUDGETS}`
  },
  limit: { type: 'string', value: 'N', doc: 'Ask only the first N questions' },
  predict: { type: 'string', value: 'N', doc: 'The most tokens in a reply. By default 4096' },
  parallel: { type: 'string', value: 'N', doc: 'How many runs decode together' },
  config: { type: 'string', value: 'JSON', doc: 'Keys of config, as a JSON object' },
  chart: { type: 'string', value: 'FILE', doc: 'Where the SVG goes. By default the cache folder' },
  fresh: { type: 'boolean', doc: 'Do not reuse the cached replies of earlier runs' },
  embedder: { type: 'string', value: 'MODEL', doc: 'An embedding model, or a reranker' },
  reranker: { type: 'string', value: 'MODEL', doc: 'A reranker, beside the embedding model' },
  host: {
    type: 'string',
    value: 'ADDRESS',
    doc: 'By default 127.0.0.1. Any but loopback needs --api-key'
  },
  port: { type: 'string', value: 'N', doc: 'By default 8080. 0 takes any that is free' },
  'api-key': {
    type: 'string',
    multiple: true,
    value: 'KEY',
    doc: 'What clients must send. May be repeated. By default THINKCAP_API_KEY'
  },
  'allow-origin': {
    type: 'string',
    multiple: true,
    value: 'URL',
    doc: 'A web page that may call the server. May be repeated'
  },
  'allow-host': {
    type: 'string',
    multiple: true,
    value: 'NAME',
    doc: 'Another name of this machine. May be repeated'
  },
  json: { type: 'boolean', doc: 'Print the result as JSON' },
  quiet: { type: 'boolean', short: 'q', doc: 'Show no reasoning, progress, stats or log' },
  help: { type: 'boolean', short: 'h', doc: 'Show this' }
} as const

type Flag = keyof typeof FLAGS

const LOADING: Flag[] = [
  'model',
  'budget',
  'effort',
  'max-seconds',
  'system',
  'prompt-cache',
  'template',
  'set',
  'quiet'
]

const COMMANDS = {
  run: {
    words: '[PROMPT...]',
    mostWords: Number.POSITIVE_INFINITY,
    doc: 'Answers one prompt. Standard input is read if there is none, or in place of "-"',
    flags: [...LOADING, 'projector', 'image', 'audio', 'json']
  },
  chat: {
    words: '',
    mostWords: 0,
    doc: 'Holds a conversation. Tab means "answer now", Ctrl-C cancels a reply, and /help has more',
    flags: [...LOADING, 'save', 'mcp']
  },
  serve: {
    words: '',
    mostWords: 0,
    doc: "Serves OpenAI's and Anthropic's APIs, and prints the URL. -m may be repeated",
    flags: [
      ...LOADING,
      'projector',
      'parallel',
      'embedder',
      'reranker',
      'host',
      'port',
      'api-key',
      'allow-origin',
      'allow-host'
    ]
  },
  pull: {
    words: '[NAME...]',
    mostWords: Number.POSITIVE_INFINITY,
    doc: 'Downloads or updates models, and prints their paths',
    flags: ['model', 'quiet']
  },
  list: { words: '', mostWords: 0, doc: 'Lists the downloaded models', flags: ['json'] },
  rm: {
    words: 'NAME...',
    mostWords: Number.POSITIVE_INFINITY,
    doc: 'Removes downloaded models',
    flags: ['quiet']
  },
  info: {
    words: '[MODEL]',
    mostWords: 1,
    doc: "Lists the devices, what a model is and whether it fits, or which of a repository's files do",
    flags: [...LOADING, 'json']
  },
  doctor: {
    words: '',
    mostWords: 0,
    doc: 'Checks and times each device, with a model if one is named, and prints a report for an issue',
    flags: ['model', 'set', 'json']
  },
  platforms: {
    words: '[HOST...]',
    mostWords: Number.POSITIVE_INFINITY,
    doc: 'Lists the binaries that this copy has, with their sizes. Fails if it lacks one that is named',
    flags: ['json']
  },
  tune: {
    words: 'QUESTIONS',
    mostWords: 1,
    doc: 'Tries budgets on a file of questions and answers, and names the cheapest good one',
    flags: [
      'model',
      'budgets',
      'limit',
      'predict',
      'parallel',
      'system',
      'template',
      'set',
      'config',
      'chart',
      'fresh',
      'json',
      'quiet'
    ]
  }
} satisfies Record<string, { words: string; mostWords: number; doc: string; flags: Flag[] }>

export type CommandName = keyof typeof COMMANDS

export interface Arguments {
  command: CommandName
  words: string[]
  /** Each `--model`. Only `serve` takes more than one. */
  models: string[]
  flags: ReturnType<typeof parse>['values']
}

function columns(rows: [string, string][]): string {
  const width = Math.max(...rows.map(([name]) => name.length))
  return rows.map(([name, doc]) => `  ${name.padEnd(width)}  ${doc}`).join('\n')
}

function overview(): string {
  const rows = Object.entries(COMMANDS).map(([name, { words, doc }]): [string, string] => [
    `${name} ${words}`,
    doc
  ])
  const more = 'See `thinkcap COMMAND --help`, or `thinkcap --version`.'
  return `Usage: thinkcap COMMAND [FLAGS]\n\n${columns(rows)}\n\n${more}`
}

function helpFor(command: CommandName): string {
  const { words, doc, flags } = COMMANDS[command]
  const rows = [...flags, 'help' as const].map((name): [string, string] => {
    const flag: { short?: string; value?: string; doc: string } = FLAGS[name]
    return [`${flag.short ? `-${flag.short},` : '   '} --${name} ${flag.value ?? ''}`, flag.doc]
  })
  return `${`Usage: thinkcap ${command} [FLAGS] ${words}`.trim()}\n\n${doc}.\n\n${columns(rows)}`
}

const CONFIG_KEYS = Object.keys(CONFIG)

function unknownFlag(name: string): UsageError {
  const meant = meantBy(name, [...Object.keys(FLAGS), ...CONFIG_KEYS])
  const advice = meant ? ` Did you mean '--${meant}'?` : ''
  return new UsageError(`Unknown flag ${show(`--${name}`)}.${advice}`)
}

/**
 * Joins each flag to its value, as the parser would take the -1 in `--budget -1` for a flag. A key
 * of config becomes a `--set`.
 */
function withValuesJoined(command: CommandName, line: string[]): string[] {
  const flags: Flag[] = COMMANDS[command].flags
  const joined: string[] = []
  const words = line.values()
  for (const word of words) {
    if (word === '--') return [...joined, word, ...words]
    const [, name, given] = /^--([^=]+)(?:=(.*))?$/s.exec(word === '-b' ? '--budget' : word) ?? []
    const flag = name !== undefined && Object.hasOwn(FLAGS, name) ? (name as Flag) : undefined
    if (name === undefined || (flag && FLAGS[flag].type === 'boolean')) {
      joined.push(word)
      continue
    }
    const isKey = CONFIG_KEYS.map(canonical).includes(canonical(name))
    if (!flag && !isKey) throw unknownFlag(name)
    if (!flag && !flags.includes('set')) throw notTaken(command, `--${name}`)
    const value = given ?? words.next().value
    if (value === undefined || (given === undefined && /^--?[a-z]/i.test(value))) {
      throw new UsageError(`Expected a value after --${name}.`)
    }
    const isSetting = isKey && !(flag && flags.includes(flag)) && flags.includes('set')
    joined.push(isSetting ? `--set=${name}=${value}` : `--${name}=${value}`)
  }
  return joined
}

function notTaken(command: CommandName, word: string): UsageError {
  return new UsageError(`${command} does not take ${show(word)}.\n\n${helpFor(command)}`)
}

function parse(command: CommandName, line: string[]) {
  const args = withValuesJoined(command, line)
  try {
    return parseArgs({ args, options: FLAGS, allowPositionals: true, tokens: true })
  } catch (error) {
    throw new UsageError(reasonOf(error))
  }
}

/** A string is the help or the version, which is all that was asked for. */
export function readArguments([first, ...rest]: string[]): Arguments | string {
  if (first === undefined) throw new UsageError(`Expected a command.\n\n${overview()}`)
  if (['-h', '--help', 'help'].includes(first)) {
    return rest[0] === undefined ? overview() : readArguments([rest[0], '--help'])
  }
  if (['-v', '--version'].includes(first)) return version()
  if (!Object.hasOwn(COMMANDS, first)) {
    throw new UsageError(`Expected a command but received ${show(first)}.\n\n${overview()}`)
  }
  const command = first as CommandName
  const { values: flags, positionals: words, tokens } = parse(command, rest)
  if (flags.help) return helpFor(command)
  const valuesOf = (flag: string): string[] =>
    tokens.flatMap((each) =>
      each.kind === 'option' && each.name === flag ? String(each.value) : []
    )
  const single = [
    'mcp',
    'projector',
    'embedder',
    'reranker',
    ...(command === 'serve' ? [] : ['model'])
  ]
  const repeated = single.find((flag) => valuesOf(flag).length > 1)
  if (repeated) throw new UsageError(`${command} takes only one --${repeated}.`)
  const known: string[] = COMMANDS[command].flags
  const unknown = Object.keys(flags).find((name) => !known.includes(name))
  const extra = unknown ? `--${unknown}` : words[COMMANDS[command].mostWords]
  if (extra === undefined) return { command, words, models: valuesOf('model'), flags }
  throw notTaken(command, extra)
}
