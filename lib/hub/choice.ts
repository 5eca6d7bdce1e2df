// Which of a repository's files a name stands for.
import { LlmError, show } from '../core/errors'
import type { HubName } from '../options/hub-name'

const SHARD = /-(\d{5})-of-(\d{5})(?=\.gguf$)/i
const USUAL = ['Q4_K_M', 'Q4_0', 'Q8_0']

/** Files that go beside a model: projectors, draft heads, and the statistics of a quantization. */
const COMPANION = /mmproj|imatrix|(mtp|dflash|eagle3|dspark)-/

const baseOf = (file: string): string => file.slice(file.lastIndexOf('/') + 1)

/** The files of the models that fit a choice. Of a model in shards, there is the first. */
function candidatesFor(choice: string, files: string[]): string[] {
  if (files.includes(choice)) return [choice]
  const wanted = choice.toLowerCase()
  const named = files.filter((file) => `/${file.toLowerCase()}`.endsWith(`/${wanted}`))
  if (named.length > 0) return named

  const models = modelsAmong(files)
  const having = (before: string, after: string[]): string[] =>
    models.filter((file) => {
      const name = `/${file.replace(SHARD, '').toLowerCase()}`
      return [...before].some((mark) => after.some((end) => name.includes(mark + wanted + end)))
    })
  // A type is usually the last word of the name, but not in `m-Q4_K_M-imat.gguf`.
  const last = having('/-._', ['.gguf'])
  return plainest(last.length > 0 ? last : having('/-._', ['-', '.']), wanted)
}

/** Prefers `m-Q4_K_M` to variants of it such as `m-UD-Q4_K_M`. Otherwise returns all the files. */
function plainest(files: string[], type: string): string[] {
  const stemOf = (file: string): string => {
    const name = baseOf(file).toLowerCase()
    return name.slice(0, name.lastIndexOf(type))
  }
  const bases = files.filter((file) =>
    files.every((other) => stemOf(other).startsWith(stemOf(file)))
  )
  return bases.length === 1 ? bases : files
}

/**
 * Whether the name leaves no doubt that it means this file. A quantization does not, if the file's
 * name has a word that the repository's lacks: `m-UD-Q4_K_M` is another model than `m-Q4_K_M`.
 */
export function namesExactly({ repo, choice }: HubName, file: string): boolean {
  if (choice === '' || /\.gguf$/i.test(choice)) return true
  const wordsOf = (text: string): string[] => text.toLowerCase().split(/[-._/]/)
  const known = wordsOf(`${repo}/${choice}/model.gguf`)
  const [, ...words] = wordsOf(baseOf(file).replace(SHARD, ''))
  return words.every((word) => known.includes(word))
}

/** The GGUF files, with only the first of a set of shards. */
export function firstShards(files: string[]): string[] {
  return files.filter((file) => /\.gguf$/i.test(file) && +(SHARD.exec(file)?.[1] ?? 1) === 1)
}

export function modelsAmong(files: string[]): string[] {
  const models = firstShards(files).filter(
    (file) => !COMPANION.test(baseOf(file)) && !/mmproj/i.test(file)
  )
  // Some repositories have a model both whole and in shards.
  const names = new Set(models.map(baseOf))
  return models.filter((file) => !SHARD.test(file) || !names.has(baseOf(file).replace(SHARD, '')))
}

/** `m-MTP-BF16.gguf` is a draft head if there is another model, and else a model that has one. */
function withoutHeads(models: string[]): string[] {
  const others = models.filter((file) => !baseOf(file).includes('-MTP-'))
  return others.length > 0 ? others : models
}

/** As the file's name gives it, such as `Q4_K_M`. Empty if it gives none. */
export function quantizationIn(file: string): string {
  const types = baseOf(file).match(
    /(?<=^|[-._])([IT]?Q\d(_[0-9A-Z]{1,3})*|B?F16|F32|MXFP4(_MOE)?)(?=[-.])/gi
  )
  return types?.at(-1)?.toUpperCase() ?? ''
}

export function shardsOf(file: string): string[] {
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
  const found = choices.find((each) => each.length > 0) ?? (choice ? [] : withoutHeads(models))
  const fail = (problem: string, offered: string[]): LlmError => {
    const advice =
      offered.length > 0
        ? `Name one of: ${offered.slice(0, 40).join(', ')}.`
        : 'Choose a repository that has GGUF files.'
    return new LlmError('MODEL_LOAD_FAILED', `${repo} has ${problem}. ${advice}`, {
      reason: 'not-found'
    })
  }
  const [file] = found
  const which = choice ? ` for ${show(choice)}` : ''
  if (models.length === 0 && !file && files.some((each) => each.endsWith('.safetensors'))) {
    const message = `${repo} has the model as safetensors, not as GGUF. Look for a repository named like ${repo.split('/')[1]}-GGUF, or under "Quantizations" on the model's page.`
    return new LlmError('MODEL_LOAD_FAILED', message, { reason: 'unsupported' })
  }
  if (file === undefined) return fail(`no model${which}`, models)
  if (found.length > 1) return fail(`several models${which}`, found)
  const shards = shardsOf(file)
  const present = new Set(files)
  const missing = shards.find((shard) => !present.has(shard))
  if (missing === undefined) return shards
  return new LlmError('MODEL_LOAD_FAILED', `${repo} lacks the shard ${missing}.`, {
    reason: 'not-found'
  })
}
