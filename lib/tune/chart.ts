// Charts as SVG, on a white ground so that they read on any page.

export const COLOURS = ['#0b63c5', '#e08a1e', '#f0c88f', '#c4c9d0']

function escaped(text: string): string {
  return text.replace(/[<>&]/g, (character) => `&#${character.charCodeAt(0)};`)
}

export function label(x: number, y: number, text: string, anchor = 'start'): string {
  return `<text x="${x.toFixed(0)}" y="${y.toFixed(0)}" text-anchor="${anchor}">${escaped(text)}</text>`
}

export function svg(title: string, height: number, parts: string[]): string {
  return `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 760 ${height}" width="760" font-family="sans-serif" font-size="13">
<title>${escaped(title)}</title>
<rect width="760" height="${height}" fill="white"/>
<text x="16" y="24" font-weight="bold">${escaped(title)}</text>
${parts.join('\n')}
</svg>
`
}

/** `y` is a share, which lies between `low` and `high`. */
interface Point {
  name: string
  x: number
  y: number
  low: number
  high: number
}

/** Points with a range, on axes from 0. */
export function rangeChart(title: string, points: Point[]): string {
  const widest = 1.1 * Math.max(1, ...points.map(({ x }) => x))
  const highest = Math.min(1, Math.ceil(5 * Math.max(0.01, ...points.map(({ high }) => high))) / 5)
  const across = (x: number): number => Math.round(60 + (660 * x) / widest)
  const down = (y: number): number => Math.round(350 - (300 * y) / highest)
  const parts: string[] = []
  for (const step of [0, 0.25, 0.5, 0.75, 1]) {
    const [x, y] = [step * widest, step * highest]
    parts.push(
      `<path d="M60 ${down(y)}H720" stroke="${COLOURS[3]}"/>`,
      label(52, down(y) + 4, `${(100 * y).toFixed(0)}%`, 'end'),
      label(across(x), 372, x.toFixed(0), 'middle')
    )
  }
  for (const { x, y, low, high } of points) {
    parts.push(
      `<path d="M${across(x)} ${down(low)}V${down(high)}" stroke="${COLOURS[0]}"/>`,
      `<circle cx="${across(x)}" cy="${down(y)}" r="4" fill="${COLOURS[0]}"/>`
    )
  }
  // Budgets that are never reached land on one spot, and share a label.
  const spots = new Map<string, { x: number; y: number; names: string[] }>()
  for (const { name, x, y } of points) {
    const key = `${Math.round(across(x) / 40)} ${Math.round(down(y) / 14)}`
    if (!spots.has(key)) spots.set(key, { x: across(x), y: down(y), names: [] })
    spots.get(key)?.names.push(name)
  }
  for (const { x, y, names } of spots.values())
    parts.push(label(x - 7, y - 7, names.join(', '), 'end'))
  return svg(title, 390, parts)
}
