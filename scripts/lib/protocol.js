// Writes addon/protocol from lib/protocol, so that the two languages cannot disagree.
// A union of strings becomes an enum, and an interface a struct.
const fs = require('node:fs')
const path = require('node:path')
const { ROOT, SetupError } = require('./shell')
const { docLinesOf, statementsOf } = require('./typescript-source')

/** @import { Node, TSInterfaceDeclaration, TSType, TSUnionType } from '@babel/types' */

/** @type {Record<string, string>} */
const SCALARS = {
  TSStringKeyword: 'std::string',
  TSBooleanKeyword: 'bool',
  TSNumberKeyword: 'double',
  Json: 'common_json',
  Int: 'int32_t',
  Uint: 'uint32_t',
  Count: 'size_t',
  Float: 'float',
  Id: 'int64_t'
}

/** Files of lib/protocol that get no header. */
const TYPESCRIPT_ONLY = ['values', 'chat']

/** @param {string} name */
function snakeCase(name) {
  const words = name.replace(/([a-z])([A-Z])/g, '$1_$2').replaceAll('-', '_')
  return name === 'auto' ? 'automatic' : words.toLowerCase()
}

/**
 * @param {Node} node
 * @returns {never}
 */
function refuse(node) {
  throw new SetupError(`Line ${node.loc?.start.line} in a file of lib/protocol has no C++ form.`)
}

/** @param {Node} node */
const nameOf = (node) => (node.type === 'Identifier' ? node.name : refuse(node))

/** @param {TSType} type */
const literalOf = (type) =>
  type.type === 'TSLiteralType' && type.literal.type === 'StringLiteral'
    ? type.literal.value
    : refuse(type)

/** @param {TSType} type */
const isNull = (type) => type.type === 'TSNullKeyword'

/**
 * @param {TSType} type
 * @returns {string}
 */
function cppType(type) {
  switch (type.type) {
    case 'TSArrayType':
      return `std::vector<${cppType(type.elementType)}>`
    case 'TSUnionType': {
      const [value, ...others] = type.types.filter(
        (each) => !isNull(each) && each.type !== 'TSUndefinedKeyword'
      )
      return value && others.length === 0 ? `std::optional<${cppType(value)}>` : refuse(type)
    }
    case 'TSTypeReference': {
      const name = nameOf(type.typeName)
      const value = type.typeParameters?.params[1]
      if (name === 'Record' && value) return `std::map<std::string, ${cppType(value)}>`
      return SCALARS[name] ?? name
    }
    default:
      return SCALARS[type.type] ?? refuse(type)
  }
}

/** @param {Node} node */
function commentLines(node) {
  return docLinesOf(node)
    .flatMap((line) => line.replace(/@default .*/, '').trim() || [])
    .map((line) => `// ${line}`)
}

/**
 * @param {string} name
 * @param {TSUnionType} union
 */
function enumLines(name, union) {
  const values = union.types.map((each) => (isNull(each) ? '' : literalOf(each)))
  return [
    `enum class ${name} : uint8_t {`,
    ...values.map((value) => `  ${snakeCase(value || 'none')},`),
    '};',
    `constexpr std::array<std::string_view, ${values.length}> names_of(${name} /*any*/) {`,
    `  return {${values.map((value) => `"${value}"`).join(', ')}};`,
    '}'
  ]
}

/** @param {TSInterfaceDeclaration} declaration */
function structLines({ id: { name }, body }) {
  const members = []
  const visits = []
  for (const field of body.body) {
    if (field.type !== 'TSPropertySignature' || !field.typeAnnotation) refuse(field)
    const key = nameOf(field.key)
    const type = field.typeAnnotation.typeAnnotation
    if (key === 'type') {
      members.push(`static constexpr std::string_view kType = "${literalOf(type)}";`)
      continue
    }
    const initial = /@default (.+)/.exec(docLinesOf(field).join('\n'))?.[1]
    const declared = `${field.optional ? `std::optional<${cppType(type)}>` : cppType(type)} ${snakeCase(key)}`
    members.push(...commentLines(field), initial ? `${declared} = ${initial};` : `${declared}{};`)
    const isNullable = type.type === 'TSUnionType' && type.types.some(isNull)
    visits.push(`  visit("${key}", self.${snakeCase(key)}${isNullable ? ', nullptr' : ''});`)
  }
  const lines = [
    ...members,
    ...(members.some((line) => line.startsWith('common_json')) || name.endsWith('Command')
      ? []
      : [`bool operator==(const ${name}&) const = default;`]),
    'template <typename Self, typename Visit>',
    'static void visit_fields([[maybe_unused]] Self& self, [[maybe_unused]] Visit visit) {',
    ...visits,
    '}'
  ]
  return [`struct ${name} {`, ...lines.map((line) => `  ${line}`), '};']
}

/** @param {Node} statement */
function blockOf(statement) {
  const declared = statement.type === 'ExportNamedDeclaration' ? statement.declaration : null
  if (declared?.type === 'TSInterfaceDeclaration') return structLines(declared)
  if (
    declared?.type === 'TSTypeAliasDeclaration' &&
    declared.typeAnnotation.type === 'TSUnionType'
  ) {
    return enumLines(declared.id.name, declared.typeAnnotation)
  }
  return refuse(statement)
}

/**
 * @param {string} file Its name in lib/protocol.
 * @param {string} source
 */
function headerOf(file, source) {
  const imported = []
  const blocks = []
  for (const statement of statementsOf(source)) {
    if (statement.type === 'ImportDeclaration') imported.push(path.basename(statement.source.value))
    else blocks.push([...commentLines(statement), ...blockOf(statement)].join('\n'))
  }
  const standard = ['array', 'cstdint', 'map', 'optional', 'string', 'string_view', 'vector']
  const includes = [
    ...standard.map((name) => `<${name}>`),
    ...(source.includes('Json<') ? ['"json.h"'] : []),
    ...imported
      .filter((name) => !TYPESCRIPT_ONLY.includes(name))
      .map((name) => `"protocol/${name}.h"`)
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
    if (TYPESCRIPT_ONLY.includes(path.basename(file, '.ts'))) continue
    const source = fs.readFileSync(path.join(ROOT, 'lib', 'protocol', file), 'utf8')
    const header = headerOf(file, source)
    const target = path.join(ROOT, 'addon', 'protocol', file.replace(/ts$/, 'h'))
    if (!fs.existsSync(target) || fs.readFileSync(target, 'utf8') !== header) {
      fs.writeFileSync(target, header)
    }
  }
}

module.exports = { headerOf, writeProtocol }
