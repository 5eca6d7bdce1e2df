// Writes addon/protocol from lib/protocol, so that the two languages cannot disagree.
// It reads a small part of TypeScript: unions of strings, and interfaces with a field on each line.
const fs = require('node:fs')
const path = require('node:path')
const { ROOT, SetupError } = require('./shell')

/** @type {Record<string, string>} */
const SCALARS = {
  string: 'std::string',
  boolean: 'bool',
  number: 'double',
  Int: 'int32_t',
  Uint: 'uint32_t',
  Count: 'size_t',
  Float: 'float',
  Id: 'int64_t'
}

const COMMENT = String.raw`(?:/\*\*((?:[^*]|\*(?!/))*)\*/\s*)?`
const DECLARATION = new RegExp(
  String.raw`${COMMENT}^export (?:type (\w+) =((?:\s*\|?\s*(?:'[\w-]+'|null))+)$|interface (\w+) \{$([^]*?)^\}$)`,
  'gm'
)
const FIELD = new RegExp(String.raw`${COMMENT}(\w+)(\??): (.+)`, 'g')

/** @param {string} name */
function snakeCase(name) {
  const words = name.replace(/([a-z])([A-Z])/g, '$1_$2').replaceAll('-', '_')
  return name === 'auto' ? 'automatic' : words.toLowerCase()
}

/**
 * @param {string} type
 * @returns {string}
 */
function cppType(type) {
  const [, optional] = /^(.+) \| (?:undefined|null)$/.exec(type) ?? []
  const [, item] = /^(.+)\[\]$/.exec(type) ?? []
  const [, value] = /^Record<string, (.+)>$/.exec(type) ?? []
  if (optional) return `std::optional<${cppType(optional)}>`
  if (item) return `std::vector<${cppType(item)}>`
  if (value) return `std::map<std::string, ${cppType(value)}>`
  if (type.startsWith('Json<')) return 'common_json'
  if (/^\w+$/.test(type)) return SCALARS[type] ?? type
  throw new SetupError(`lib/protocol has the type ${type}, which has no C++ form.`)
}

/** @param {string} [doc] */
function commentLines(doc = '') {
  const lines = doc.replace(/@default .*/, '').split('\n')
  return lines
    .flatMap((line) => line.replace(/^\s*\*/, '').trim() || [])
    .map((line) => `// ${line}`)
}

/**
 * @param {string} name
 * @param {string} union
 */
function enumLines(name, union) {
  const values = [...union.matchAll(/'([\w-]+)'|null/g)].map(([, value = '']) => value)
  return [
    `enum class ${name} : uint8_t {`,
    ...values.map((value) => `  ${snakeCase(value || 'none')},`),
    '};',
    `constexpr std::array<std::string_view, ${values.length}> names_of(${name} /*any*/) {`,
    `  return {${values.map((value) => `"${value}"`).join(', ')}};`,
    '}'
  ]
}

/**
 * @param {string} name
 * @param {string} body
 */
function structLines(name, body) {
  const members = []
  const visits = []
  for (const [, doc, key = '', mark, type = ''] of body.matchAll(FIELD)) {
    if (key === 'type') {
      members.push(`static constexpr std::string_view kType = ${type.replaceAll("'", '"')};`)
      continue
    }
    const initial = /@default (.*\S)/.exec(doc ?? '')?.[1]
    const declared = `${cppType(mark ? `${type} | undefined` : type)} ${snakeCase(key)}`
    members.push(...commentLines(doc), initial ? `${declared} = ${initial};` : `${declared}{};`)
    visits.push(
      `  visit("${key}", self.${snakeCase(key)}${/null$/.test(type) ? ', nullptr' : ''});`
    )
  }
  const lines = [
    ...members,
    ...(body.includes('Json<') || name.endsWith('Command')
      ? []
      : [`bool operator==(const ${name}&) const = default;`]),
    'template <typename Self, typename Visit>',
    'static void visit_fields([[maybe_unused]] Self& self, [[maybe_unused]] Visit visit) {',
    ...visits,
    '}'
  ]
  return [`struct ${name} {`, ...lines.map((line) => `  ${line}`), '};']
}

/**
 * @param {string} file Its name in lib/protocol.
 * @param {string} source
 */
function headerOf(file, source) {
  const declarations = [...source.matchAll(DECLARATION)]
  if (declarations.length !== source.match(/^export /gm)?.length) {
    throw new SetupError(`lib/protocol/${file} exports something that has no C++ form.`)
  }
  const blocks = declarations.map(([, doc, alias, union = '', name = '', body = '']) =>
    [...commentLines(doc), ...(alias ? enumLines(alias, union) : structLines(name, body))].join(
      '\n'
    )
  )
  const standard = ['array', 'cstdint', 'map', 'optional', 'string', 'string_view', 'vector']
  const includes = [
    ...standard.map((name) => `<${name}>`),
    ...(source.includes('Json<') ? ['"json.h"'] : []),
    ...[...source.matchAll(/from '\.\/(?!values|chat)(.+)'/g)].map(
      ([, name]) => `"protocol/${name}.h"`
    )
  ]
  return `${[
    `// Generated from lib/protocol/${file} by every build. Edit that file.\n// clang-format off\n#pragma once`,
    includes.map((name) => `#include ${name}`).join('\n'),
    'namespace thinkcap {',
    ...blocks,
    '}  // namespace thinkcap'
  ].join('\n\n')}\n`
}

/** Leaves a header alone if it is up to date, so that nothing is compiled again. */
function writeProtocol() {
  fs.mkdirSync(path.join(ROOT, 'addon', 'protocol'), { recursive: true })
  for (const file of fs.readdirSync(path.join(ROOT, 'lib', 'protocol'))) {
    if (file === 'values.ts' || file === 'chat.ts') continue
    const source = fs.readFileSync(path.join(ROOT, 'lib', 'protocol', file), 'utf8')
    const header = headerOf(file, source.replaceAll('\r\n', '\n'))
    const target = path.join(ROOT, 'addon', 'protocol', file.replace(/ts$/, 'h'))
    if (!fs.existsSync(target) || fs.readFileSync(target, 'utf8') !== header) {
      fs.writeFileSync(target, header)
    }
  }
}

module.exports = { headerOf, writeProtocol }
