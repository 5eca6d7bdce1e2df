import type { Stats } from '../protocol/events'

/** Of a run that has ended before the engine did anything for it. */
export const NO_STATS: Stats = {
  ...{ TTFT: 0, TPS: 0, ppTPS: 0, visionEncodeMs: 0, promptTokens: 0, cachedPromptTokens: 0 },
  ...{ generatedTokens: 0, reasoningTokens: 0, trialTokens: 0, draftTokens: 0 },
  ...{ acceptedDraftTokens: 0, CacheTokens: 0, contextSlides: 0, shortenedResults: 0 },
  stopReason: 'eos',
  reasoningEnd: null
}
