// TypeDoc's settings for docs/reference. Paths are relative to this file.
import fs from 'node:fs'
import { load } from './theme.mjs'

const { exports } = JSON.parse(fs.readFileSync(new URL('../../package.json', import.meta.url)))
// The main entry point has no `types` of its own here. It is lib/api.ts.
const subpaths = Object.values(exports).flatMap(({ types }) => types ?? [])

export default {
  // An entry point's `@module` comment gives its page a name.
  entryPoints: [
    '../../lib/api.ts',
    ...subpaths.map((types) => types.replace('./dist', '../..').replace('.d.ts', '.ts'))
  ],
  tsconfig: '../../tsconfig.json',
  skipErrorChecking: true, // The build has checked the types, with a newer compiler.
  plugin: ['typedoc-plugin-markdown', load],
  theme: 'thinkcap',
  router: 'thinkcap',
  name: 'API reference',
  readme: 'none',
  logLevel: 'Warn',

  excludeInternal: true,
  excludeProtected: true,
  excludeExternals: true,
  disableSources: true,

  treatWarningsAsErrors: true,
  // test/scripts/docs.test.js checks the links to other pages.
  validation: { notDocumented: true, invalidPath: false },
  // Any other type that a public signature names must be exported, or be marked `@inline`.
  intentionallyNotExported: [
    ...['InputOf', 'CONFIG', 'GENERATION', 'FINETUNE', 'ReasoningLevel', 'ContentParts'],
    ...['CheckedPrompt', 'ActPrompt', 'RunOptionsWith', 'ActOptionsWith'],
    ...['OutputOf', 'WrittenOf', 'ArgumentsOf']
  ],
  // theme.mjs checks the properties.
  requiredToBeDocumented: [
    'Module',
    'Class',
    'Interface',
    'TypeAlias',
    'Function',
    'Variable',
    'Constructor',
    'Method'
  ],

  sortEntryPoints: false,
  sort: ['kind', 'instance-first', 'required-first', 'alphabetical'],
  kindSortOrder: ['Class', 'Function', 'Variable', 'Interface', 'TypeAlias'],
  groupOrder: [
    'Functions',
    'Classes',
    'Constructors',
    'Properties',
    'Methods',
    'Interfaces',
    'Type Aliases',
    '*'
  ],
  categoryOrder: ['Models', 'Prompts and runs', 'Responses', 'Tools', 'Errors and limits', '*'],
  locales: { en: { kind_plural_reference: 'Re-exported from thinkcap' } },

  outputFileStrategy: 'modules',
  entryFileName: 'README',
  hidePageHeader: true,
  hideBreadcrumbs: true,
  pageTitleTemplates: { module: ({ name }) => (name === 'thinkcap' ? name : `thinkcap/${name}`) },
  useHTMLAnchors: true,
  expandObjects: true,
  expandParameters: true,
  parametersFormat: 'none',
  indexFormat: 'table',
  propertiesFormat: 'table',
  typeAliasPropertiesFormat: 'table',
  classPropertiesFormat: 'table',
  interfacePropertiesFormat: 'table',
  typeDeclarationFormat: 'table',
  tableColumnSettings: {
    hideDefaults: true,
    hideInherited: true,
    hideModifiers: true,
    hideOverrides: true
  }
}
