import * as fs from 'node:fs'
import { invalid, LlmError } from '../core/errors'
import { pull } from '../hub'
import { isHubName } from '../options/hub-name'
import { integer } from '../options/kinds'
import { readModelOptions } from '../options/model'
import { type Experiment, paramsOf, type Reply, runExperiment } from '../tune/experiment'
import { openJournal } from '../tune/journal'
import { readQuestions } from '../tune/questions'
import { drawReport, nameOf, summarize, writeReport } from '../tune/report'
import { type Arguments, DEFAULT_BUDGETS, UsageError, version } from './arguments'
import { interruptible } from './interrupt'
import { modelOf, sessionOf, whileLoaded } from './model'
import { note, print } from './terminal'

const PROMPT_ROOM = 2048

function countOf(text: string | undefined, flag: string): number | undefined {
  const kind = integer(1)
  const count = kind.parse(text, flag)
  if (text === undefined || count !== undefined) return count
  throw invalid(kind.expects, flag, text)
}

function budgetsOf(list = DEFAULT_BUDGETS): string[] {
  const names = list.toLowerCase().match(/[^\s,]+/g)
  if (names === null) throw new UsageError('Expected at least one budget in --budgets.')
  const budgets = [...new Set(names.map((name) => (name === 'off' ? '0' : name)))]
  for (const budget of budgets) paramsOf(budget)
  return budgets
}

function progressMeter(count: number, budgets: string[]): Experiment['onQuestion'] {
  let done = 0
  return (outcomes) => {
    const marks = outcomes.map(
      ({ right }, index) => `${nameOf(String(budgets[index]))} ${right ? 'right' : 'wrong'}`
    )
    note(`${++done} of ${count}: ${marks.join(', ')}`)
  }
}

/** Differs once any file that shapes the replies has been replaced or updated. */
async function versionsOfFiles(model: string, config: object): Promise<unknown[]> {
  const { lora = [], chat_template = '' } = readModelOptions({ files: { model }, config }).loading
  const versions = []
  for (const name of [model, chat_template, ...lora.map(({ path }) => path)]) {
    const files = isHubName(name) ? await pull(name) : [name].filter(fs.existsSync)
    versions.push(files.map((file) => [fs.realpathSync(file), fs.statSync(file).mtimeMs]))
  }
  return versions
}

export async function tune({ words: [file], flags }: Arguments): Promise<void> {
  if (file === undefined) throw new UsageError('Expected a file of questions.')
  const budgets = budgetsOf(flags.budgets)
  const questions = readQuestions(file).slice(0, countOf(flags.limit, '--limit'))
  const predict = countOf(flags.predict, '--predict') ?? 4096
  const parallel = countOf(flags.parallel, '--parallel') ?? 1
  const defaults = { seed: 1, predict, parallel, ctx_size: parallel * (predict + PROMPT_ROOM) }
  const { model, config } = sessionOf(flags, defaults)
  const tell = flags.quiet ? () => {} : note

  await whileLoaded(model, flags, async () => {
    if (!model.info?.reasoning) {
      const message =
        "No reasoning tags were found for this model. Name them with --set 'reasoning_tags=<think>,</think>', or see --template."
      throw new LlmError('UNSUPPORTED', message)
    }
    const identity = [version(), await versionsOfFiles(modelOf(flags), config), config]
    const journal = openJournal<Reply>(identity, flags.fresh ?? false)
    tell(`Replies are kept in ${journal.file}, and the same command goes on from there.`)

    const onQuestion = flags.quiet ? () => {} : progressMeter(questions.length, budgets)
    const report = summarize(
      await interruptible((signal) =>
        runExperiment({ model, questions, budgets, journal, signal, onQuestion })
      )
    )
    const chart = flags.chart ?? journal.file.replace(/jsonl$/, 'svg')
    print(flags.json ? JSON.stringify({ ...report, chart }) : writeReport(report))
    fs.writeFileSync(chart, drawReport(report))
    tell(`The chart is in ${chart}`)
  })
}
