// Which of a repository's files a name stands for.
import { LlmError, show } from '../core/errors'
import type { HubName } from '../options/hub-name'

const SHARD = /-(\d{5})-of-(\d{5})(?=\.gguf$)/i
const USUAL = ['Q4_K_M', 'Q4_0', 'Q8_0']

/** The files of the models that fit a choice. Of a model in shards, there is the first. */
function candidatesFor(choice: string, files: string[]): string[] {
  if (files.includes(choice)) return [choice]
  const wanted = choice.toLowerCase()
  const endsAs = (name: string, end: string): boolean => `/${name.toLowerCase()}`.endsWith(end)
  const named = files.filter((file) => endsAs(file, `/${wanted}`))
  if (named.length > 0) return named
  return modelsAmong(files).filter((file) =>
    [...'/-._'].some((mark) => endsAs(file.replace(SHARD, ''), `${mark}${wanted}.gguf`))
  )
}

function modelsAmong(files: string[]): string[] {
  return files.filter(
    (file) => /\.gguf$/i.test(file) && !/mmproj/i.test(file) && +(SHARD.exec(file)?.[1] ?? 1) === 1
  )
}

function shardsOf(file: string): string[] {
  const count = SHARD.exec(file)?.[2]
  if (count === undefined) return [file]
  return Array.from({ length: Number(count) }, (_, index) =>
    file.replace(SHARD, `-${String(index + 1).padStart(5, '0')}-of-${count}`)
  )
}

/** Which of a repository's files the name stands for, or the error that says why none. */
export function chooseFiles({ repo, choice }: HubName, files: string[]): string[] | LlmError {
  const models = modelsAmong(files)
  const choices = (choice ? [choice] : USUAL).map((each) => candidatesFor(each, files))
  const found = choices.find((each) => each.length > 0) ?? (choice ? [] : models)
  const fail = (problem: string, offered: string[]): LlmError => {
    const advice =
      offered.length > 0
        ? `Name one of: ${offered.slice(0, 40).join(', ')}.`
        : 'Choose a repository that has GGUF files.'
    return new LlmError('MODEL_LOAD_FAILED', `${repo} has ${problem}. ${advice}`)
  }
  const [file] = found
  const which = choice ? ` for ${show(choice)}` : ''
  if (file === undefined) return fail(`no model${which}`, models)
  if (found.length > 1) return fail(`several models${which}`, found)
  const shards = shardsOf(file)
  const present = new Set(files)
  const missing = shards.find((shard) => !present.has(shard))
  if (missing === undefined) return shards
  return new LlmError('MODEL_LOAD_FAILED', `${repo} lacks the shard ${missing}.`)
}
