// POST /v1/responses: OpenAI's Responses API, without storage.
import type { JsonObject } from '../core/json'
import { type Block, type BlockWriter, followBlocks, newId } from './blocks'
import type { Call } from './call'
import { logprobOf } from './chat'
import type { HttpError } from './errors'
import { packed } from './history'
import { isCutOff, type Usage } from './reply'
import { includes, readResponsesRequest } from './responses-request'
import { toolsOf } from './responses-tools'

type Send = (type: string, fields: object) => void

const STATUSES = { open: 'in_progress', whole: 'completed', 'cut-off': 'incomplete' }

/** How a kind of text is named in a stream: its events, its part, and the index of that part. */
const ANSWER = {
  text: 'output_text',
  part: 'content_part',
  type: 'output_text',
  at: 'content_index'
}
const THOUGHT = { ...ANSWER, text: 'reasoning_text', type: 'reasoning_text' }
const SUMMARY = {
  text: 'reasoning_summary_text',
  part: 'reasoning_summary_part',
  type: 'summary_text',
  at: 'summary_index'
}

/** Blocks as output items. A client that asks for a summary of the thought gets all of it there. */
function itemsFor(body: JsonObject, send: Send) {
  const tools = toolsOf(body.tools)
  const thought = Object(body.reasoning).summary ? SUMMARY : THOUGHT
  const namesOf = ({ kind }: Block) => (kind === 'text' ? ANSWER : thought)
  const idOf = ({ kind, id }: Block): string => (kind === 'call' ? `fc_${id}` : id)

  const toolOf = (block: Block) => tools.find(({ name }) => name === block.name)
  const isCustom = (block: Block): boolean => block.kind === 'call' && !!toolOf(block)?.isCustom
  /** A custom tool's text is known only once the JSON around it is whole. */
  const inputOf = ({ state, text }: Block): string =>
    state === 'whole' ? JSON.parse(text).input : ''

  const partOf = (block: Block): object => ({
    type: namesOf(block).type,
    text: block.text,
    ...(block.kind === 'text' && { annotations: [], logprobs: block.logprobs.map(logprobOf) })
  })
  const itemOf = (block: Block): object => {
    const { kind, id, name, text, state } = block
    const head = { id: idOf(block), status: STATUSES[state] }
    if (kind === 'call') {
      const call = { ...head, call_id: id, ...(toolOf(block)?.own ?? { name }) }
      if (isCustom(block)) return { ...call, type: 'custom_tool_call', input: inputOf(block) }
      return { ...call, type: 'function_call', arguments: text }
    }
    const parts = state === 'open' ? [] : [partOf(block)]
    if (kind === 'text') return { ...head, type: 'message', role: 'assistant', content: parts }
    return {
      ...head,
      type: 'reasoning',
      ...(thought === SUMMARY ? { summary: parts } : { summary: [], content: parts }),
      ...(includes(body, 'reasoning.encrypted_content') && { encrypted_content: packed(text) })
    }
  }
  const sendFor = (block: Block, type: string, fields: object): void => {
    const inPart = block.kind !== 'call' && { [namesOf(block).at]: 0 }
    send(`response.${type}`, {
      item_id: idOf(block),
      output_index: block.index,
      ...inPart,
      ...fields
    })
  }
  const sendItem = (block: Block, stage: string): void =>
    send(`response.output_item.${stage}`, { output_index: block.index, item: itemOf(block) })

  const writer: Pick<BlockWriter, 'open' | 'add' | 'close'> = {
    open(block) {
      sendItem(block, 'added')
      if (block.kind !== 'call')
        sendFor(block, `${namesOf(block).part}.added`, { part: partOf(block) })
    },
    add(block, delta, logprobs) {
      if (isCustom(block)) return
      const name = block.kind === 'call' ? 'function_call_arguments' : namesOf(block).text
      const more = block.kind === 'text' && { logprobs: logprobs.map(logprobOf) }
      sendFor(block, `${name}.delta`, { delta, ...more })
    },
    close(block) {
      const { kind, name, text, logprobs } = block
      if (isCustom(block)) {
        sendFor(block, 'custom_tool_call_input.delta', { delta: inputOf(block) })
        sendFor(block, 'custom_tool_call_input.done', { input: inputOf(block) })
      } else if (kind === 'call') {
        sendFor(block, 'function_call_arguments.done', { name, arguments: text })
      } else {
        const more = kind === 'text' && { logprobs: logprobs.map(logprobOf) }
        sendFor(block, `${namesOf(block).text}.done`, { text, ...more })
        sendFor(block, `${namesOf(block).part}.done`, { part: partOf(block) })
      }
      sendItem(block, 'done')
    }
  }
  return { writer, itemOf }
}

function usageOf({ prompt, cached, generated, reasoning }: Usage): object {
  return {
    input_tokens: prompt,
    input_tokens_details: { cached_tokens: cached, cache_write_tokens: 0 },
    output_tokens: generated,
    output_tokens_details: { reasoning_tokens: reasoning },
    total_tokens: prompt + generated
  }
}

/** A response repeats these settings of its request. */
const SETTINGS = {
  instructions: null,
  max_output_tokens: null,
  metadata: {},
  parallel_tool_calls: true,
  reasoning: null,
  temperature: null,
  text: { format: { type: 'text' } },
  tool_choice: 'auto',
  tools: [],
  top_p: null
}

function emptyResponse(body: JsonObject, model: string): object {
  const settings = Object.entries(SETTINGS).map(([key, usual]) => [key, body[key] ?? usual])
  return {
    id: newId('resp'),
    object: 'response',
    created_at: Math.floor(Date.now() / 1000),
    model,
    status: 'in_progress',
    error: null,
    incomplete_details: null,
    output: [],
    usage: null,
    store: false,
    ...Object.fromEntries(settings)
  }
}

export async function responses(call: Call): Promise<void> {
  const { body, exchange, modelId } = call
  const request = readResponsesRequest(body)
  const empty = emptyResponse(body, modelId)
  let sequence = 0
  const send: Send = (type, fields) =>
    exchange.sendEvent({ type, sequence_number: sequence++, ...fields }, type)
  let hasBegun = false
  const begin = (): void => {
    if (hasBegun) return
    hasBegun = true
    for (const stage of ['created', 'in_progress']) send(`response.${stage}`, { response: empty })
  }
  // Codex's timer ignores comments, and OpenAI's client takes no event before `created`.
  const progress = (): void => {
    begin()
    send('keepalive', {})
  }
  const sendError = ({ code, message }: HttpError): void => {
    send('error', { code, message, param: null })
    send('response.failed', { response: { ...empty, status: 'failed', error: { code, message } } })
  }
  exchange.offerStream(body, sendError, progress)

  const { writer, itemOf } = itemsFor(body, send)
  const { blocks, finish, usage } = await call.chat(request, async (start) =>
    followBlocks(await start(), { ...writer, begin, progress })
  )
  const status = isCutOff(finish) ? 'incomplete' : 'completed'
  const response = {
    ...empty,
    status,
    incomplete_details: isCutOff(finish) ? { reason: 'max_output_tokens' } : null,
    output: blocks.map(itemOf),
    usage: usageOf(usage)
  }
  send(`response.${status}`, { response })
  exchange.finish(response, usage)
}
