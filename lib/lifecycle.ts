// Loading and unloading, which are the same for every kind of model.
import { LlmError } from './core/errors'
import type { Log } from './core/logger'
import { checkWanted, Trigger } from './core/trigger'
import { Engine, type EngineBinding } from './native/engine'
import { type LoadOptions, readLoadOptions } from './options/model'

// A model that is dropped without `unload()` still gives its memory back.
const collected = new FinalizationRegistry<Engine>((engine) => engine.abandon())

/** After its engine has failed, a model counts as unloaded, so that `load()` starts another. */
function unloaderOf(model: WeakRef<{ unload(): Promise<void> }>): () => void {
  return () => void model.deref()?.unload()
}

/** `Loaded` is what the model has to work with between a load and an unload. */
export class Lifecycle<Loaded extends { engine: Engine }> {
  readonly #log: Log
  readonly #binding: () => EngineBinding
  readonly #loadInto: (engine: Engine, options: LoadOptions) => Promise<Loaded>
  #engine: Engine | null = null
  #loading: Promise<void> | null = null
  #loadTrigger: Trigger | null = null
  #unloading: Promise<unknown> = Promise.resolve()
  #loaded: Loaded | null = null
  #isSuspended = false

  constructor(
    log: Log,
    binding: () => EngineBinding,
    loadInto: (engine: Engine, options: LoadOptions) => Promise<Loaded>
  ) {
    this.#log = log
    this.#binding = binding
    this.#loadInto = loadInto
  }

  get current(): Loaded | null {
    return this.#loaded
  }

  /** Throws `NOT_LOADED` where `current` is null. */
  get required(): Loaded {
    if (this.#loaded !== null) return this.#loaded
    throw new LlmError('NOT_LOADED', 'The model is not loaded. Call and await load() first.')
  }

  async load(options: unknown): Promise<void> {
    const checked = readLoadOptions(options)
    if (this.#loading === null) {
      checkWanted('load', checked.signal)
      this.#engine = new Engine(this.#binding(), this.#log, unloaderOf(new WeakRef(this)))
      collected.register(this, this.#engine, this.#engine)
      this.#loading = this.#load(this.#engine, checked)
    }
    await this.#loading
  }

  async #load(engine: Engine, options: LoadOptions): Promise<void> {
    const abort = (): void => void (this.#engine === engine && this.unload())
    const signal = new Trigger()
    this.#loadTrigger = signal
    try {
      options.signal?.addEventListener('abort', abort)
      await this.#unloading // A phone has no room for two copies.
      const loaded = await this.#loadInto(engine, { ...options, signal })
      checkWanted('load', signal)
      this.#loaded = loaded
      engine.suspend('app', this.#isSuspended)
    } catch (error) {
      abort()
      await engine.close()
      throw error
    } finally {
      options.signal?.removeEventListener('abort', abort)
    }
  }

  async unload(): Promise<void> {
    if (this.#engine !== null) {
      collected.unregister(this.#engine)
      this.#loadTrigger?.abort()
      this.#unloading = Promise.all([this.#unloading, this.#engine.close()]).then(() => {})
      this.#engine = this.#loading = this.#loaded = null
    }
    await this.#unloading
  }

  /** It holds for later loads too. */
  async setSuspended(isSuspended: boolean): Promise<void> {
    this.#isSuspended = isSuspended
    await this.#loaded?.engine.suspend('app', isSuspended)
  }
}
