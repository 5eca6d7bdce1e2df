// What Bare gets for `tls` and `crypto` in an app that lacks their packages. They take 75 MB, so
// they are optional.
import { LlmError } from '../core/errors'

function refuse(): never {
  throw new LlmError(
    'UNSUPPORTED',
    'Downloads on Bare need two more packages: npm install bare-tls bare-crypto'
  )
}

export { refuse as createHash, refuse as Socket }
