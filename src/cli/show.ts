import { resolve } from "node:path"
import type { Command } from "commander"
import { InputError } from "../base/errors.ts"
import { historyOf } from "../evaluation/history.ts"
import { evaluationWithMode, modeOf } from "../evaluation/named-mode.ts"
import { corrected, reportOf } from "../evaluation/recorder.ts"
import type { Evaluation, Mode } from "../grade/evaluation.ts"
import { bilingual } from "../messages/language.ts"
import { servedStops } from "../monitor/measures/guard.ts"
import { servedModes } from "../monitor/measures/modes.ts"
import { Secrets } from "../redaction/secrets.ts"
import { MODES_SHOWN, modeWords } from "../report/content/modes.ts"
import { sentences } from "../report/content/punctuation.ts"
import { historyLines } from "../report/history.ts"
import { modeDocument } from "../report/json.ts"
import { maskedReports, maskedRun, storedRun } from "../report/masked.ts"
import type { MaskedReport } from "../report/report.ts"
import { runDocument } from "../report/run-document.ts"
import { runTree } from "../report/run-tree.ts"
import { servedModeLines, servedRunLine, servedStopLines } from "../report/served-runs.ts"
import { modeReport } from "../report/terminal/modes.ts"
import type { RunResult } from "../run/grade.ts"
import { actsIn } from "../run/guard-acts.ts"
import { placeName } from "../store/location.ts"
import type { RunPage } from "../store/runs/graded-run.ts"
import type { Store } from "../store/store.ts"
import { printProblems, printWarning } from "./messages.ts"
import { once, withReports } from "./options.ts"
import {
  checkOutputs,
  fileReports,
  type OutputOptions,
  print,
  printAsItIs,
  printJson,
  terminalOptions,
  writeReports,
} from "./output.ts"
import { withStore } from "./store.ts"

const w = bilingual({
  noEvaluation: [
    "The store holds no evaluation. `nofluke grade FILE` makes one.",
    "存储中还没有评测。运行 `nofluke grade 文件` 可以生成一次。",
  ],
  modeNeedsEvaluation: [
    (id: string) => `--mode needs an evaluation, and none has the id "${id}". \`nofluke show\` lists them.`,
    (id) => `--mode 需要指定一次评测，但没有 ID 为“${id}”的评测。\`nofluke show\` 可以列出所有评测。`,
  ],
  needsEvaluation: [
    (flag: string) => `--${flag} needs the id of an evaluation.`,
    (flag) => `--${flag} 需要一次评测的 ID。`,
  ],
  evaluation: [(id: string) => `the evaluation ${id}`, (id) => `评测 ${id}`],
  noSuchId: [
    (place: string, id?: string) =>
      `Nothing in ${place} has the id "${id}". \`nofluke show\` lists the evaluations and served runs.`,
    (place, id) => `${place} 中找不到 ID“${id}”。\`nofluke show\` 可以列出评测和生产环境的运行。`,
  ],
  elsewhere: ["If it is of another project, name that with --project.", "如果它属于别的项目，请用 --project 指定。"],
  notForMode: [
    (flag: string) => `--${flag} is for a whole evaluation. Give it without a mode.`,
    (flag) => `--${flag} 针对的是整次评测，请不要同时指定失败模式。`,
  ],
  noSuchMode: [
    (id: string) =>
      `The store holds no evaluation, and no served run has a failure mode with the id "${id}". \`nofluke show\` lists their modes.`,
    (id) => `存储中没有评测，生产环境的运行中也没有 ID 为“${id}”的失败模式。\`nofluke show\` 可以列出它们的失败模式。`,
  ],
  unfinished: [
    (id: string) => `The evaluation ${id} is still running, or was interrupted.`,
    (id) => `评测 ${id} 仍在运行，或已被中断。`,
  ],
  served: ["Served runs:\n", "生产环境的运行：\n"],
  servedOfMode: ["Served runs of this mode:\n", "生产环境中属于此失败模式的运行：\n"],
  inAllServed: [
    (title: string) => `\n${title}, in all served runs:\n`,
    (title) => `\n${title}（生产环境的全部运行）：\n`,
  ],
  guard: ["The guard", "护栏"],
  olderRuns: ["There are older served runs.", "生产环境还有更早的运行。"],
  apiLists: ["GET /api/runs lists them.", "可用 GET /api/runs 列出。"],
  allListsSome: ["--all lists up to 1,000.", "用 --all 最多可列出 1,000 次。"],
  olderEvaluations: ["There are older evaluations. --all lists them.", "还有更早的评测，用 --all 可全部列出。"],
})

interface Options extends OutputOptions {
  evaluation?: string
  mode?: string
}

const EVALUATIONS_LISTED = 20
const RUNS_LISTED = { usually: 20, all: 1000 }

export function declare(command: Command): void {
  command
    .argument(
      "[id]",
      "an evaluation, a run, a failure mode, or a suite's name or file for its history; without it, list the newest evaluations and served runs",
    )
    .option("--evaluation <id>", "the evaluation to take the run from (default: the newest that has it)")
    .option("--mode <id>", "only this failure mode of the evaluation, by its id or its rank in the report", once)
  withReports(command).action(show)
}

