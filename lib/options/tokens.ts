import { invalid } from '../core/errors'
import { checkLimit } from '../core/limits'
import { integer } from './kinds'

export const isTokenList = (value: unknown): value is ArrayLike<unknown> =>
  Array.isArray(value) || ArrayBuffer.isView(value)

export function readTokens(tokens: unknown): number[] {
  if (!isTokenList(tokens)) throw invalid('a list of token ids', 'the tokens', tokens)
  checkLimit('promptLength', tokens.length, 'tokens')
  const id = integer(0)
  return Array.from(tokens, (token) => {
    const parsed = id.parse(token, 'a token id')
    if (parsed === undefined) throw invalid(id.expects, 'a token id', token)
    return parsed
  })
}
