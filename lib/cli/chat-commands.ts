// The lines of a chat that are commands. A line that begins with a slash and is not even near
// one is a message, as models have switches such as /no_think.
import { LlmError } from '../core/errors'
import type { Llm } from '../llm'
import type { GenerationParams } from '../options/generation'
import type { Message } from '../options/prompt'
import type { SavedMessage } from '../options/saved-messages'
import { meantBy } from '../options/table'
import { paramsOf } from '../tune/experiment'
import { note, shortened } from './terminal'

export interface ChatState {
  model: Llm
  cacheKey: string
  /** Set by /budget, in place of the flags. */
  budget?: GenerationParams
  /** Set by /exit. */
  isOver?: boolean
}

const HELP = `/budget VALUE  Reasoning from now on: tokens, a time such as 5s, auto, off, -1, or an effort
/retry         Answer the last message again
/clear         Start a new conversation. A saved one is emptied
/help          Show this
Tab            Answer now
Ctrl-C         Cancel the reply
/exit, Ctrl-D  End`

const ENDINGS = ['exit', 'quit', 'bye']
const COMMANDS = ['budget', 'retry', 'clear', 'help', ...ENDINGS]

const SHOWN_TURNS = 2
const SHOWN_LENGTH = 400

async function historyOf({ model, cacheKey }: ChatState): Promise<SavedMessage[]> {
  return (await model.messages(cacheKey)).filter((item) => item.role !== undefined)
}

export async function showLastTurns(state: ChatState): Promise<void> {
  const spoken = (await historyOf(state)).filter(({ role }) => ['user', 'assistant'].includes(role))
  for (const { role, content } of spoken.slice(-2 * SHOWN_TURNS)) {
    const parts =
      typeof content === 'string'
        ? [content]
        : content.map((part) => ('text' in part ? part.text : '[image or sound]'))
    const text = parts.join(' ')
    note(`${role === 'user' ? '> ' : ''}${shortened(text, SHOWN_LENGTH)}`)
  }
}

/** Throws for a slip, which the model would only be confused by. */
function commandIn(line: string): { command: string; value: string | undefined } | undefined {
  const [, name, value] = /^\/([a-z]{4,}|bye)(?: +(.+))?$/i.exec(line) ?? []
  const command = name && meantBy(name, COMMANDS)
  if (!name || !command) return undefined
  const slip = (message: string): LlmError => new LlmError('INVALID_ARGUMENT', message)
  if (command !== name.toLowerCase())
    throw slip(`Unknown command /${name}. Did you mean '/${command}'?`)
  if (value !== undefined && command !== 'budget') throw slip(`/${command} takes nothing after it.`)
  return { command, value }
}

/** Carries out the line if it is a command. Returns what the model is to answer, if anything. */
export async function promptFor(line: string, state: ChatState): Promise<Message[] | undefined> {
  const { command, value } = commandIn(line) ?? {}
  if (command === undefined) return [{ role: 'user', content: line }]
  if (command === 'retry') {
    const question = (await historyOf(state)).findLastIndex(({ role }) => role === 'user')
    if (question < 0) return void note('There is nothing to answer again.')
    await state.model.rewind(state.cacheKey, question + 1)
    return []
  }
  if (ENDINGS.includes(command)) {
    state.isOver = true
  } else if (command === 'clear') {
    await state.model.rewind(state.cacheKey, 0)
    note('The conversation is cleared.')
  } else if (value === undefined) {
    note(HELP)
  } else {
    state.budget = paramsOf(/^off$/i.test(value) ? '0' : value, '/budget')
    note(`The budget is now ${value}.`)
  }
  return undefined
}
