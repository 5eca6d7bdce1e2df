// Meters, on the last row of the screen.
import type { DownloadProgress } from '../options/hub'
import { isScreen, note } from './terminal'

const { stderr } = process

export function bar(fraction: number): string {
  const full = Math.round(12 * Math.min(1, fraction))
  return `[${'#'.repeat(full)}${'.'.repeat(12 - full)}]`
}

let reservedRow = 0

const ENDINGS = ['exit', 'SIGINT', 'SIGTERM', 'SIGHUP']

/** Restores the terminal. A signal that nothing else handles then still ends the process. */
function leave(event: NodeJS.Signals | number): void {
  clearStatus()
  if (typeof event === 'string' && !process.listenerCount(event)) process.kill(process.pid, event)
}

/** Keeps a line at the foot of the screen, which the text above scrolls past. */
export function showStatus(text: string): void {
  const { rows, columns } = stderr
  if (!isScreen(stderr) || !(rows > 2)) return
  if (reservedRow === 0) for (const event of ENDINGS) process.once(event, leave)
  if (reservedRow !== rows) {
    // Down and up again makes room, if the cursor was on the last row.
    stderr.write(`\x1bD\x1bM\x1b7\x1b[1;${rows - 1}r\x1b8`)
    reservedRow = rows
  }
  stderr.write(`\x1b7\x1b[${rows};1H\x1b[2K${text.slice(0, columns - 1)}\x1b8`)
}

export function clearStatus(): void {
  if (reservedRow === 0) return
  stderr.write(`\x1b7\x1b[r\x1b[${reservedRow};1H\x1b[2K\x1b8`)
  reservedRow = 0
  for (const event of ENDINGS) process.off(event, leave)
}

/** A bar on a screen; in a log, a line for each tenth. */
export function downloadMeter(): (progress: DownloadProgress) => void {
  const stride = isScreen(process.stderr) ? 1 : 10
  let shown = -1
  return ({ file, done, total }) => {
    const percent = Math.floor((100 * done) / (total || 1) / stride) * stride
    if (percent === shown) return
    shown = percent
    const text = `${percent}% of ${Math.ceil(total / 1e6)} MB: ${file}`
    if (stride === 1) showStatus(`${bar(percent / 100)} ${text}`)
    else note(`Downloaded ${text}`)
  }
}

/**
 * Breaks a stream of text into lines that stop short of the last column. Some terminals would lose
 * a character there each time the cursor comes back from the meter.
 */
export function lineBreaker(): (text: string) => string {
  let column = 0
  const place = (character: string): string => {
    const width = character === '\t' ? 8 : character >= '\u1100' ? 2 : 1 // At most.
    const endsWord = character === ' ' && column > stderr.columns - 14
    if (character === '\n' || endsWord) {
      column = 0
      return '\n'
    }
    const fits = column + width < stderr.columns
    column = (fits ? column : 0) + width
    return fits ? character : `\n${character}`
  }
  return (text) =>
    isScreen(stderr) && stderr.columns > 20 ? Array.from(text, place).join('') : text
}
