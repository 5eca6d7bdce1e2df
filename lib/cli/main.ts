#!/usr/bin/env node
// The `thinkcap` command. docs/cli.md describes it.
import { LlmError, reasonOf } from '../core/errors'
import { type Arguments, type CommandName, readArguments, UsageError } from './arguments'
import { chat } from './chat'
import { doctor } from './doctor'
import { list, rm } from './downloads'
import { info } from './info'
import { platforms } from './platforms'
import { pull } from './pull'
import { run } from './run'
import { tune } from './tune'

const COMMANDS: Record<CommandName, (args: Arguments) => Promise<void>> = {
  run,
  chat,
  serve: (args) => (require('./serve') as typeof import('./serve')).serve(args),
  pull,
  list,
  rm,
  info,
  doctor,
  platforms,
  tune
}

function exitCodeOf(error: unknown): number {
  const code = error instanceof LlmError ? error.code : undefined
  if (code === 'CANCELLED') return 130
  return error instanceof UsageError || code === 'INVALID_ARGUMENT' ? 2 : 1
}

async function main(): Promise<void> {
  process.stderr.on('error', () => {}) // The answer may still have a reader.
  process.stdout.on('error', (error: NodeJS.ErrnoException) => {
    if (error.code === 'EPIPE') process.exit(0) // A reader such as `head` has had enough.
    console.error(`thinkcap: Cannot write the answer: ${error.message}`)
    process.exit(1)
  })
  try {
    const args = readArguments(process.argv.slice(2))
    if (typeof args === 'string') console.log(args)
    else await COMMANDS[args.command](args)
  } catch (error) {
    console.error(`thinkcap: ${reasonOf(error)}`)
    process.exitCode = exitCodeOf(error)
  }
}

main()
