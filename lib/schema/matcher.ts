// Tests a text against a pattern without the runtime's RegExp, which can take exponential time and
// which Bare cannot interrupt. This one remembers the choices that it has tried, and counts its steps.
import type { AST } from '@eslint-community/regexpp'

/** Where each group that a backreference names begins and ends in the text. */
type Captures = Readonly<Record<string, number | undefined>>

interface Thread {
  state: State
  at: number
  captures: Captures
}

/** Gives the threads that go on from one, the preferred first. Null stands for a match. */
type State = ((thread: Thread, text: string[]) => Thread[]) | null

type Direction = 1 | -1

/** Is told of work that is done. It throws when there has been too much. */
export type Spend = (steps: number) => void

/** A run without a pattern does not load it. */
const parser = (): typeof import('@eslint-community/regexpp') =>
  require('@eslint-community/regexpp')

const startOf = (group: AST.CapturingGroup): string => `(${group.start}`
const endOf = (group: AST.CapturingGroup): string => `)${group.start}`

const isWord = (character = ''): boolean => /\w/.test(character)

/** A repetition is unrolled only as far as a text takes it. */
function lazy(make: () => State[]): State {
  let states: State[] | undefined
  return (thread) => {
    states ??= make()
    return states.map((state) => ({ ...thread, state }))
  }
}

const where =
  (holds: (text: string[], at: number) => boolean, next: State): State =>
  (thread, text) =>
    holds(text, thread.at) ? [{ ...thread, state: next }] : []

const setting =
  (changes: (at: number) => Captures, next: State): State =>
  ({ at, captures }) => [{ state: next, at, captures: { ...captures, ...changes(at) } }]

class Matcher {
  readonly #spend: Spend
  /** Only these groups' captures can change what matches. */
  readonly #named: AST.CapturingGroup[] = []
  readonly #start: State

  constructor(source: string, spend: Spend) {
    this.#spend = spend
    const { RegExpParser, visitRegExpAST } = parser()
    const pattern = new RegExpParser().parsePattern(source, 0, source.length, { unicode: true })
    visitRegExpAST(pattern, {
      onCapturingGroupEnter: (group) =>
        void (group.references.length > 0 && this.#named.push(group))
    })
    const here = this.#choice(pattern.alternatives, null, 1)
    this.#start = (thread, text) => [
      { ...thread, state: here },
      ...(thread.at < text.length ? [{ ...thread, at: thread.at + 1 }] : [])
    ]
  }

  test(text: string): boolean {
    return this.#search({ state: this.#start, at: 0, captures: {} }, [...text]) !== undefined
  }

  /** Depth first, so that the match is the one that JavaScript would find. */
  #search(first: Thread, text: string[]): Captures | undefined {
    const tried = new Map<State, Set<number | string>>()
    const open = [first]
    for (let thread = open.pop(); thread; thread = open.pop()) {
      const { state, at, captures } = thread
      if (state === null) return captures
      this.#spend(1)
      const key = this.#named.length > 0 ? `${at} ${JSON.stringify(captures)}` : at
      const places = tried.get(state) ?? new Set()
      if (places.has(key)) continue
      tried.set(state, places.add(key))
      open.push(...state(thread, text).reverse())
    }
    return undefined
  }

  #choice(alternatives: AST.Alternative[], next: State, direction: Direction): State {
    const sequence = ({ elements }: AST.Alternative): State =>
      (direction > 0 ? elements.toReversed() : elements).reduce(
        (rest: State, element) => this.#element(element, rest, direction),
        next
      )
    return lazy(() => alternatives.map(sequence))
  }

  #element(node: AST.Element, next: State, direction: Direction): State {
    this.#spend(1)
    switch (node.type) {
      case 'Group':
        return this.#choice(node.alternatives, next, direction)
      case 'CapturingGroup':
        return this.#capture(node, next, direction)
      case 'Quantifier':
        return this.#repetition(node, 0, next, direction)
      case 'Assertion':
        return this.#assertion(node, next)
      case 'Backreference':
        return this.#backreference(node, next, direction)
      default: {
        const one = new RegExp(`^${node.raw}$`, 'u')
        return (thread, text) => {
          const character = text[direction > 0 ? thread.at : thread.at - 1]
          const fits = character !== undefined && one.test(character)
          return fits ? [{ ...thread, state: next, at: thread.at + direction }] : []
        }
      }
    }
  }

  #capture(group: AST.CapturingGroup, next: State, direction: Direction): State {
    if (!this.#named.includes(group)) return this.#choice(group.alternatives, next, direction)
    const end = setting((at) => ({ [endOf(group)]: at }), next)
    return setting(
      (at) => ({ [startOf(group)]: at }),
      this.#choice(group.alternatives, end, direction)
    )
  }

  /** The state after `count` rounds. Each round forgets the captures of the one before. */
  #repetition(node: AST.Quantifier, count: number, next: State, direction: Direction): State {
    if (count === node.max) return next
    const inner = this.#named.filter(({ start }) => start >= node.start && start < node.end)
    const forgotten = Object.fromEntries(inner.map((group) => [endOf(group), undefined]))
    const state: State = lazy(() => {
      const isLoop = count >= node.min && node.max === Infinity
      const after = isLoop ? state : this.#repetition(node, count + 1, next, direction)
      const body = this.#element(node.element, after, direction)
      const round = inner.length > 0 ? setting(() => forgotten, body) : body
      if (count < node.min) return [round]
      return node.greedy ? [round, next] : [next, round]
    })
    return state
  }

  #assertion(node: AST.Assertion, next: State): State {
    if (node.kind === 'word') {
      return where((text, at) => (isWord(text[at - 1]) !== isWord(text[at])) !== node.negate, next)
    }
    if (!('alternatives' in node)) {
      return where((text, at) => at === (node.kind === 'start' ? 0 : text.length), next)
    }
    const state = this.#choice(node.alternatives, null, node.kind === 'lookahead' ? 1 : -1)
    return (thread, text) => {
      const captures = this.#search({ ...thread, state }, text)
      if (node.negate) return captures ? [] : [{ ...thread, state: next }]
      return captures ? [{ ...thread, state: next, captures }] : []
    }
  }

  /** A group that has captured nothing stands for the empty text. */
  #backreference({ resolved }: AST.Backreference, next: State, direction: Direction): State {
    return (thread, text) => {
      const { at, captures } = thread
      const group = [resolved].flat().find((each) => captures[endOf(each)] !== undefined)
      const edges = group ? [captures[startOf(group)] ?? 0, captures[endOf(group)] ?? 0] : [0]
      const wanted = text.slice(Math.min(...edges), Math.max(...edges))
      this.#spend(wanted.length)
      const from = direction > 0 ? at : at - wanted.length
      const fits = wanted.every((character, index) => text[from + index] === character)
      return fits ? [{ ...thread, state: next, at: at + direction * wanted.length }] : []
    }
  }
}

/** As `RegExp.test`, for a pattern that is valid in Unicode mode. */
export function patternTest(source: string, spend: Spend): (text: string) => boolean {
  let matcher: Matcher | undefined
  return (text) => {
    matcher ??= new Matcher(source, spend)
    return matcher.test(text)
  }
}
