/**
 * Joins the cancels of one tick, such as those of a batch or of one signal, into one message. Sent
 * one by one, the first would free a slot in which the next run could start.
 */
export class Gathering<Item> {
  readonly #send: (items: Item[]) => Promise<void>
  #items: Item[] = []
  #sent: Promise<void> = Promise.resolve()
  #onSent = (_: Promise<void>): void => {}

  constructor(send: (items: Item[]) => Promise<void>) {
    this.#send = send
  }

  /** Settles as `send` does. */
  add(item: Item): Promise<void> {
    if (this.#items.push(item) > 1) return this.#sent
    this.#sent = new Promise((resolve) => {
      this.#onSent = resolve
    })
    Promise.resolve().then(() => this.flush())
    return this.#sent
  }

  /** Sends now. Call it before any other message, which must not overtake these. */
  flush(): void {
    if (this.#items.length > 0) this.#onSent(this.#send(this.#items.splice(0)))
  }
}
