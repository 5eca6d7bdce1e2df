// The `object` events of an answer under a schema.
import type { RunEvent } from '../core/types'
import { PartialJson } from './partial-json'

export class ObjectEvents {
  readonly #emit: (event: RunEvent) => void
  /** Undefined once the answer has turned out to be no JSON, as a scripted one may. Its check reports that. */
  #json: PartialJson | undefined = new PartialJson()

  constructor(emit: (event: RunEvent) => void) {
    this.#emit = emit
  }

  add(text: string): void {
    this.#report((json) => json.add(text), false)
  }

  end(isWhole: boolean): void {
    this.#report((json) => isWhole && json.end(), true)
  }

  #report(change: (json: PartialJson) => unknown, isLast: boolean): void {
    try {
      if (this.#json) change(this.#json)
    } catch {
      this.#json = undefined
    }
    const value = this.#json?.snapshot(isLast)
    if (value !== undefined) this.#emit({ type: 'object', value })
  }
}
