import { existsSync } from "node:fs"
import type { Command } from "commander"
import { InputError } from "../base/errors.ts"
import { plural } from "../base/wording.ts"
import { type ListedTool, readToolList } from "../config/tool-list.ts"
import type { JudgeFlags } from "../evaluation/judges.ts"
import { OutcomeJoin } from "../evaluation/outcome-join.ts"
import { chooseRuns } from "../evaluation/stored-runs.ts"
import { parseFieldMap } from "../formats/field-map.ts"
import { readOutcomes } from "../formats/outcomes.ts"
import { readRunEvents } from "../formats/read-runs.ts"
import type { Problem } from "../grade/evaluation.ts"
import { recordedOutcome } from "../grade/verdict.ts"
import { count, shellWord } from "../messages/figures.ts"
import { gapKey } from "../messages/gap.ts"
import { bilingual, chooseLanguage, say } from "../messages/language.ts"
import { foundIn, Secrets } from "../redaction/secrets.ts"
import { printable } from "../report/printable.ts"
import type { Store } from "../store/store.ts"
import { Examples, MOST_RUNS } from "../suggest/examples.ts"
import { maskedDraft, policyYaml } from "../suggest/policy-yaml.ts"
import { suggestPolicy } from "../suggest/suggest.ts"
import { EXIT } from "./exit.ts"
import { printNote, printProblems, printWarning, showProgress } from "./messages.ts"
import { CONFIG, once, projectOption, type ReadingOptions, storeOption, withReading } from "./options.ts"
import { type OutputOptions, printAsItIs } from "./output.ts"
import { withStore, withStoreIfAny } from "./store.ts"

const w = bilingual({
  unread: [
    (records: number) => `${plural(records, "record")} could not be read.`,
    (records) => `有 ${count(records)} 条记录无法读取。`,
  ],
  noRun: ["There is no run to learn from.", "没有可供学习的运行。"],
  needsModel: [
    "--from needs a model. Name it with --judge, or under `judge` in nofluke.yaml.",
    "--from 需要一个模型。请用 --judge 指定，或写在 nofluke.yaml 的 `judge` 下。",
  ],
  drafting: [
    (done: number, clauses: number) => `Drafted ${done} of ${plural(clauses, "clause")}`,
    (done, clauses) => `已起草 ${done}/${clauses} 个条款`,
  ],
  needsFrom: [
    "A model is used only to draft from a written procedure. Name that with --from.",
    "只有根据书面规程起草时才会用到模型。请用 --from 指定规程文件。",
  ],
  moreGaps: ["The runs lack more than that. --all lists it.", "这些运行还有其他记录缺失。加上 --all 可全部列出。"],
  noCalls: [
    "The runs record no tool call, so there is nothing to draft. Name the tools with --tools, or write rules about replies.",
    "这些运行没有记录任何工具调用，无从起草。请用 --tools 提供工具列表，或自行编写针对回复的规则。",
  ],
  onlyStock: [
    (stock: string) => `${stock}, so the draft has only stock patterns.`,
    (stock) => `${stock}，因此草稿中只有通用规则。`,
  ],
  next: [
    (words: string) => `\nRead it, and then: nofluke grade ${words} --policy FILE`,
    (words) => `\n请先通读一遍，然后运行：nofluke grade ${words} --policy FILE`,
  ],
  drafted: [
    (rules: number, runs: number, next: string) =>
      `Drafted ${plural(rules, "rule")} from ${plural(runs, "run")}.${next}`,
    (rules, runs, next) => `已根据 ${count(runs)} 次运行起草 ${count(rules)} 条规则。${next}`,
  ],
  reading: [(runs: number) => `Read ${plural(runs, "run")}`, (runs) => `已读取 ${count(runs)} 次运行`],
  nothing: [
    "Name the transcripts to learn from: nofluke suggest FILE...",
    "请指定用于学习的对话记录：nofluke suggest FILE...",
  ],
  served: [
    (most: number) => `The runs are the newest served ones, up to ${plural(most, "run")}.`,
    (most) => `所用的是生产环境中最新的运行，最多 ${count(most)} 次。`,
  ],
  stored: [
    (chosen: string[]) => `The stored runs are those of ${chosen.join(", ")}.`,
    (chosen) => `所用的已存储运行来自 ${chosen.join("、")}。`,
  ],
})

