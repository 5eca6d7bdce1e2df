// In place of the files of a scripted model's conversations. Nobody else writes them.
import type { OpenedConversation, SaveConversationCommand } from '../protocol/commands'

export class ScriptedFiles {
  readonly #byPath = new Map<string, OpenedConversation>()
  #saves = 0

  open({ path, checksum }: { path: string; checksum: string }): OpenedConversation {
    const file = this.#byPath.get(path)
    return file && file.checksum !== checksum ? file : { checksum, chat: undefined }
  }

  save({ path, chat }: SaveConversationCommand): string {
    const checksum = String(++this.#saves)
    this.#byPath.set(path, { checksum, chat })
    return checksum
  }
}
