// Writing to a terminal, a pipe or a file.
const { stdout, stderr, env } = process

type Stream = NodeJS.WriteStream

/** The streams whose last line has no end yet. */
const unfinished = new Set<Stream>()

export const isScreen = (stream: Stream): boolean => stream.isTTY === true && env.TERM !== 'dumb'

export function dim(text: string): string {
  return isScreen(stderr) && !env.NO_COLOR ? `\x1b[2m${text}\x1b[22m` : text
}

export function endLine(stream: Stream): void {
  if (unfinished.delete(stream)) stream.write('\n')
}

/** Removes control characters if the stream is a terminal, as a model could write escape codes. */
export function write(stream: Stream, text: string, style = (plain: string) => plain): void {
  if (text === '') return
  // On a screen the two share lines. An answer in a pipe or a file is never broken.
  if (stream === stdout || stdout.isTTY) endLine(stream === stdout ? stderr : stdout)
  stream.write(style(stream.isTTY ? text.replace(/(?![\n\t])\p{Cc}/gu, '') : text))
  if (text.endsWith('\n')) unfinished.delete(stream)
  else unfinished.add(stream)
}

export function note(text: string): void {
  endLine(stderr)
  write(stderr, `${text}\n`, dim)
}

export function print(text: string): void {
  write(stdout, `${text}\n`)
}

export function shortened(text: string, length: number): string {
  return text.length > length ? `${text.slice(0, length)}…` : text
}
