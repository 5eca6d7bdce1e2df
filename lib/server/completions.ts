// POST /v1/completions
import { invalid } from '../core/errors'
import type { JsonObject } from '../core/json'
import type { TokenLogprobs } from '../protocol/events'
import type { Served } from './chat'
import { type ChoiceFormat, sendChoices } from './choices'
import type { Exchange } from './exchange'
import { completionParams, seedsOf } from './params'

const MOST_PROMPTS = 64

/** `echoed` comes before the model's text. */
function completionFormat(echoed: string): ChoiceFormat {
  const logprobsOf = (events: TokenLogprobs[], start: number): object => {
    let offset = start
    return {
      tokens: events.map(({ chosen }) => chosen.token),
      token_logprobs: events.map(({ chosen }) => chosen.logprob),
      top_logprobs: events.map(({ top }) =>
        Object.fromEntries(top.map((each) => [each.token, each.logprob]))
      ),
      text_offset: events.map(({ chosen }) => {
        offset += chosen.token.length
        return offset - chosen.token.length
      })
    }
  }
  let streamed = echoed.length
  return {
    opening: echoed ? { text: echoed } : undefined,
    closing: { text: '' },
    whole: ({ text, logprobs: asked }, logprobs) => ({
      text: echoed + text,
      logprobs: asked ? logprobsOf(logprobs, echoed.length) : null
    }),
    piece(event) {
      if (event.type === 'text') return { text: event.text }
      if (event.type !== 'logprob') return undefined
      const logprobs = logprobsOf([event], streamed)
      streamed += event.chosen.token.length
      return { text: '', logprobs }
    }
  }
}

/** A prompt is a text or a list of token ids, and a request has one or a list of them. */
function promptsOf(given: unknown): unknown[] {
  const prompts = Array.isArray(given) && typeof given[0] !== 'number' ? given : [given]
  if (prompts.length > 0 && prompts.length <= MOST_PROMPTS) return prompts
  throw invalid(`a text, or a list of 1 to ${MOST_PROMPTS}`, 'prompt', given)
}

export async function completions(
  { model, id }: Served,
  body: JsonObject,
  exchange: Exchange
): Promise<void> {
  const params = completionParams(body)
  const seeds = seedsOf(body)
  const runs = []
  for (const prompt of promptsOf(body.prompt)) {
    const text = Array.isArray(prompt) ? await model.detokenize(prompt) : (prompt as string)
    for (const seed of seeds) {
      const response = await model.complete(text, {
        suffix: (body.suffix || undefined) as string | undefined,
        // Control tokens that are given by id stay control tokens. Editors that write their own
        // markup ask for `special`.
        special: Array.isArray(prompt) || body.special === true,
        generationParams: { ...params, seed },
        signal: exchange.signal
      })
      runs.push({ response, format: completionFormat(body.echo === true ? text : '') })
    }
  }
  await sendChoices(exchange, body, {
    idPrefix: 'cmpl',
    objects: ['text_completion', 'text_completion'],
    modelId: id,
    runs,
    runsPerPrompt: seeds.length
  })
}
