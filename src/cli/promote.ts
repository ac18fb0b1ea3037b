import { readFileSync } from "node:fs"
import { dirname, relative, sep } from "node:path"
import { type Command, Option } from "commander"
import { InputError } from "../base/errors.ts"
import { plural } from "../base/wording.ts"
import { configOf, loadConfig } from "../config/project-config.ts"
import { PYTHON } from "../config/read-document.ts"
import { chooseRuns, type RunChoice } from "../evaluation/stored-runs.ts"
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
    throw new InputError(
      "Name runs or an evaluation, or choose among served runs with --rule, --mode, --verdict or --since.",
    )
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
      promotion.refused.map(({ run, reason }) => ({
        where: run,
        message: `No case can be made of this run: ${reason}`,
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
  const listed = cases.flatMap(({ id, added, description, runs, notes }) => [
    `${added ? "+" : "="} ${id}  (${plural(runs.length, "run")})  ${description}`,
    ...notes.map((note) => `    ${note}`),
  ])
  const known = cases.length - added.length
  const had =
    known > 0
      ? [`${file} already has ${plural(known, "case")} (=) for such runs. --each adds a case for every other run.`]
      : []
  const blanks = cases.filter(({ unfinished }) => unfinished).length
  const todo = blanks > 0 ? [`Fill in the goal "${BLANK_GOAL}" of ${plural(blanks, "case")} in ${file}.`] : []
  if (added.length === 0) return [...listed, "", ...had, ...todo]
  const replaced = added.reduce((sum, one) => sum + (one.replaced ?? 0), 0)
  return [
    ...listed,
    "",
    `Added ${plural(added.length, "case")} to ${file}, with ${plural(replaced, "personal detail")} replaced.`,
    ...had,
    ...todo,
    "",
    "Not all can be found. Check the free text that remains before you commit it:",
    ...added.flatMap(({ id, freeText = [] }) => [`  ${id}`, ...freeText.map((text) => `    ${text}`)]),
    "To replace more, edit the file, or delete the case and promote the run again with --hide TEXT.",
    "",
    ...(await nextStep(file)),
  ]
}

async function nextStep(file: string): Promise<string[]> {
  const suites = await findSuites([]).catch(() => [])
  const pathFrom = (suite: string): string => relative(dirname(suite), file).replaceAll(sep, "/")
  const taker = suites.find((suite) => readFileSync(suite, "utf8").includes(pathFrom(suite)))
  if (taker) return [`Next: nofluke eval ${taker} --tag promoted`]
  const suite = suites.length === 1 ? suites[0] : undefined
  return [
    `Next, add the file to the list of cases in ${suite ?? "a suite, by its path from there (`nofluke init` writes one)"}:`,
    `  cases${PYTHON.test(suite ?? "") ? "=" : ": "}[ …, ${JSON.stringify(pathFrom(suite ?? "."))} ]`,
    `and run: nofluke eval${suite ? ` ${suite}` : ""} --tag promoted`,
  ]
}
