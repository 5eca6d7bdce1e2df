// Holds the folders of lib/ and addon/ to the tables in docs/architecture.md, and the tables to them.
const fs = require('node:fs')
const path = require('node:path')
const { ROOT, SetupError } = require('./shell')

/**
 * For each part of the source, the files that a file's text uses. Types are gone at run time.
 * @type {Record<string, (text: string, folder: string) => string[]>}
 */
const USES = {
  lib: (text, folder) =>
    [...text.matchAll(/(?:^(?:import|export) (?!type )[^']*from |require\()'(\.[^']+)'/gm)].map(
      ([, name = '']) => path.posix.join(folder, name)
    ),
  addon: (text) => [...text.matchAll(/^#include "(.+)"/gm)].map(([, name]) => `addon/${name}`)
}

/** @param {string} folder */
const entriesOf = (folder) => fs.readdirSync(path.join(ROOT, folder), { withFileTypes: true })

/**
 * @param {string} part
 * @param {string} folder
 * @param {string[]} folders
 */
function foldersUsedBy(part, folder, folders) {
  // A listed folder's own folders belong to it.
  const recursive = folder !== part
  const used = fs
    .readdirSync(path.join(ROOT, folder), { withFileTypes: true, recursive })
    .filter((entry) => entry.isFile())
    .map(({ parentPath, name }) => fs.readFileSync(path.join(parentPath, name), 'utf8'))
    .flatMap((text) => USES[part]?.(text, folder) ?? [])
    .map(
      (name) => folders.find((each) => each !== part && `${name}/`.startsWith(`${each}/`)) ?? part
    )
  return folders.filter((other) => other !== folder && used.includes(other))
}

/**
 * @param {string} part
 * @param {string} page
 */
function faultsIn(part, page) {
  const rows = [...page.matchAll(new RegExp(`^\\| \`(${part}[/\\w-]*)\` \\|.*\\|(.*)\\|$`, 'gm'))]
  const order = rows.map(([, folder]) => String(folder))
  const folders = new Set(
    entriesOf(part).map((each) => (each.isFile() ? part : `${part}/${each.name}`))
  )
  const expected = [...folders].sort().join(', ')
  if (order.toSorted().join(', ') !== expected) return [`it should list ${expected}`]

  return rows.flatMap(([, folder = '', listed = ''], index) => {
    const used = foldersUsedBy(part, folder, order)
    const upward = used.filter((other) => order.indexOf(other) < index)
    if (upward.length > 0) return `${folder} uses ${upward.join(', ')}, from above it`
    const names = used.map((other) => path.posix.basename(other)).join(', ')
    return names === listed.trim() ? [] : `${folder} uses: ${names}`
  })
}

/** @param {string} [page] */
function checkLayers(page = fs.readFileSync(path.join(ROOT, 'docs', 'architecture.md'), 'utf8')) {
  const faults = Object.keys(USES).flatMap((part) => faultsIn(part, page))
  if (faults.length === 0) return
  throw new SetupError(`docs/architecture.md differs from the source: ${faults.join('; ')}.`)
}

module.exports = { checkLayers }