async function show(id: string | undefined, options: Options): Promise<void> {
  checkOutputs(options, [])
  await withStore(options, async (store) => {
    const wanted = id ?? options.evaluation
    const evaluation = wanted === undefined ? undefined : await store.getEvaluation(wanted)
    if (options.mode !== undefined) {
      if (!evaluation && wanted !== undefined) throw new InputError(w.modeNeedsEvaluation(wanted))
      return await showMode(store, evaluation, options.mode, options)
    }
    if (evaluation) return await showEvaluation(store, evaluation, options)
    const [report] = fileReports(options)
    if (wanted === undefined && !report) return void (await list(store, options))
    const run = id === undefined ? undefined : await storedRun(store, id, options.evaluation)
    if (report && (run || wanted === undefined)) throw new InputError(w.needsEvaluation(report[0]))
    if (run) {
      const shown = await maskedRun(store, run)
      return options.json ? printJson(runDocument(shown)) : printAsItIs([runTree(shown, terminalOptions(options))])
    }
    if (id !== undefined && options.evaluation === undefined && !report && (await list(store, options, id))) return
    const owner = id === undefined ? undefined : await evaluationWithMode(store, id, options.evaluation)
    if (id !== undefined && owner) return await showMode(store, owner, id, options)
    if (id !== undefined && !options.evaluation && !report && (await listServedOfMode(store, id, options))) return
    const place = id !== undefined && options.evaluation ? w.evaluation(options.evaluation) : placeName(options.store)
    const hasProjects = options.project !== undefined || (await store.projects.list()).length > 1
    throw new InputError(sentences(w.noSuchId(place, wanted), hasProjects && w.elsewhere))
  })
}

async function showEvaluation(store: Store, evaluation: Evaluation, options: Options): Promise<void> {
  const masked = await reportsOf(store, evaluation)
  for (const { problems, warningDetails } of masked.map((one) => one.evaluation.conclusion)) {
    printProblems(problems.listed, true)
    warningDetails.forEach(printWarning)
  }
  await writeReports(masked, options)
}

/** Without `named`, the mode is of the newest evaluation that has it, and a rank is of the newest of all. */
async function showMode(store: Store, named: Evaluation | undefined, wanted: string, options: Options): Promise<void> {
  const [file] = fileReports(options)
  if (file) throw new InputError(w.notForMode(file[0]))
  const owner = named ?? (await evaluationWithMode(store, wanted))
  if (!owner && (await listServedOfMode(store, wanted, options))) return
  const evaluation = owner ?? (await store.listEvaluations(1))[0]
  if (!evaluation) throw new InputError(w.noSuchMode(wanted))
  const { mode: stored, rank } = await modeOf(store, evaluation, wanted)
  for (const { evaluation: shown, unmasked } of await reportsOf(store, evaluation)) {
    const mode = shown.conclusion.summary.modes?.[rank - 1] as Mode
    const results = async function* (): AsyncGenerator<RunResult> {
      for await (const result of unmasked.results())
        if (result.cause?.mode === stored.id && result.variant === undefined) yield await unmasked.mask(result)
    }
    if (options.json) await printAsItIs(modeDocument(shown.id, mode, results()))
    else await printAsItIs(modeReport(shown, { mode, rank }, results(), terminalOptions(options)))
  }
}

/** False, with nothing printed, if no served run is of the mode. */
async function listServedOfMode(store: Store, mode: string, { all, json }: Options): Promise<boolean> {
  const { runs, next } = await store.listRuns({ mode }, all ? RUNS_LISTED.all : RUNS_LISTED.usually)
  if (runs.length === 0) return false
  await (json ? printJson({ runs }) : print([w.servedOfMode, ...runs.map(servedRunLine)]))
  if (next) warnOfOlderRuns(all)
  return true
}

function warnOfOlderRuns(all?: boolean): void {
  printWarning(sentences(w.olderRuns, all ? w.apiLists : w.allListsSome))
}

async function reportsOf(store: Store, evaluation: Evaluation): Promise<MaskedReport[]> {
  const { conclusion } = evaluation
  if (!conclusion) throw new InputError(w.unfinished(evaluation.id))
  // Labels usually come after the evaluation that they measure.
  const summary = await corrected(conclusion.summary, evaluation.id, store)
  const report = reportOf(store, { ...evaluation, conclusion: { ...conclusion, summary } })
  const before = conclusion.comparison && (await store.getEvaluation(conclusion.comparison.baseline.evaluation))
  if (before?.conclusion) report.baseline = reportOf(store, { ...before, conclusion: before.conclusion })
  return maskedReports([report])
}

/** With `suite`, only its evaluations. False, with nothing printed, if it has none. */
async function list(store: Store, { all, json }: Options, suite?: string): Promise<boolean> {
  const isWanted = ({ name, suite: file }: Evaluation): boolean =>
    suite === undefined || name === suite || resolve(file ?? name) === resolve(suite)
  const { evaluations: rows, more } = await historyOf(store, all ? Infinity : EVALUATIONS_LISTED, isWanted)
  if (suite !== undefined && rows.length === 0) return false
  const served: RunPage =
    suite === undefined ? await store.listRuns({}, all ? RUNS_LISTED.all : RUNS_LISTED.usually) : { runs: [] }
  const ofServed =
    served.runs.length > 0
      ? new Secrets().mask(await servedModes(store, {}, all ? RUNS_LISTED.all : MODES_SHOWN))
      : undefined
  const stops = ofServed && (await servedStops(store.measures))
  const guard = stops && actsIn(stops).length > 0 ? stops : undefined
  if (json) await printJson({ evaluations: rows, runs: served.runs, modes: ofServed?.modes, guard })
  else {
    await print(historyLines(rows, all))
    if (served.runs.length > 0) await print([rows.length > 0 ? "\n" : "", w.served, ...served.runs.map(servedRunLine)])
    if (ofServed?.modes.length) await print([w.inAllServed(modeWords.title), ...servedModeLines(ofServed)])
    if (guard) await print([w.inAllServed(w.guard), ...servedStopLines(guard)])
  }
  if (more) printWarning(w.olderEvaluations)
  if (served.next) warnOfOlderRuns(all)
  if (rows.length + served.runs.length === 0) printWarning(w.noEvaluation)
  return true
}
