import { invalid } from '../core/errors'
import { isObject } from '../core/json'
import { checkLimit } from '../core/limits'
import type { Signal } from '../core/types'

/** A kind of option value: what users may write, and what it means. */
export interface Kind<Input, Value> {
  /** Completes "Expected … for name". */
  expects: string
  /** Undefined if the value is not of this kind. May throw a more exact error instead. */
  parse(value: unknown, name: string): Value | undefined
  /** Only carries the type. */
  input?: Input
}

export const INT_MAX = 2 ** 31 - 1

/** A keyword, whatever its case and the spaces around it. */
export function wordOf(value: unknown): string | undefined {
  return typeof value === 'string' ? value.trim().toLowerCase() : undefined
}

/** `Number` alone would read '' as 0 and '0x10' as 16. */
export function numberOf(value: unknown): number {
  if (typeof value === 'number') return value
  const word = wordOf(value) ?? ''
  return /^[+-]?(\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?$/.test(word) ? Number(word) : Number.NaN
}

export function number(min: number, max: number): Kind<number | string, number> {
  return {
    expects: `a number from ${min} to ${max}`,
    parse(value) {
      const parsed = numberOf(value)
      return parsed >= min && parsed <= max ? parsed : undefined
    }
  }
}

export function integer(min: number, max = INT_MAX): Kind<number | string, number> {
  return {
    expects: `a whole number ${max === INT_MAX ? `of ${min} or more` : `from ${min} to ${max}`}`,
    parse(value, name) {
      return Number.isInteger(numberOf(value)) ? number(min, max).parse(value, name) : undefined
    }
  }
}

export const boolean: Kind<boolean | string | number, boolean> = {
  expects: 'true or false',
  parse(value) {
    const word = ['boolean', 'number'].includes(typeof value) ? String(value) : wordOf(value)
    if (['true', 'on', 'yes', '1', 'enabled', 'enable'].includes(word ?? '')) return true
    if (['false', 'off', 'no', '0', 'disabled', 'disable'].includes(word ?? '')) return false
    return undefined
  }
}

export function oneOf<Word extends string>(...words: Word[]): Kind<Word | (string & {}), Word> {
  return {
    expects: `one of ${words.map((word) => `'${word}'`).join(', ')}`,
    parse: (value) => words.find((word) => word === wordOf(value))
  }
}

export const text: Kind<string, string> = {
  expects: 'a string',
  parse(value, name) {
    if (typeof value !== 'string') return undefined
    checkLimit('promptLength', value.length, `characters in ${name}`)
    return value
  }
}

export const path: Kind<string, string> = {
  expects: 'a file path',
  parse: (value) =>
    typeof value === 'string' && value.trim() !== '' && !value.includes('\0') ? value : undefined
}

export function callback<Callback>(): Kind<Callback, Callback> {
  return {
    expects: 'a function',
    parse: (value) => (typeof value === 'function' ? (value as Callback) : undefined)
  }
}

export function booleanOr<Callback>(): Kind<boolean | Callback, boolean | Callback> {
  return {
    expects: 'true, false or a function',
    parse: (value, name) => callback<Callback>().parse(value, name) ?? boolean.parse(value, name)
  }
}

export const signal: Kind<Signal, Signal> = {
  expects: 'an AbortSignal',
  parse: (value) =>
    isObject(value) &&
    typeof value.addEventListener === 'function' &&
    typeof value.removeEventListener === 'function'
      ? (value as unknown as Signal)
      : undefined
}

export function checkedKey(given: unknown, name = 'cacheKey'): string {
  const key = path.parse(given, name)
  if (!key) throw invalid(path.expects, name, given)
  return key
}
