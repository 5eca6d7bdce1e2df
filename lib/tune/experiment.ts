// Asks a model each question under each budget.
import { invalid } from '../core/errors'
import { checkWanted } from '../core/trigger'
import type { Signal, Stats } from '../core/types'
import type { Llm } from '../llm'
import { budget as budgetKind, effort } from '../options/budget'
import type { GenerationParams } from '../options/generation'
import { isRight } from './grading'
import type { Journal } from './journal'
import type { Question } from './questions'
import type { Outcome, Outcomes } from './report'

export interface Reply {
  text: string
  stats: Stats
  seconds: number
}

export interface Experiment {
  model: Llm
  questions: Question[]
  budgets: string[]
  journal: Journal<Reply>
  signal: Signal
  /** A question has had all its budgets. The outcomes are in their order. */
  onQuestion(outcomes: Outcome[]): void
}

/** A budget's name is any `reasoning_budget` or `reasoning_effort`. */
export function paramsOf(budget: string, name = '--budgets'): GenerationParams {
  if (effort.parse(budget, name)) return { reasoning_effort: budget }
  if (budgetKind.parse(budget, name) !== undefined) return { reasoning_budget: budget }
  throw invalid('tokens, a time such as 5s, auto, off, -1 or an effort', name, budget)
}

async function ask(
  { model, signal }: Experiment,
  question: string,
  budget: string
): Promise<Reply> {
  const start = performance.now()
  const response = await model.run(question, { generationParams: paramsOf(budget), signal })
  const { text, stats } = await response.result()
  checkWanted('run', signal) // Half a reply must not be kept.
  // Only a question's first budget has to evaluate it, so that time is left out for all.
  return { text, stats, seconds: (performance.now() - start - stats.TTFT) / 1000 }
}

function outcomeOf(question: Question, { text, stats, seconds }: Reply): Outcome {
  const { generatedTokens, reasoningTokens, trialTokens, stopReason } = stats
  return {
    kind: question.kind,
    right: isRight(text, question),
    tokens: generatedTokens + trialTokens,
    reasoningTokens,
    trialTokens,
    seconds,
    isCutOff: ['predictionLimit', 'contextOverflow', 'timeLimit', 'loop'].includes(stopReason)
  }
}

/**
 * As many questions at a time as the model has slots. A question has its budgets in turn, so that
 * they share its evaluated prompt, and all meet the same drift in the machine's speed.
 */
export async function runExperiment(experiment: Experiment): Promise<Outcomes> {
  const { model, questions, budgets, journal } = experiment
  const rows = questions.map((question) => ({ question, outcomes: [] as Outcome[] }))
  const queue = rows.values()
  const work = async (): Promise<void> => {
    for (const { question, outcomes } of queue) {
      for (const budget of budgets) {
        const task = [question.question, budget]
        const reply =
          journal.get(task) ?? journal.add(task, await ask(experiment, question.question, budget))
        outcomes.push(outcomeOf(question, reply))
      }
      experiment.onQuestion(outcomes)
    }
  }
  await Promise.all(Array.from({ length: model.info?.parallel ?? 1 }, work))
  return new Map(
    budgets.map((budget, index) => [budget, rows.flatMap(({ outcomes }) => outcomes[index] ?? [])])
  )
}
