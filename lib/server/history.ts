// Builds messages from the blocks of earlier replies, which clients send back one by one.
import type { Message, Part } from './request'

const MARK = 'thinkcap:'

/** A thought as an opaque value, for clients that send back only that. It is not secret. */
export const packed = (thought: string): string => MARK + Buffer.from(thought).toString('base64')

/** Empty for another server's value, which we cannot read. */
export function unpacked(value: unknown): string {
  const isOurs = typeof value === 'string' && value.startsWith(MARK)
  return isOurs ? Buffer.from(value.slice(MARK.length), 'base64').toString() : ''
}

interface Reply extends Message {
  content: Part[]
  reasoning_content: string
  tool_calls: object[]
}

export class History {
  readonly messages: Message[] = []
  #reply: Reply | undefined

  add(message: Message): void {
    this.messages.push(message)
    this.#reply = undefined
  }

  addThought(thought: string): void {
    const reply = this.#openReply()
    reply.reasoning_content += reply.reasoning_content && thought ? `\n${thought}` : thought
  }

  addAnswer(parts: Part[]): void {
    const { content } = this.#openReply()
    for (const part of parts) content.push(part)
  }

  addCall(id: unknown, name: unknown, given: unknown): void {
    this.#openReply().tool_calls.push({ id, name, arguments: given })
  }

  addResult(id: unknown, content: string | Part[]): void {
    const isEmpty = content.length === 0
    this.add({ role: 'tool', tool_call_id: id, content: isEmpty ? '' : content })
  }

  /** The assistant's blocks in a row are one message. */
  #openReply(): Reply {
    if (this.#reply) return this.#reply
    this.#reply = { role: 'assistant', content: [], reasoning_content: '', tool_calls: [] }
    this.messages.push(this.#reply)
    return this.#reply
  }
}