interface Options extends OutputOptions, ReadingOptions, JudgeFlags {
  tools?: string
  from?: string
}

const EVALUATION_ID = /^ev-[0-9a-f]+$/
const GAPS_SHOWN = 3
const GOOD = { pass: true, fail: false, unknown: undefined }

export function declare(command: Command): void {
  withReading(command)
    .argument("[files...]", "transcripts, or ids of evaluations (default: the served runs, or the newest evaluation)")
    .option("--tools <file>", "an MCP server's answer to tools/list, or the tools of a model request", once)
    .option("--from <file>", "draft from a written procedure, with a model, and try the rules on the runs", once)
    .option("--judge <model>", "the model for --from, such as openai/gpt-4.1 (default: the config's judge)", once)
    .option("--judge-url <url>", "its endpoint, such as http://localhost:11434/v1", once)
    .option("--no-cache", "ask the model again, whatever it answered before")
    .option(...CONFIG)
    .option("--all", "name every exception to a rule")
    .option("--json", "print the draft with its figures as JSON")
    .addOption(storeOption("where evaluations and served runs are kept"))
    .addOption(projectOption())
    .action(async (named: string[], options: Options) => {
      // The JSON holds the draft's notes and comments, which are the command's own too.
      if (options.json) await chooseLanguage("en")
      await (options.from === undefined ? fromRuns(named, options) : fromProcedure(options.from, named, options))
    })
}

interface Material {
  listed?: ListedTool[]
  examples: Examples
  files: string[]
  problems: Problem[]
  notes: string[]
  secrets: Secrets
}

async function readMaterial(named: string[], options: Options): Promise<Material> {
  const listed = options.tools === undefined ? undefined : await readToolList(options.tools)
  const ids = named.filter((name) => EVALUATION_ID.test(name) && !existsSync(name))
  const files = named.filter((name) => !ids.includes(name))
  const examples = new Examples()
  const problems = files.length > 0 ? await addFiles(examples, files, options) : []
  // A model is told only of runs that the user named.
  const takesStored = ids.length > 0 || (named.length === 0 && !listed && options.from === undefined)
  const notes = takesStored ? await addStored(examples, ids, options) : []
  printProblems(problems, options.all)
  if (problems.length > 0) notes.push(w.unread(problems.length))
  if (examples.all.length === 0 && named.length > 0) throw new InputError(w.noRun)
  const secrets = new Secrets(...examples.all.map(({ run }) => foundIn(run)))
  return { listed, examples, files, problems, notes: [...examples.notes(), ...notes], secrets }
}

async function fromProcedure(file: string, named: string[], options: Options): Promise<void> {
  const { namedJudge } = await import("../evaluation/judges.ts")
  const { isUtf8File, readProcedure } = await import("../suggest/prose/read-procedure.ts")
  const { Drafter } = await import("../suggest/prose/drafter.ts")
  const { draftProcedure } = await import("../suggest/prose/draft-procedure.ts")
  const { procedureYaml, summaryLines } = await import("../suggest/prose/write-draft.ts")

  const procedure = await readProcedure(file, options.encoding)
  const model = await namedJudge(options)
  if (!model) throw new InputError(w.needsModel)
  // The procedure may be the only reason for --encoding.
  const others = procedure.tookEncoding ? [...named, options.outcomes ?? []].flat() : undefined
  const areUtf8 = others && (await Promise.all(others.map(isUtf8File))).every(Boolean)
  const reading = areUtf8 ? { ...options, encoding: undefined } : options
  const { listed, examples, problems, notes, secrets } = await readMaterial(named, reading)
  const draft = await withStore({ ...options, create: true }, async ({ judgeMemory }) =>
    draftProcedure(procedure, {
      drafter: await Drafter.open(model, judgeMemory, options.cache ?? true),
      examples: examples.all,
      listed,
      secrets,
      onProgress: (done) => showProgress(() => w.drafting(done, procedure.clauses.length)),
    }),
  )
  draft.notes.unshift(...notes)
  const policy = procedureYaml(draft, options.all)
  const { definition, alsoExpected, ...figures } = draft
  await printAsItIs([options.json ? `${printable(JSON.stringify({ ...figures, policy }))}\n` : policy])
  summaryLines(draft).forEach(printNote)
  if (problems.length > 0) process.exitCode = EXIT.badInput
  else if (draft.uncovered.some(({ cause }) => cause === "outage")) process.exitCode = EXIT.undecided
  else if (draft.rules.length === 0) process.exitCode = EXIT.failed
}

