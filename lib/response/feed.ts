import type { LlmError } from '../core/errors'

/** A sequence that is still being written. Every reader gets all of it, however late it comes. */
export class Feed<Item> {
  readonly items: Item[] = []
  /** Undefined until the feed ends, and null if it ends without an error. */
  error: LlmError | null | undefined
  readonly #watchers = new Set<() => void>()

  push(item: Item): void {
    this.items.push(item)
    this.#wake()
  }

  end(error: LlmError | null): void {
    this.error = error
    this.#wake()
    this.#watchers.clear()
  }

  #wake(): void {
    for (const watcher of [...this.#watchers]) watcher()
  }

  /** Calls `onItem` for each item so far and to come, and then `onEnd`. Neither may throw. */
  watch(onItem: (item: Item) => void, onEnd?: (error: LlmError | null) => void): void {
    let next = 0
    const catchUp = (): void => {
      while (next < this.items.length) onItem(this.items[next++] as Item)
      if (this.error !== undefined) onEnd?.(this.error)
    }
    if (this.error === undefined) this.#watchers.add(catchUp)
    catchUp()
  }

  /** Resolves at the next item, or at the end. */
  #changed(): Promise<void> {
    return new Promise((resolve) => {
      const watcher = (): void => {
        this.#watchers.delete(watcher)
        resolve()
      }
      this.#watchers.add(watcher)
    })
  }

  /**
   * `onLeave` is for a reader that stops before the end. The only reader may say which items are
   * `spent` once it has them; they leave holes.
   */
  async *read(
    onLeave: () => Promise<void>,
    isSpent?: (item: Item) => boolean
  ): AsyncGenerator<Item, void> {
    try {
      for (let next = 0; ; next++) {
        while (next === this.items.length && this.error === undefined) await this.#changed()
        if (next === this.items.length) break
        const item = this.items[next] as Item
        if (isSpent?.(item)) delete this.items[next]
        yield item
      }
      if (this.error) throw this.error
    } finally {
      if (this.error === undefined) await onLeave()
    }
  }
}
