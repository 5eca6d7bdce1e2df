import type { ActOptionsWith } from './act/options'
import type { ActResponse } from './act/response'
import type { ActPrompt } from './act/tools'
import type { ModelInfo } from './core/types'
import type { ChooseOptions } from './options/choose'
import type { LoadOptions } from './options/model'
import type { CheckedPrompt, Prompt, Roles } from './options/prompt'
import type {
  BatchItem,
  CompleteOptions,
  PromptOptions,
  RunOptions,
  RunOptionsWith
} from './options/run'
import type { SavedMessage, SavedTool } from './options/saved-messages'
import type { BatchResponse } from './response/batch-response'
import type { ChoiceResult } from './response/choice'
import type { Response } from './response/response'
import type { OutputOf, WrittenOf } from './schema/standard'

/** What `Llm`, a worklet's client and a scripted model share. Write an app against this. */
export interface ChatModel<Info = ModelInfo> extends AsyncDisposable {
  /** What was resolved at load. Null while the model is not loaded. */
  readonly info: Info | null

  /** Does nothing more if the model is loaded, or is being loaded. */
  load(options?: LoadOptions): Promise<void>

  /** Cancels the load or the runs, waits for conversations to be saved, and frees the memory. */
  unload(): Promise<void>

  /** Resolves as soon as the run is queued. What goes wrong after that, the response reports. */
  run<Schema, const Given extends Roles = Roles>(
    prompt: CheckedPrompt<Given>,
    options?: RunOptionsWith<Schema>
  ): Promise<Response<OutputOf<Schema>, WrittenOf<Schema>>>
  run(batch: readonly BatchItem[], options?: RunOptions): Promise<BatchResponse>
  /** For an input that may be either. As the last overload, it is also the one that errors quote. */
  run<const Given extends Roles>(
    input: CheckedPrompt<Given> | readonly BatchItem[],
    options?: RunOptions
  ): Promise<Response | BatchResponse>

  /** Runs the model, and the tools that it calls, in turn until it answers. */
  act<const Given extends Roles, Schema>(
    prompt: ActPrompt<Given> | string,
    options?: ActOptionsWith<Schema>
  ): Promise<ActResponse<OutputOf<Schema>, WrittenOf<Schema>>>

  /** Which of the choices the model would answer with, by its probabilities and without a draw. */
  choose<const Choice extends string, const Given extends Roles = Roles>(
    prompt: CheckedPrompt<Given>,
    choices: readonly Choice[],
    options?: ChooseOptions
  ): Promise<ChoiceResult<Choice>>

  /** Continues a text or a list of token ids, without the chat template. */
  complete(text: string | readonly number[], options?: CompleteOptions): Promise<Response>

  /** Cancels every run, tool loop and finetuning, and resolves when they have ended. */
  cancel(): Promise<void>

  /** Resolves when no decoding is in flight. Nothing more runs until `resume()`. */
  suspend(): Promise<void>

  /** Lets the runs go on after `suspend()`. */
  resume(): Promise<void>

  /** Drops a conversation from memory, once its runs have ended. Its file, if any, stays. */
  forget(cacheKey: string): Promise<void>

  /** A conversation as `run` takes it, once its runs have ended: its messages, then any tools. */
  messages(cacheKey: string): Promise<(SavedMessage | SavedTool)[]>

  /**
   * Keeps a conversation's first `count` messages, once its runs have ended. A negative count
   * removes that many from the end. What is removed leaves the conversation's file too.
   */
  rewind(cacheKey: string, count: number): Promise<void>

  /** The names of control tokens in the text stay text, unless `special` is set. */
  tokenize(text: string, options?: { special?: boolean }): Promise<number[]>

  /** The text of token ids, with the names of any control tokens. */
  detokenize(tokens: ArrayLike<number>): Promise<string>

  /** How many tokens of context the prompt takes, with the chat template applied. */
  countTokens(prompt: Prompt, options?: PromptOptions): Promise<number>

  /** The text that the model would be given, up to its own first token. */
  renderPrompt(prompt: Prompt, options?: PromptOptions): Promise<string>
}
