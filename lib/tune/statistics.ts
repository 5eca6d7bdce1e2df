// Statistics over right and wrong answers.

/** Wilson's 95% interval, which holds up for few trials and for shares near 0 and 1. */
export function intervalOf(right: number, count: number): [low: number, high: number] {
  const z = 1.96
  const centre = (right + z ** 2 / 2) / (count + z ** 2)
  const spread = (z * Math.sqrt((right * (count - right)) / count + z ** 2 / 4)) / (count + z ** 2)
  return [Math.max(0, centre - spread), Math.min(1, centre + spread)]
}

/**
 * Whether the first verdicts are worse than chance explains: a one-sided sign test at 5%, over the
 * questions on which the two differ.
 */
export function isWorse(verdicts: boolean[], others: boolean[]): boolean {
  const wins = verdicts.filter((right, index) => right && !others[index]).length
  const differing = verdicts.filter((right, index) => right !== others[index]).length
  let chance = 0
  let logTerm = -differing * Math.LN2
  for (let count = 0; count <= wins; count++) {
    chance += Math.exp(logTerm)
    logTerm += Math.log((differing - count) / (count + 1))
  }
  return chance < 0.05
}
