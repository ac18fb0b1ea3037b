import { readFileSync } from "node:fs"
import { dirname, relative, sep } from "node:path"
import { type Command, Option } from "commander"
import { InputError } from "../base/errors.ts"
import { plural } from "../base/wording.ts"
import { configOf, loadConfig } from "../config/project-config.ts"
import { PYTHON } from "../config/read-document.ts"
import { chooseRuns, type RunChoice } from "../evaluation/stored-runs.ts"
import { count } from "../messages/figures.ts"
import { bilingual, say, sayOf } from "../messages/language.ts"
import { message } from "../messages/message.ts"
import { credentialRedactor } from "../redaction/secrets.ts"
import { CaseBook, caseFileOf } from "../regressions/promote/case-book.ts"
import { BLANK_GOAL } from "../regressions/promote/complete-case.ts"
import { policies } from "../regressions/promote/policies.ts"
import { type Promotion, promote } from "../regressions/promote/promote.ts"
import { printableLine } from "../report/printable.ts"
import { findSuites } from "../suite/load/find-suites.ts"
import { writtenGoals } from "../suite/load/load-goals.ts"
import { EXIT } from "./exit.ts"
import { printNote, printProblems, printWarning } from "./messages.ts"
import { CONFIG, collectText, once, withRunChoice } from "./options.ts"
import { type OutputOptions, print, printJson } from "./output.ts"
import { withStore } from "./store.ts"

const w = bilingual({
  nameRuns: [
    "Name runs or an evaluation, or choose among served runs with --rule, --mode, --verdict or --since.",
    "请指定运行或评测，或用 --rule、--mode、--verdict、--since 从生产环境的运行中筛选。",
  ],
  refused: [
    (reason: string) => `No case can be made of this run: ${reason}`,
    (reason) => `这次运行无法转为用例：${reason}`,
  ],
  runs: [(runs: number) => `(${plural(runs, "run")})`, (runs) => `（${count(runs)} 次运行）`],
  known: [
    (file: string, known: number) =>
      `${file} already has ${plural(known, "case")} (=) for such runs. --each adds a case for every other run.`,
    (file, known) =>
      `${file} 中已有 ${count(known)} 个用例（=）对应这类运行。加上 --each 可为其余每次运行各建一个用例。`,
  ],
  fillIn: [
    (file: string, blanks: number) => `Fill in the goal "${BLANK_GOAL}" of ${plural(blanks, "case")} in ${file}.`,
    (file, blanks) => `${file} 中有 ${count(blanks)} 个用例的目标 \`${BLANK_GOAL}\` 需要补全。`,
  ],
  added: [
    (file: string, cases: number, replaced: number) =>
      `Added ${plural(cases, "case")} to ${file}, with ${plural(replaced, "personal detail")} replaced.`,
    (file, cases, replaced) => `已向 ${file} 添加 ${count(cases)} 个用例，替换了 ${count(replaced)} 处个人信息。`,
  ],
  check: [
    "Not all can be found. Check the free text that remains before you commit it:",
    "个人信息不一定都能识别出来。提交前请检查保留下来的这些文本：",
  ],
  replaceMore: [
    "To replace more, edit the file, or delete the case and promote the run again with --hide TEXT.",
    "如需替换更多内容，可直接编辑文件，或删除该用例后加上 --hide TEXT 重新转换。",
  ],
  next: [
    (taker: string) => `Next: nofluke eval ${taker} --tag promoted`,
    (taker) => `下一步：nofluke eval ${taker} --tag promoted`,
  ],
  addToSuite: [
    (suite: string | undefined) =>
      `Next, add the file to the list of cases in ${suite ?? "a suite, by its path from there (`nofluke init` writes one)"}:`,
    (suite) =>
      `下一步，${suite ? `把该文件加入 ${suite} 的用例列表` : "把该文件加入某个测试集的用例列表，路径相对于测试集（`nofluke init` 可生成测试集）"}：`,
  ],
  andRun: [
    (suite: string | undefined) => `and run: nofluke eval${suite ? ` ${suite}` : ""} --tag promoted`,
    (suite) => `然后运行：nofluke eval${suite ? ` ${suite}` : ""} --tag promoted`,
  ],
})

