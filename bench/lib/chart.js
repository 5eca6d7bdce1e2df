// A bar chart as SVG.

/**
 * @param {string} title
 * @param {string[]} series
 * @param {[string, number[]][]} groups A name, and a value for each series.
 */
function barChart(title, series, groups) {
  const { COLOURS, label, svg } = require('../../dist/lib/tune/chart') // After the build.
  const scale = 470 / Math.max(...groups.flatMap(([, values]) => values))
  /** @type {(x: number, y: number, width: number, index: number) => string} */
  const bar = (x, y, width, index) =>
    `<rect x="${x}" y="${y}" width="${width.toFixed(0)}" height="14" fill="${COLOURS[index]}"/>`
  const parts = []
  let x = 16
  for (const [index, name] of series.entries()) {
    parts.push(bar(x, 38, 14, index), label(x + 20, 50, name))
    x += 44 + 7 * name.length
  }
  let y = 72
  for (const [name, values] of groups) {
    parts.push(label(220, y + 8 * values.length + 4, name, 'end'))
    for (const [index, value] of values.entries()) {
      parts.push(
        bar(230, y, value * scale, index),
        label(236 + value * scale, y + 12, value.toFixed(0))
      )
      y += 16
    }
    y += 16
  }
  return svg(title, y, parts)
}

module.exports = { barChart }
