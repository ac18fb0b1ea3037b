import { randomBytes } from "node:crypto"
import { existsSync, readFileSync } from "node:fs"
import { dirname, relative, sep } from "node:path"
import { InputError } from "../base/input-error.ts"
import { plural } from "../base/plural.ts"
import { writtenGoals } from "../learn/cases/written-goals.ts"
import { CaseBook } from "../learn/promote/case-book.ts"
import { type Promotion, promote } from "../learn/promote/promote.ts"
import { chooseRuns, type PastRun, type RunChoice } from "../learn/stored-runs.ts"
import { Redactor } from "../monitor/redaction/redactor.ts"
import { NO_POLICY, type Policy } from "../policy/policy.ts"
import { printableLine } from "../report/printable.ts"
import type { Run } from "../run/run.ts"
import { loadPolicy } from "../sources/policy-file.ts"
import { openStore } from "../store/open-store.ts"
import { loadConfig } from "../suite/config/project-config.ts"
import { findSuites } from "../suite/load/find-suites.ts"
import { EXIT } from "./exit-code.ts"
import { printNote, printProblems, printWarning } from "./messages.ts"
import { print, printJson } from "./output.ts"

interface Options extends Omit<RunChoice, "ids"> {
  out?: string
  all?: boolean
  each?: boolean
  outcome?: "pass" | "fail"
  policy?: string
  goals?: string
  hide?: string[]
  keep?: string[]
  config?: string
  json?: boolean
  store: string
}

export async function promoteCommand(named: string[], options: Options): Promise<void> {
  const { rule, verdict, since, all, outcome } = options
  const ids = named.length === 0 && options.evaluation ? [options.evaluation] : named
  if (ids.length === 0 && [rule, verdict, since, all].every((value) => value === undefined))
    throw new InputError("Name runs or an evaluation, or choose among served runs with --rule, --verdict or --since.")
  const file =
    options.out ??
    (existsSync("evals") && !existsSync("regressions.yaml") ? "evals/regressions.yaml" : "regressions.yaml")
  const config = await loadConfig(options.config)
  const goals = await writtenGoals(options.goals, config)
  const book = await CaseBook.open(file)
  const redactor = new Redactor({ key: randomBytes(32), patterns: [], values: [] }, NO_POLICY)
  const store = await openStore(options.store, { create: false })
  try {
    const chosen = chooseRuns(store, { ...options, ids, onlyFailures: !all && !verdict && !outcome }, printNote)
    const promotion = await promote({
      ...options,
      goals,
      book,
      runs: outcome ? withOutcome(chosen, outcome) : chosen,
      policyOf: policies(options.policy, config.monitor?.policy),
      url: config.monitor?.url,
      redact: (run) => redactor.all([run])[0] as Run,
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
  } finally {
    await store.close()
  }
}

async function* withOutcome(runs: AsyncIterable<PastRun>, status: "pass" | "fail"): AsyncGenerator<PastRun> {
  for await (const past of runs) {
    const { outcome, judgements } = past.grade
    const grade =
      status === "pass"
        ? { outcome: { status }, judgements: [] }
        : { outcome: { status, goals: outcome.goals }, judgements }
    yield { ...past, grade: { ...past.grade, ...grade, cause: undefined } }
  }
}

function policies(named: string | undefined, monitored: string | undefined): (past: PastRun) => Promise<Policy> {
  const loaded = new Map<string | undefined, Policy>()
  return async ({ evaluation, grade }) => {
    const file = named ?? (evaluation ? evaluation.policy : monitored)
    const known = loaded.get(file)
    if (known) return known
    if (file === undefined) {
      const { status, waiting, undecided } = grade.process
      if (status === "unknown" && !waiting && !undecided) return NO_POLICY
      printWarning(
        "The policy that graded these runs is not known, so its secrets were not looked for and any call counts as an action. Give --policy.",
      )
    } else if (named === undefined && !existsSync(file))
      throw new InputError(`${file}, which graded these runs, is not here. Give --policy.`)
    const policy = file === undefined ? NO_POLICY : await loadPolicy(file)
    loaded.set(file, policy)
    return policy
  }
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
  if (added.length === 0) return [...listed, "", ...had]
  const replaced = added.reduce((sum, one) => sum + (one.replaced ?? 0), 0)
  return [
    ...listed,
    "",
    `Added ${plural(added.length, "case")} to ${file}, with ${plural(replaced, "personal detail")} replaced. Not all can be found: read it before you commit it.`,
    ...had,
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
    `  cases: [ …, ${JSON.stringify(pathFrom(suite ?? "."))} ]`,
    `and run: nofluke eval${suite ? ` ${suite}` : ""} --tag promoted`,
  ]
}
