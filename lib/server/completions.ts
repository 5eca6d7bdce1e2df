// POST /v1/completions
import type { ChatModel } from '../chat-model'
import { invalid } from '../core/errors'
import type { JsonObject } from '../core/json'
import type { GenerationParams } from '../options/generation'
import { numberOf, text } from '../options/kinds'
import type { PromptToken } from '../protocol/events'
import type { Call } from './call'
import { type ChoiceFormat, choicesFor, type PromptRuns, textIn } from './choices'
import { flagAt, isGiven, read, refuseFields } from './fields'
import { choiceCountOf, formatOf, samplingOf } from './params'
import type { Piece } from './reply'

const MOST_PROMPTS = 64

/** The most that a model adds to a text: its first token, and the three for filling in. */
const FRAME_TOKENS = 4

type Given = string | number[]
type Scored = Omit<PromptToken, 'type'>

function scoredIn(piece: Piece): Scored[] {
  if (piece.type === 'text') return piece.logprobs.map(({ chosen, top }) => ({ ...chosen, top }))
  return piece.type === 'prompt-token' ? [piece] : []
}

/** `echoed` comes before the model's text. */
function completionFormat(echoed: string, hasLogprobs: boolean): ChoiceFormat {
  let offset = 0
  const logprobsOf = (tokens: Scored[]): object => ({
    tokens: tokens.map(({ token }) => token),
    token_logprobs: tokens.map(({ logprob }) => logprob),
    top_logprobs: tokens.map(({ logprob, top }) =>
      logprob === null ? null : Object.fromEntries(top.map((each) => [each.token, each.logprob]))
    ),
    text_offset: tokens.map(({ token }) => {
      offset += token.length
      return offset - token.length
    })
  })
  return {
    opening: echoed ? { text: echoed } : undefined,
    closing: { text: '' },
    streamed(piece) {
      if (piece.type !== 'text' && piece.type !== 'prompt-token') return undefined
      return {
        text: textIn([piece], 'text'),
        logprobs: hasLogprobs ? logprobsOf(scoredIn(piece)) : null
      }
    },
    whole: (pieces) => ({
      text: echoed + textIn(pieces, 'text'),
      logprobs: hasLogprobs ? logprobsOf(pieces.flatMap(scoredIn)) : null
    })
  }
}

/** A prompt is a text or a list of token ids, and a request has one or a list of them. */
function promptsOf(given: unknown): Given[] {
  const prompts = Array.isArray(given) && typeof given[0] !== 'number' ? given : [given]
  const areRight = prompts.every((each) => typeof each === 'string' || Array.isArray(each))
  if (areRight && prompts.length > 0 && prompts.length <= MOST_PROMPTS) return prompts
  throw invalid(`a text or token ids, or a list of 1 to ${MOST_PROMPTS}`, 'prompt', given)
}

function paramsOf(body: JsonObject): GenerationParams {
  refuseFields(
    { best_of: numberOf(body.best_of) > choiceCountOf(body) },
    { best_of: 'Use n, and choose.' }
  )
  const sampling = samplingOf(body)
  const logprobs = body.logprobs === true ? 0 : body.logprobs === false ? null : body.logprobs
  return {
    ...sampling,
    predict: sampling.predict ?? 16,
    json_schema: formatOf(body.response_format, 'response_format') ?? sampling.json_schema,
    logprobs
  } as GenerationParams
}

export async function completions(call: Call): Promise<void> {
  const { body } = call
  const [prompts, params] = [promptsOf(body.prompt), paramsOf(body)]
  const [echoes, hasLogprobs] = [flagAt(body, 'echo') === true, isGiven(params.logprobs)]
  const suffix = read(text, body.suffix, 'suffix')
  // A client that sends no suffix has written the whole prompt, with any markup of the model's.
  const special = flagAt(body, 'special') ?? suffix === undefined
  const options = {
    ...call.options,
    special,
    suffix: suffix || undefined,
    scorePrompt: echoes && hasLogprobs
  }
  const sendChoices = choicesFor(call, {
    idPrefix: 'cmpl',
    objects: ['text_completion', 'text_completion']
  })

  const runsOf = async (model: ChatModel, prompt: Given): Promise<PromptRuns> => {
    const echoed = !echoes ? '' : Array.isArray(prompt) ? await model.detokenize(prompt) : prompt
    return {
      start: (choice) =>
        model.complete(prompt, {
          ...options,
          generationParams: { ...params, ...call.paramsFor(choice) }
        }),
      newFormat: () => completionFormat(echoed, hasLogprobs)
    }
  }
  const sizeOf = async (model: ChatModel, prompt: Given): Promise<number> =>
    (Array.isArray(prompt) ? prompt : await model.tokenize(prompt + (suffix ?? ''), { special }))
      .length + FRAME_TOKENS

  await call.served.use(
    async (model) => sendChoices(await Promise.all(prompts.map((each) => runsOf(model, each)))),
    call.exchange.signal,
    async (model) => ({
      prompt: Math.max(...(await Promise.all(prompts.map((each) => sizeOf(model, each))))),
      reply: numberOf(params.predict)
    })
  )
}
