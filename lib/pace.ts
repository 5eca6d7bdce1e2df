import type { ModelInfo, Stats } from './core/types'

/** Bytes of weights that a modest device reads in a second. A token reads them all. */
const CPU_BANDWIDTH = 25e9
const GPU_BANDWIDTH = 60e9

/** A shorter reply says little about the speed. */
const FEWEST_TOKENS = 16

/** How fast a loaded model writes: by its latest replies, or before those by its size. */
export class Pace {
  tokensPerSecond: number
  #isMeasured = false

  constructor({ backend, bytes }: ModelInfo) {
    this.tokensPerSecond = (backend === 'cpu' ? CPU_BANDWIDTH : GPU_BANDWIDTH) / bytes
  }

  note({ TPS, generatedTokens }: Stats): void {
    if (generatedTokens < FEWEST_TOKENS || TPS === 0) return
    this.tokensPerSecond = this.#isMeasured ? (this.tokensPerSecond + TPS) / 2 : TPS
    this.#isMeasured = true
  }
}