async function fromRuns(named: string[], options: Options): Promise<void> {
  if ((options.judge ?? options.judgeUrl ?? options.config) !== undefined || options.cache === false)
    throw new InputError(w.needsFrom)
  const { listed, examples, files, problems, notes, secrets } = await readMaterial(named, options)
  const draft = maskedDraft(suggestPolicy(examples.all, listed), secrets)
  const gaps = new Map(examples.all.flatMap(({ run }) => run.gaps ?? []).map((gap) => [gapKey(gap), gap]))
  for (const gap of [...gaps.values()].slice(0, options.all ? undefined : GAPS_SHOWN))
    printWarning(secrets.text(say(gap)))
  if (gaps.size > GAPS_SHOWN && !options.all) printWarning(w.moreGaps)
  if (draft.tools.length === 0) throw new InputError(w.noCalls)
  draft.notes.unshift(...notes)
  const policy = policyYaml(draft, options.all)
  const { runs, stock, tools, rules } = draft
  const whole = { runs, stock, notes: draft.notes, tools, rules: rules.map(({ checks, ...rule }) => rule), policy }
  await printAsItIs([options.json ? `${printable(JSON.stringify(whole))}\n` : policy])
  if (stock) printWarning(w.onlyStock(stock))
  const next = files.length > 0 ? w.next(files.map(shellWord).join(" ")) : ""
  printNote(w.drafted(rules.length, runs, next))
  if (problems.length > 0) process.exitCode = EXIT.badInput
}

async function addFiles(examples: Examples, files: string[], options: Options): Promise<Problem[]> {
  const { format, encoding, passAt = 1 } = options
  const map = options.map && parseFieldMap(options.map)
  const outcomes = options.outcomes === undefined ? undefined : await readOutcomes(options.outcomes, { encoding, map })
  outcomes?.warnings.forEach(printWarning)
  const join = new OutcomeJoin({ scores: outcomes?.scores })
  const problems = [...(outcomes?.problems ?? [])]
  let runs = 0
  for await (const event of readRunEvents(files, { format, map, encoding })) {
    if ("problem" in event) problems.push(event.problem)
    else if ("warning" in event) printWarning(event.warning)
    else {
      join.apply(event.run)
      examples.add({ run: event.run, good: GOOD[recordedOutcome(event.run, passAt).status] })
      runs++
      showProgress(() => w.reading(runs))
    }
  }
  join.warnings().forEach(printWarning)
  return problems
}

async function newestWithSteps(store: Store): Promise<string[]> {
  const newest = (await store.listHeadings()).find(({ keptFrom }) => keptFrom === undefined)
  return newest ? [newest.id] : []
}

/** Without ids, the newest served runs or, where there are none, the newest evaluation. Gives a note of which. */
async function addStored(examples: Examples, ids: string[], options: Options): Promise<string[]> {
  const nothing = new InputError(w.nothing)
  return (ids.length === 0 ? withStoreIfAny : withStore)(options, async (store: Store | undefined) => {
    if (!store) throw nothing
    const isServed = ids.length === 0 && (await store.listRuns({}, 1)).runs.length > 0
    const chosen = isServed || ids.length > 0 ? ids : await newestWithSteps(store)
    if (!isServed && chosen.length === 0) throw nothing
    const choice = { ids: chosen, limit: isServed ? MOST_RUNS : undefined }
    // The only note would be of the limit, which the one below gives.
    for await (const { run, result } of chooseRuns(store, choice, () => {}))
      examples.add({ run, good: GOOD[result.outcome.status] })
    return [isServed ? w.served(MOST_RUNS) : w.stored(chosen)]
  })
}
