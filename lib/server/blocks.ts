// A reply as a row of blocks, each of one kind, as the Responses and Messages APIs have it.
import { randomUUID } from 'node:crypto'
import type { TokenLogprobs } from '../protocol/events'
import type { Response } from '../response/response'
import { type Ending, follow, type Piece } from './reply'

export interface Block {
  kind: 'reasoning' | 'text' | 'call'
  index: number
  id: string
  /** A call's tool. */
  name: string
  /** So far. A call's is the JSON of its arguments. */
  text: string
  logprobs: TokenLogprobs[]
  state: 'open' | 'whole' | 'cut-off'
}

export interface BlockWriter {
  /** Comes first, and once. */
  begin(promptTokens: number): void
  /** More of the prompt has been evaluated. */
  progress(): void
  open(block: Block): void
  add(block: Block, text: string, logprobs: TokenLogprobs[]): void
  close(block: Block): void
}

type Content = Extract<Piece, { type: 'reasoning' | 'text' | 'tool-call-delta' }>

const KINDS = {
  reasoning: 'reasoning',
  text: 'text',
  'tool-call-delta': 'call'
} as const

export const newId = (prefix: string): string => `${prefix}_${randomUUID().replaceAll('-', '')}`

function belongsTo(block: Block, piece: Content): boolean {
  return block.kind === KINDS[piece.type] && (!('id' in piece) || piece.id === block.id)
}

/**
 * A client may make a call as soon as its block closes, and calls are checked when the run ends. So
 * whatever follows the first call is held back until then.
 */
export async function followBlocks(
  response: Response,
  writer: BlockWriter,
  showsReasoning = true
): Promise<Ending & { blocks: Block[] }> {
  const blocks: Block[] = []
  const held: Content[] = []
  let ending: Ending | undefined
  let hasBegun = false

  const close = (block: Block | undefined): void => {
    if (block === undefined) return
    const isWhole = block.kind !== 'call' || ending?.calls.some(({ id }) => id === block.id)
    block.state = isWhole ? 'whole' : 'cut-off'
    writer.close(block)
  }
  const open = (piece: Content): Block => {
    close(blocks.at(-1))
    const kind = KINDS[piece.type]
    const { id, name } =
      'id' in piece ? piece : { id: newId(kind === 'text' ? 'msg' : 'rs'), name: '' }
    const block: Block = {
      kind,
      index: blocks.length,
      id,
      name,
      text: '',
      logprobs: [],
      state: 'open'
    }
    blocks.push(block)
    writer.open(block)
    return block
  }
  const write = (piece: Content): void => {
    const last = blocks.at(-1)
    const block = last && belongsTo(last, piece) ? last : open(piece)
    const [text, logprobs] = [piece.text, piece.type === 'text' ? piece.logprobs : []]
    block.text += text
    block.logprobs.push(...logprobs)
    writer.add(block, text, logprobs)
  }

  ending = await follow(response, (piece) => {
    if (!hasBegun) writer.begin(piece.type === 'prefill' ? piece.total : 0)
    else if (piece.type === 'prefill') writer.progress()
    hasBegun = true
    if (piece.type === 'prefill' || piece.type === 'prompt-token') return
    if (piece.type === 'reasoning' && !showsReasoning) return
    const last = blocks.at(-1)
    if (held.length > 0 || (last?.kind === 'call' && !belongsTo(last, piece))) held.push(piece)
    else write(piece)
  })
  if (!hasBegun) writer.begin(ending.usage.prompt)
  for (const piece of held) write(piece)
  close(blocks.at(-1))
  return { ...ending, blocks }
}
