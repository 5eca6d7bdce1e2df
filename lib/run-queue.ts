import { withAllResults } from './conversations/calls'
import { Conversations } from './conversations/conversations'
import type { TurnRun } from './conversations/turn-run'
import { LlmError } from './core/errors'
import { checkLimit } from './core/limits'
import type { Log } from './core/logger'
import { checkWanted } from './core/trigger'
import type { ModelInfo } from './core/types'
import { FinetuneHandle } from './finetune/handle'
import type { FinetunePlan } from './finetune/options'
import { afterGpuLoss } from './gpu-loss'
import type { Engine, Receiver } from './native/engine'
import type { LoadingValues } from './options/config'
import type { RunPlan } from './options/run'
import { Pace } from './pace'
import type { TrainingFile } from './protocol/training'
import { type Control, Response } from './response/response'
import { checksOf } from './run-checks'

type ReadFile = typeof import('./finetune/data').readTrainingFile

/** The runs that a loaded model has taken on and not yet ended. */
export class RunQueue {
  readonly engine: Engine
  readonly conversations: Conversations
  readonly pace: Pace
  info: ModelInfo
  readonly #log: Log
  readonly #active = new Map<Response, RunPlan>()
  readonly #turns = new Map<RunPlan, TurnRun>()
  #isTraining = false
  /** While a finetuning's data is being read, before the engine knows of it. */
  #reading: { isCancelled: boolean; over: Promise<unknown> } | undefined

  constructor(engine: Engine, info: ModelInfo, loading: LoadingValues, log: Log) {
    this.engine = engine
    this.conversations = new Conversations(engine, {
      slidingContext: loading.n_discarded > 0 ? info.contextPerRun : 0,
      compactsTools: loading.tools_compact
    })
    this.pace = new Pace(info)
    this.info = info
    this.#log = log
    engine.onGpuLost = (loss) => {
      this.info = afterGpuLoss(this.info, loss, log)
    }
  }

  async grow(contextPerRun: number): Promise<boolean> {
    const hasGrown = await this.engine.ask<boolean>({
      type: 'grow',
      context_per_run: contextPerRun
    })
    if (hasGrown && contextPerRun > this.info.contextPerRun) {
      this.info = { ...this.info, contextPerRun, contextSize: contextPerRun * this.info.parallel }
    }
    return hasGrown
  }

  /** Throws unless all of the runs may go ahead. */
  check(plans: RunPlan[]): void {
    this.#checkNotTraining()
    checkLimit('queueLength', this.#active.size + plans.length, 'unfinished runs')
    for (const plan of plans) {
      for (const signal of plan.signals) checkWanted('run', signal)
      if (plan.rejectWhenBusy && this.#mustWait(plan)) {
        throw new LlmError(
          'RUN_BUSY',
          'The run would have to wait for another, and rejectWhenBusy is set. Try again later, or raise config.parallel.'
        )
      }
    }
  }

  #checkNotTraining(): void {
    if (!this.#isTraining) return
    throw new LlmError('RUN_BUSY', 'The model is being finetuned. Await that, or call pause().')
  }

  async finetune(
    { options, trainPath, validationPath }: FinetunePlan,
    read: ReadFile
  ): Promise<FinetuneHandle> {
    this.#checkNotTraining()
    if (this.#active.size > 0) {
      throw new LlmError('RUN_BUSY', 'The model has unfinished runs. Await or cancel them first.')
    }
    if (this.info.backend !== 'cpu') this.#log('warn', 'Training runs on the CPU.')
    this.#isTraining = true
    const end = (): void => {
      this.#isTraining = false
    }
    const files = this.#read([trainPath, validationPath], read)
    files.catch(end)
    const [train, validation] = await files
    const command = { type: 'finetune', options, train, validation } as const
    return FinetuneHandle.start(this.engine, command, this.#log, end)
  }

  #read(
    [trainPath, validationPath]: [string, string],
    readTrainingFile: ReadFile
  ): Promise<[TrainingFile, TrainingFile]> {
    const checkCancel = (): void => {
      if (this.#reading?.isCancelled) throw new LlmError('CANCELLED', 'Finetuning was cancelled.')
    }
    const files = (async (): Promise<[TrainingFile, TrainingFile]> => {
      const train = await readTrainingFile(trainPath, checkCancel)
      const validation = await readTrainingFile(validationPath, checkCancel)
      checkCancel()
      return [train, validation]
    })()
    this.#reading = { isCancelled: false, over: Promise.allSettled([files.then(() => {})]) }
    return files
  }

  async pause(): Promise<void> {
    await this.#reading?.over
    await this.engine.ask({ type: 'pause' })
  }

  #mustWait({ cacheKey, loop }: RunPlan): boolean {
    if (cacheKey !== '' && this.conversations.isTaken(cacheKey, loop)) return true
    // The runs of one conversation share a slot.
    const users = new Set([...this.#active].map(([run, plan]) => plan.cacheKey || run))
    return users.size >= this.info.parallel
  }

  start(plan: RunPlan): Response {
    for (const warning of plan.warnings) this.#log('warn', warning)
    const onEnd = (ended: Response): void => {
      if (ended.stats) this.pace.note(ended.stats)
      this.#active.delete(ended)
      this.#turns.delete(plan)
    }
    const hasLogprobs = plan.input.params.logprobs !== undefined
    const checks = checksOf(plan, this.info.reasoning, () => this.#turns.get(plan)?.chat)
    const context = { ...plan, hasLogprobs, log: this.#log, onEnd }
    const response = new Response(context, checks, (receiver) => {
      const resolve = (stats: unknown): void =>
        receiver.resolve({
          ...(stats as object),
          backendDevice: this.info.backend === 'cpu' ? 'cpu' : 'gpu'
        })
      return this.#send(plan, { ...receiver, resolve })
    })
    this.#active.set(response, plan)
    return response
  }

  #send(plan: RunPlan, receiver: Receiver): Control {
    if (plan.cacheKey !== '') {
      const turn = this.conversations.run(plan, receiver)
      this.#turns.set(plan, turn)
      return (action) => turn.control(action)
    }
    const chat = plan.loop === undefined ? plan.input.chat : withAllResults(plan.input.chat)
    const run = this.engine.send({ type: 'run', input: { ...plan.input, chat } }, receiver)
    return (type) => (type === 'cancel' ? this.engine.cancel(run) : this.engine.tell({ type, run }))
  }

  /** Before an unload. The engine closes only once the conversations' runs have ended and been saved. */
  async endTurns(): Promise<void> {
    if (this.#turns.size > 0) await this.cancelAll()
  }

  /** Any finetuning too. */
  async cancelAll(): Promise<void> {
    if (this.#reading) this.#reading.isCancelled = true
    for (const turn of this.#turns.values()) turn.noteCancel()
    const endings = [...this.#active.keys()].map((response) => response.await())
    await Promise.allSettled([this.engine.cancelAll(), this.#reading?.over, ...endings])
  }
}
