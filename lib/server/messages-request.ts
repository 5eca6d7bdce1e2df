// From a request of Anthropic's Messages API to ours.
import { stringifyExactly } from '../core/exact-json'
import { type JsonObject, jsonLength } from '../core/json'
import { oneOf } from '../options/kinds'
import {
  flagAt,
  isGiven,
  itemsAt,
  objectAt,
  read,
  refuseFields,
  textAt,
  unsupportedType
} from './fields'
import { History, unpacked } from './history'
import { readTools } from './messages-tools'
import { formatOf, reasoningOf, samplingOf } from './params'
import { type ChatRequest, imagePart, type Part, textPart } from './request'

type Named = [block: JsonObject, name: string]

/** Claude Code begins with it. It is no instruction, and it changes, so no prefix would be cached. */
const BILLING_HEADER = /^x-anthropic-billing-header:[^\n]*\s*/

const blocksOf = (content: unknown, name: string): Named[] =>
  itemsAt(typeof content === 'string' ? [{ type: 'text', text: content }] : content, name)

function withoutBillingHeader([block, name]: Named): Named[] {
  if (!BILLING_HEADER.test(String(block.text))) return [[block, name]]
  const text = String(block.text).replace(BILLING_HEADER, '')
  return text === '' ? [] : [[{ ...block, text }, name]]
}

function partsOf([block, name]: Named): Part[] {
  if (block.type === 'text') return [textPart(block.text)]
  if (block.type === 'tool_reference')
    return [textPart(`The tool ${block.tool_name} is available.`)]
  const source = objectAt(block.source, `${name}.source`)
  if (block.type === 'image' && source.type === 'base64') {
    return [imagePart(`data:;base64,${textAt(source.data, `${name}.source.data`)}`)]
  }
  if (block.type === 'image') throw unsupportedType(source, `${name}.source`, "'base64'")
  if (block.type !== 'document')
    throw unsupportedType(block, name, 'text, images and documents of plain text')
  if (source.type !== 'text') throw unsupportedType(source, `${name}.source`, "'text'")
  refuseFields({ citations: Object(block.citations).enabled }, { citations: 'Turn them off.' })
  return [block.title, block.context, source.data].filter(isGiven).map(textPart)
}

function addReply(history: History, blocks: Named[]): void {
  for (const [block, name] of blocks) {
    if (block.type === 'thinking') {
      history.addThought(textAt(block.thinking, `${name}.thinking`) || unpacked(block.signature))
    } else if (block.type === 'tool_use') {
      jsonLength(block.input, `${name}.input`) // Refuses what is too large or too deep.
      history.addCall(block.id, block.name, stringifyExactly(block.input ?? {}))
    } else if (block.type !== 'redacted_thinking') {
      history.addAnswer(partsOf([block, name])) // Only Anthropic can read a redacted thought.
    }
  }
}

/** Results come before the text of their turn, as templates want them right after the calls. */
function addTurn(history: History, role: unknown, blocks: Named[]): void {
  const isResult = ([block]: Named): boolean => block.type === 'tool_result'
  for (const [block, name] of blocks.filter(isResult)) {
    const parts = blocksOf(block.content ?? [], `${name}.content`).flatMap(partsOf)
    const mark = flagAt(block, 'is_error') ? [textPart('Error:')] : []
    history.addResult(block.tool_use_id, [...mark, ...parts])
  }
  const content = blocks.filter((block) => !isResult(block)).flatMap(partsOf)
  if (content.length > 0) history.add({ role, content })
}

export function readMessagesRequest(body: JsonObject): ChatRequest {
  refuseFields(body, {
    container: 'The server runs no code.',
    mcp_servers: 'Connect to them in the client, and send their tools.'
  })
  read(
    oneOf('enabled', 'adaptive', 'disabled'),
    objectAt(body.thinking, 'thinking').type,
    'thinking.type'
  )
  const history = new History()
  addTurn(history, 'system', blocksOf(body.system || [], 'system').flatMap(withoutBillingHeader))
  for (const [{ role, content }, name] of itemsAt(body.messages, 'messages')) {
    const blocks = blocksOf(content, `${name}.content`)
    if (role === 'assistant') addReply(history, blocks)
    else addTurn(history, role, blocks)
  }
  const format = objectAt(body.output_config, 'output_config').format ?? body.output_format
  const { params, ...tools } = readTools(body)
  return {
    messages: history.messages,
    ...tools,
    format: formatOf(format, 'output_config.format'),
    continues: history.messages.at(-1)?.role === 'assistant',
    params: { ...samplingOf(body), ...reasoningOf(body), ...params }
  }
}
