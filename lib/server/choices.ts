// Sends the runs of one request as its choices, whole or as a stream.
import { randomUUID } from 'node:crypto'
import type { Response } from '../response/response'
import type { Call, Start } from './call'
import { openAiError } from './errors'
import { flagAt, objectAt } from './fields'
import { choiceCountOf } from './params'
import { type Ending, follow, isCutOff, type Piece, type Usage } from './reply'

/** How an endpoint lays out one choice. */
export interface ChoiceFormat {
  /** What a stream begins with, and what stands beside its finish reason. */
  opening: object | undefined
  closing: object
  /** Undefined for a piece that the client is not sent. */
  streamed(piece: Piece): object | undefined
  whole(pieces: Piece[], ending: Ending): object
}

export interface Endpoint {
  idPrefix: string
  /** The values of `object`, for a whole reply and for a piece of a stream. */
  objects: [whole: string, piece: string]
  reasonAfterCalls?: string
}

export interface PromptRuns {
  start: Start
  newFormat(): ChoiceFormat
}

export const textIn = (pieces: Piece[], type: 'text' | 'reasoning'): string =>
  pieces.map((piece) => (piece.type === type ? piece.text : '')).join('')

/** Each prompt is counted once, however many choices it has. */
function totalOf(byPrompt: Usage[][]): Usage {
  const sum = (list: Usage[], key: keyof Usage): number =>
    list.reduce((total, usage) => total + usage[key], 0)
  const [firsts, all] = [byPrompt.flatMap((each) => each.slice(0, 1)), byPrompt.flat()]
  return {
    prompt: sum(firsts, 'prompt'),
    cached: sum(firsts, 'cached'),
    generated: sum(all, 'generated'),
    reasoning: sum(all, 'reasoning')
  }
}

function usageOf({ prompt, cached, generated, reasoning }: Usage): object {
  return {
    prompt_tokens: prompt,
    completion_tokens: generated,
    total_tokens: prompt + generated,
    prompt_tokens_details: { cached_tokens: cached },
    completion_tokens_details: { reasoning_tokens: reasoning }
  }
}

/** The others wait until the first has been accepted, so that a bad prompt is prepared only once. */
async function startAll(start: Start, count: number): Promise<Response[]> {
  const first = await start(0)
  if (count > 1) await first.events().next()
  const others = Array.from({ length: count - 1 }, (_, index) => start(index + 1))
  return [first, ...(await Promise.all(others))]
}

/** Checks the request. What it returns sends the choices, once the model is there. */
export function choicesFor(
  { body, exchange, modelId }: Call,
  { idPrefix, objects, reasonAfterCalls = 'tool_calls' }: Endpoint
): (prompts: PromptRuns[]) => Promise<void> {
  const count = choiceCountOf(body)
  const includesUsage = flagAt(objectAt(body.stream_options, 'stream_options'), 'include_usage')
  const isStream = exchange.offerStream(body, (error) => exchange.sendEvent(openAiError(error)))
  const head = {
    id: `${idPrefix}-${randomUUID()}`,
    object: objects[isStream ? 1 : 0],
    created: Math.floor(Date.now() / 1000),
    model: modelId
  }

  const followChoice = async (response: Response, format: ChoiceFormat, index: number) => {
    const send = (fields: object | undefined, finish_reason: string | null = null): void =>
      fields &&
      exchange.sendEvent({
        ...head,
        choices: [{ index, logprobs: null, ...fields, finish_reason }]
      })
    const kept: Piece[] = []
    let { opening } = format
    const open = (): void => {
      send(opening)
      opening = undefined
    }
    const ending = await follow(response, (piece) => {
      open()
      if (isStream) send(format.streamed(piece))
      else kept.push(piece)
    })
    const { finish, usage } = ending
    const reason = finish === 'calls' ? reasonAfterCalls : isCutOff(finish) ? 'length' : 'stop'
    open()
    send(format.closing, reason)
    return { usage, choice: { index, ...format.whole(kept, ending), finish_reason: reason } }
  }

  return async (prompts) => {
    const ended = await Promise.all(
      prompts.map(async ({ start, newFormat }, prompt) => {
        const runs = await startAll(start, count)
        return Promise.all(
          runs.map((run, choice) => followChoice(run, newFormat(), prompt * count + choice))
        )
      })
    )
    const total = totalOf(ended.map((each) => each.map(({ usage }) => usage)))
    if (includesUsage) exchange.sendEvent({ ...head, choices: [], usage: usageOf(total) })
    exchange.sendEvent('[DONE]')
    const choices = ended.flat().map(({ choice }) => choice)
    exchange.finish({ ...head, choices, usage: usageOf(total) }, total)
  }
}