interface Options extends OutputOptions, Omit<RunChoice, "ids"> {
  out?: string
  each?: boolean
  outcome?: "pass" | "fail"
  policy?: string
  goals?: string
  hide?: string[]
  keep?: string[]
  config?: string
}

export function declare(command: Command): void {
  withRunChoice(command, "")
    .option("--all", "take the good runs of an evaluation or the server too")
    .option(
      "-o, --out <file>",
      "the YAML or JSONL file to add to (default: regressions.yaml, in evals/ if there is one)",
      once,
    )
    .option("--each", "a case for every run, in place of one for each kind")
    .addOption(new Option("--outcome <result>", "what you know of the runs' outcome").choices(["pass", "fail"]))
    .option(
      "-p, --policy <file>",
      "the policy that graded the runs (default: the evaluation's, or the monitor's)",
      once,
    )
    .option("--hide <text>", "replace this too, such as a name; may be repeated", collectText)
    .option("--keep <text>", "leave this value as it is; may be repeated", collectText)
    .option(...CONFIG)
    .action(promoteCommand)
}

async function promoteCommand(named: string[], options: Options): Promise<void> {
  const { rule, mode, verdict, since, all, outcome } = options
  const ids = named.length === 0 && options.evaluation ? [options.evaluation] : named
  if (ids.length === 0 && [rule, mode, verdict, since, all].every((value) => value === undefined))
    throw new InputError(w.nameRuns)
  const file = options.out ?? caseFileOf(options.project)
  const config = configOf(await loadConfig(options.config), options.project)
  const goals = await writtenGoals(options.goals, config)
  const book = await CaseBook.open(file)
  await withStore(options, async (store) => {
    const chosen = chooseRuns(store, { ...options, ids, onlyFailures: !all && !verdict && !outcome }, printNote)
    const promotion = await promote({
      ...options,
      goals,
      book,
      store,
      runs: chosen,
      policyOf: policies({
        named: options.policy,
        monitored: config.monitor?.policy,
        advice: message("give_policy_flag"),
        warn: printWarning,
      }),
      url: config.monitor?.url,
      redact: credentialRedactor(),
    })
    printProblems(
      promotion.refused.map((one) => ({
        where: one.run,
        message: w.refused(sayOf(one, one.reason)),
      })),
    )
    if (options.json) await printJson({ file, ...promotion })
    else await print((await linesOf(file, promotion)).map((line) => `${printableLine(line)}\n`))
    if (promotion.refused.length > 0) process.exitCode = EXIT.badInput
  })
}

async function linesOf(file: string, { cases }: Promotion): Promise<string[]> {
  if (cases.length === 0) return []
  const added = cases.filter((one) => one.added)
  const listed = cases.flatMap(({ id, added, descriptionDetails, runs, noteDetails }) => [
    `${added ? "+" : "="} ${id}  ${w.runs(runs.length)}  ${say(descriptionDetails)}`,
    ...noteDetails.map((note) => `    ${say(note)}`),
  ])
  const known = cases.length - added.length
  const had = known > 0 ? [w.known(file, known)] : []
  const blanks = cases.filter(({ unfinished }) => unfinished).length
  const todo = blanks > 0 ? [w.fillIn(file, blanks)] : []
  if (added.length === 0) return [...listed, "", ...had, ...todo]
  const replaced = added.reduce((sum, one) => sum + (one.replaced ?? 0), 0)
  return [
    ...listed,
    "",
    w.added(file, added.length, replaced),
    ...had,
    ...todo,
    "",
    w.check,
    ...added.flatMap(({ id, freeText = [] }) => [`  ${id}`, ...freeText.map((text) => `    ${text}`)]),
    w.replaceMore,
    "",
    ...(await nextStep(file)),
  ]
}

async function nextStep(file: string): Promise<string[]> {
  const suites = await findSuites([]).catch(() => [])
  const pathFrom = (suite: string): string => relative(dirname(suite), file).replaceAll(sep, "/")
  const taker = suites.find((suite) => readFileSync(suite, "utf8").includes(pathFrom(suite)))
  if (taker) return [w.next(taker)]
  const suite = suites.length === 1 ? suites[0] : undefined
  return [
    w.addToSuite(suite),
    `  cases${PYTHON.test(suite ?? "") ? "=" : ": "}[ …, ${JSON.stringify(pathFrom(suite ?? "."))} ]`,
    w.andRun(suite),
  ]
}
