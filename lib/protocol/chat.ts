// A chat, as in a conversation's file. C++ reads it with that file's reader, so it has no header.

/** `text` comes before the image. `data` is base64. */
export type NativeImage = { text: string } & ({ path: string } | { data: string })

export interface NativeMessage {
  role: string
  content: string
  reasoning_content: string
  tool_calls: { id: string; name: string; arguments: string }[]
  tool_call_id: string
  name: string
  images: NativeImage[]
}

export interface NativeChat {
  messages: NativeMessage[]
  tools: { name: string; description: string; parameters: string; enforced: string }[]
}

/** Fields that are empty may be left out. */
export type StoredMessage = Pick<NativeMessage, 'role' | 'content'> & Partial<NativeMessage>

/** docs/conversation-file.md describes the fields. */
export interface StoredChat {
  messages: StoredMessage[]
  tools: NativeChat['tools']
  header?: { local_time: string; thinking: boolean } | undefined
  window?: { context: number; skipped: number } | undefined
}
