// Whose turn it is in one conversation. Nothing else in thinkcap orders the work on a `cacheKey`.

/** A tool loop's id. */
export type LoopId = number

/**
 * What wants a turn. A `loop` keeps the conversation from its first step to its last, and does no
 * work of its own. Meanwhile only that loop's entries get turns, and those that `read`: a tool may
 * be the one that waits for the messages.
 */
export interface Entry {
  kind: 'run' | 'edit' | 'read' | 'loop'
  loop?: LoopId | undefined
}

/** Gives up the turn, or the place in the queue. */
export type Leave = () => void

interface Place extends Entry {
  begin(leave: Leave): void
  leave: Leave
}

export class Turns {
  /** In the order of arrival. */
  readonly #places: Place[] = []
  readonly #onEmpty: () => void
  #current: Place | undefined

  constructor(onEmpty: () => void) {
    this.#onEmpty = onEmpty
  }

  /** Calls `begin` when the turn has come, which may be at once. It never does so for a loop. */
  take(entry: Entry, begin: (leave: Leave) => void = () => {}): Leave {
    const place: Place = { ...entry, begin, leave: () => this.#remove(place) }
    this.#places.push(place)
    this.#beginNext()
    return place.leave
  }

  /** Whether there is a run or a loop, other than this loop. */
  isTaken(loop: LoopId | undefined): boolean {
    return this.#places.some(
      (each) => ['run', 'loop'].includes(each.kind) && (loop === undefined || each.loop !== loop)
    )
  }

  #remove(place: Place): void {
    if (!this.#places.includes(place)) return
    this.#places.splice(this.#places.indexOf(place), 1)
    if (this.#current === place) this.#current = undefined
    if (this.#places.length === 0) this.#onEmpty()
    this.#beginNext()
  }

  #beginNext(): void {
    const [first] = this.#places
    if (this.#current || !first) return
    const passesLoop = (each: Place): boolean =>
      each.kind === 'read' || (each.kind !== 'loop' && each.loop === first.loop)
    this.#current = first.kind === 'loop' ? this.#places.find(passesLoop) : first
    this.#current?.begin(this.#current.leave)
  }
}
