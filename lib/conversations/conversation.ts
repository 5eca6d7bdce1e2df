// One conversation's chat in memory, and what is known of its file.
import type { Engine } from '../native/engine'
import type { StoredChat } from '../protocol/chat'
import type { OpenedConversation } from '../protocol/commands'
import { placeholderOf } from './calls'
import { beginsWith, NO_CHAT, rewound } from './chat'
import { type Entry, type Leave, Turns } from './turns'

/** Only who has the turn may change it. */
export class Conversation {
  readonly path: string
  chat = NO_CHAT
  /** Of the messages in the file when it was last read or written. Empty if there was no file. */
  checksum = ''
  readonly #engine: Engine
  readonly #turns: Turns
  #saved = NO_CHAT

  /** `onBlank` is called when nothing would be lost by dropping it. */
  constructor(path: string, engine: Engine, onBlank: () => void) {
    this.path = path
    this.#engine = engine
    this.#turns = new Turns(() => {
      const { messages, tools } = this.chat
      if (messages.length + tools.length === 0 && this.checksum === '') onBlank()
    })
  }

  /** As `Turns.take`. The engine stays open until the turn is left, so that it can be saved. */
  take(entry: Entry, begin?: (leave: Leave) => void): Leave {
    const release = this.#engine.hold()
    const releasing = (leave: Leave) => (): void => {
      leave()
      release()
    }
    return releasing(this.#turns.take(entry, (leave) => begin?.(releasing(leave))))
  }

  async inTurn<Value>(entry: Entry, action: () => Value | Promise<Value>): Promise<Value> {
    const leave = await new Promise<Leave>((resolve) => this.take(entry, resolve))
    try {
      return await action()
    } finally {
      leave()
    }
  }

  isTaken(loop: Entry['loop']): boolean {
    return this.#turns.isTaken(loop)
  }

  /** The chat that `refresh` would leave. It needs no turn. */
  async peek(): Promise<StoredChat> {
    return (await this.#open()).chat ?? this.chat
  }

  /** If someone else has written other messages to the file, or removed it, the file overrides the chat. */
  async refresh(): Promise<StoredChat> {
    const { checksum, chat } = await this.#open()
    if (chat) this.#adopt(chat, checksum)
    return this.chat
  }

  /** Whether the file has a call of this id, with a placeholder for its result. */
  fileAwaits(callId: string): boolean {
    return placeholderOf(this.#saved, callId) >= 0
  }

  /** If the file cannot be written, the chat stays as it was. */
  async save(chat: StoredChat, withState = false): Promise<void> {
    const { path, checksum } = this
    const saved = {
      type: 'save-conversation',
      path,
      checksum,
      chat,
      with_state: withState
    } as const
    this.#adopt(chat, await this.#engine.ask<string>(saved))
  }

  async rewind(count: number): Promise<void> {
    const chat = rewound(await this.refresh(), count)
    if (beginsWith(chat, this.#saved)) this.chat = chat
    else await this.save(chat) // Without the KV state, from which the removed text could be read.
    await this.#withdrawState()
  }

  forget(): Promise<void> {
    this.#adopt(NO_CHAT, '')
    return this.#withdrawState()
  }

  #withdrawState(): Promise<void> {
    return this.#engine.tell({ type: 'withdraw-state', path: this.path })
  }

  #open(): Promise<OpenedConversation> {
    const { path, checksum } = this
    return this.#engine.ask({ type: 'open-conversation', path, checksum })
  }

  #adopt(chat: StoredChat, checksum: string): void {
    this.chat = this.#saved = chat
    this.checksum = checksum
  }
}
