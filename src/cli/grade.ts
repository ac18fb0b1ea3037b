import { type Command, Option } from "commander"
import { InputError } from "../base/errors.ts"
import { plural } from "../base/wording.ts"
import { gradeRecorded } from "../evaluation/grade-recorded.ts"
import type { JudgeFlags } from "../evaluation/judges.ts"
import { parseFieldMap } from "../formats/field-map.ts"
import type { GateOptions } from "../grade/evaluation.ts"
import { recordedJob } from "../library/inputs.ts"
import { count } from "../messages/figures.ts"
import { bilingual } from "../messages/language.ts"
import { aside } from "../report/content/punctuation.ts"
import { maskedReports } from "../report/masked.ts"
import { EXIT, exitCodeOf } from "./exit.ts"
import { clearProgress, PROBLEMS_PRINTED, printError, printProblem, printWarning, showProgress } from "./messages.ts"
import {
  collect,
  gateOptionsOf,
  once,
  PRICES,
  type ReadingOptions,
  withGate,
  withJudge,
  withReading,
} from "./options.ts"
import { checkOutputs, type OutputOptions, writeReports } from "./output.ts"
import { withStore } from "./store.ts"

const w = bilingual({
  nameFiles: ["Name the transcripts to grade: nofluke grade FILE...", "请指定要评分的对话记录：nofluke grade 文件..."],
  graded: [(n: number) => `Graded ${plural(n, "run")}`, (n) => `已评分 ${count(n)} 次运行`],
  moreUnreadable: [
    (n: number) => `${plural(n, "more record")} could not be read. --all names each.`,
    (n) => `另有 ${count(n)} 条记录无法读取，用 --all 可逐条列出。`,
  ],
  noRun: ["There is no run to grade.", "没有可评分的运行。"],
})

interface Options extends OutputOptions, ReadingOptions, GateOptions, JudgeFlags {
  ask?: string[]
  policy?: string
  goals?: string
  prices?: string
  baseline?: string
  label?: string
  outcome?: "pass" | "fail"
  gate: boolean
}

export function declare(command: Command): void {
  withReading(command)
    .argument("[files...]", "transcripts: files, folders, or - for standard input")
    .option("-p, --policy <file>", "the rules that grade the process", once)
    .addOption(
      new Option("--goals <file>", "checks that decide the outcome, in place of a recorded one")
        .argParser(once)
        .conflicts(["outcome", "outcomes"]),
    )
    .addOption(
      new Option("--ask <question>", "a yes/no question or a shipped rubric, as a goal for --judge; may be repeated")
        .argParser(collect)
        .conflicts(["outcome", "outcomes"]),
    )
    .option(...PRICES)
    .addOption(
      new Option("--outcome <result>", "the outcome of every run").choices(["pass", "fail"]).conflicts("outcomes"),
    )
  withGate(withJudge(command)).action(grade)
}

async function grade(files: string[], options: Options): Promise<void> {
  if (files.length === 0 && process.stdin.isTTY) throw new InputError(w.nameFiles)
  const paths = files.length > 0 ? files : ["-"]
  checkOutputs(options, [...paths, options.policy, options.outcomes, options.goals, options.prices, options.baseline])
  const gate = gateOptionsOf(options)
  const map = options.map && parseFieldMap(options.map)
  let [runs, problems, warnings, share] = [0, 0, 0, ""]
  const onBytes = (read: number, total: number | undefined): void => {
    if (total) share = aside(`${Math.floor((100 * read) / total)}%`)
  }
  const job = await recordedJob(paths, { ...options, map, gate, onBytes })

  await withStore({ ...options, create: true }, async (store) => {
    const report = await gradeRecorded(job, store, {
      run() {
        runs++
        showProgress(() => w.graded(runs) + share)
      },
      problem(problem) {
        if (++problems <= PROBLEMS_PRINTED || options.all) printProblem(problem)
      },
      warning(warning) {
        warnings++
        printWarning(warning)
      },
    })
    clearProgress()
    const masked = await maskedReports(report ? [report] : [])
    masked[0]?.evaluation.conclusion.warningDetails.slice(warnings).forEach(printWarning)
    if (problems > PROBLEMS_PRINTED && !options.all) {
      printError(w.moreUnreadable(problems - PROBLEMS_PRINTED))
    }
    if (report) await writeReports(masked, options)
    else if (problems === 0) printError(w.noRun)
    process.exitCode = !report || problems > 0 ? EXIT.badInput : exitCodeOf([report], options.gate)
  })
}
