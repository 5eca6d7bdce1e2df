// What `thinkcap tune` makes of the graded replies.
import { rangeChart } from './chart'
import { intervalOf, isWorse } from './statistics'

/** One question under one budget. */
export interface Outcome {
  kind: string
  right: boolean
  /** Reasoning, answer and trials. */
  tokens: number
  reasoningTokens: number
  trialTokens: number
  seconds: number
  isCutOff: boolean
}

/** By budget, each in the order of the questions. */
export type Outcomes = Map<string, Outcome[]>

/** Tokens and seconds are means. */
interface Summary {
  budget: string
  accuracy: number
  interval: [low: number, high: number]
  tokens: number
  reasoningTokens: number
  trialTokens: number
  seconds: number
  cutOff: number
}

export interface Report {
  questions: number
  budgets: Summary[]
  /** Empty unless there are several kinds. */
  kinds: { kind: string; questions: number; budgets: Summary[] }[]
  best: string
  recommended: string
}

const NAMES = new Map([
  ['0', 'off'],
  ['-1', 'no limit']
])

export const nameOf = (budget: string): string => NAMES.get(budget) ?? budget

function summaryOf(budget: string, all: Outcome[]): Summary {
  const total = (key: keyof Outcome): number =>
    all.reduce((sum, each) => sum + Number(each[key]), 0)
  return {
    budget,
    accuracy: total('right') / all.length,
    interval: intervalOf(total('right'), all.length),
    tokens: total('tokens') / all.length,
    reasoningTokens: total('reasoningTokens') / all.length,
    trialTokens: total('trialTokens') / all.length,
    seconds: total('seconds') / all.length,
    cutOff: total('isCutOff')
  }
}

function byKind(outcomes: Outcomes): Report['kinds'] {
  const [first = []] = outcomes.values()
  const kinds = [...new Set(first.map((each) => each.kind))].sort()
  if (kinds.length < 2) return []
  return kinds.map((kind) => {
    const among = (all: Outcome[]): Outcome[] => all.filter((each) => each.kind === kind)
    const budgets = [...outcomes].map(([budget, all]) => summaryOf(budget, among(all)))
    return { kind, questions: among(first).length, budgets }
  })
}

export function summarize(outcomes: Outcomes): Report {
  const budgets = [...outcomes].map(([budget, all]) => summaryOf(budget, all))
  const verdictsOf = ({ budget }: Summary): boolean[] =>
    (outcomes.get(budget) ?? []).map((each) => each.right)
  const byCost = budgets.toSorted((a, b) => a.tokens - b.tokens)
  const best = byCost.reduce((a, b) => (b.accuracy > a.accuracy ? b : a))
  const cheapest = byCost.find((each) => !isWorse(verdictsOf(each), verdictsOf(best))) ?? best
  return {
    questions: verdictsOf(best).length,
    budgets,
    kinds: byKind(outcomes),
    best: best.budget,
    recommended: cheapest.budget
  }
}

const percent = (share: number): string => `${(100 * share).toFixed(1)}%`

const COLUMNS: Record<string, (summary: Summary) => string> = {
  Budget: ({ budget }) => nameOf(budget),
  Accuracy: ({ accuracy }) => percent(accuracy),
  '95% interval': ({ interval }) => interval.map(percent).join(' to '),
  'All tokens': ({ tokens }) => tokens.toFixed(0),
  Reasoning: ({ reasoningTokens }) => reasoningTokens.toFixed(0),
  Trials: ({ trialTokens }) => trialTokens.toFixed(0),
  Seconds: ({ seconds }) => seconds.toFixed(1),
  'Cut off': ({ cutOff }) => `${cutOff}`
}

function tableOf(budgets: Summary[]): string {
  const names = Object.keys(COLUMNS)
  const rows = budgets.map((each) => Object.values(COLUMNS).map((cellOf) => cellOf(each)))
  return [names, names.map(() => '---'), ...rows].map((row) => `| ${row.join(' | ')} |`).join('\n')
}

function adviceOf({ questions, budgets, best, recommended }: Report): string {
  if (budgets.every((each) => each.accuracy === 0)) {
    return 'No budget got any question right, so there is none to recommend.'
  }
  return `The most accurate budget is: ${nameOf(best)}.
The cheapest that is as good, as far as ${questions} questions can tell, is: ${nameOf(recommended)}.`
}

/** As Markdown. */
export function writeReport(report: Report): string {
  const kinds = report.kinds.flatMap(({ kind, questions, budgets }) => [
    `Of the kind ${kind || '(none)'}, ${questions} in all:`,
    tableOf(budgets)
  ])
  const legend =
    'Tokens and seconds are means for a question. "Cut off" counts replies that met --predict.'
  return [...kinds, 'All questions:', tableOf(report.budgets), legend, adviceOf(report)].join(
    '\n\n'
  )
}

/** As SVG. */
export function drawReport({ budgets }: Report): string {
  const points = budgets.map(({ budget, tokens, accuracy, interval: [low, high] }) => {
    return { name: nameOf(budget), x: tokens, y: accuracy, low, high }
  })
  return rangeChart('Accuracy against all tokens for a question, by budget', points)
}
