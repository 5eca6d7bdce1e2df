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

/**
 * The members that {@link Llm} shares with a [worklet's client](docs/worklet.md) and a [scripted
 * model](docs/testing.md). An app that is written against this type works with all three.
 *
 * @category Models
 */
export interface ChatModel<Info = ModelInfo> extends AsyncDisposable {
  /**
   * Describes the loaded model and the settings that it runs with. It is null while the model is
   * not loaded.
   */
  readonly info: Info | null

  /**
   * Loads the model, and downloads it first if it is given by name and is not in the cache. A
   * second call waits for the same load, and a call on a loaded model does nothing.
   */
  load(options?: LoadOptions): Promise<void>

  /**
   * Frees the model's memory. Before that, it cancels the load or the runs, pauses any finetuning,
   * and waits for conversations to be saved. The model can be loaded again.
   */
  unload(): Promise<void>

  /**
   * Generates a reply to a prompt. The promise resolves as soon as the run is queued, and rejects
   * if the prompt or an option is wrong. Later errors come through the response.
   *
   * If `generationParams.json_schema` is a Standard Schema such as zod's, the result's `object` has
   * the schema's type.
   */
  run<Schema, const Given extends Roles = Roles>(
    prompt: CheckedPrompt<Given>,
    options?: RunOptionsWith<Schema>
  ): Promise<Response<OutputOf<Schema>, WrittenOf<Schema>>>
  /** Runs several prompts as a [batch](docs/api.md#batches). The options apply to every prompt. */
  run(batch: readonly BatchItem[], options?: RunOptions): Promise<BatchResponse>
  // The last overload is the one that the compiler's errors quote.
  /** Takes an input that may be either a prompt or a batch. */
  run<const Given extends Roles>(
    input: CheckedPrompt<Given> | readonly BatchItem[],
    options?: RunOptions
  ): Promise<Response | BatchResponse>

  /**
   * Runs a [tool loop](docs/tools.md#the-tool-loop): the model replies, the tools that it has
   * called are run, and the model gets their results, until it answers without a call. Each tool in
   * the prompt must be an `ExecutableTool`.
   */
  act<const Given extends Roles, Schema>(
    prompt: ActPrompt<Given> | string,
    options?: ActOptionsWith<Schema>
  ): Promise<ActResponse<OutputOf<Schema>, WrittenOf<Schema>>>

  /**
   * Finds which of the [choices](docs/choices.md) the model would most likely answer with, and the
   * probability of each. Nothing is drawn at random.
   */
  choose<const Choice extends string, const Given extends Roles = Roles>(
    prompt: CheckedPrompt<Given>,
    choices: readonly Choice[],
    options?: ChooseOptions
  ): Promise<ChoiceResult<Choice>>

  /**
   * Continues a text or a list of token ids, without the chat template. All of the output counts as
   * the answer. With the option `suffix`, a code model fills in the middle.
   */
  complete(text: string | readonly number[], options?: CompleteOptions): Promise<Response>

  /**
   * Cancels every run, tool loop and finetuning of this model, and resolves when they have ended.
   */
  cancel(): Promise<void>

  /**
   * [Pauses all runs](docs/conversations.md#suspending) until `resume()`, and resolves once the
   * model has stopped computing.
   */
  suspend(): Promise<void>

  /** Lets the runs go on after `suspend()`. */
  resume(): Promise<void>

  /**
   * Drops a [conversation](docs/conversations.md#conversations) from memory, once its runs have
   * ended. If the conversation has a file, the file stays.
   */
  forget(cacheKey: string): Promise<void>

  /**
   * Gives a [conversation](docs/conversations.md#conversations) in the form that `run` takes, once
   * the conversation's runs have ended. The messages come first, and then any tools.
   */
  messages(cacheKey: string): Promise<(SavedMessage | SavedTool)[]>

  /**
   * Keeps the first `count` messages of a conversation and [removes the
   * rest](docs/conversations.md#editing), once the conversation's runs have ended. A negative
   * `count` removes that many messages from the end. The removed messages also leave the
   * conversation's file.
   */
  rewind(cacheKey: string, count: number): Promise<void>

  /**
   * Turns a text into token ids. The name of a control token in the text is treated as ordinary
   * text, unless `special` is set.
   */
  tokenize(text: string, options?: { special?: boolean }): Promise<number[]>

  /** Turns token ids into text. A control token appears as its name. */
  detokenize(tokens: ArrayLike<number>): Promise<string>

  /**
   * Counts the tokens of context that the prompt takes, with the [chat template](docs/templates.md)
   * applied.
   */
  countTokens(prompt: Prompt, options?: PromptOptions): Promise<number>

  /**
   * Gives the text that the model would read before it writes its first token, with the [chat
   * template](docs/templates.md) applied.
   */
  renderPrompt(prompt: Prompt, options?: PromptOptions): Promise<string>
}
