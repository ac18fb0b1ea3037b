import type { Command } from "commander"
import { InputError } from "../base/errors.ts"
import { suggestOrList } from "../base/wording.ts"
import { configOf, loadConfig } from "../config/project-config.ts"
import type { JudgeFlags } from "../evaluation/judges.ts"
import { chooseRuns, type RunChoice } from "../evaluation/stored-runs.ts"
import { whyNoRuleChecked } from "../grade/gate.ts"
import { bilingual, say } from "../messages/language.ts"
import { hasCode, text } from "../messages/message.ts"
import { replay } from "../regressions/replay/replay.ts"
import { replayReport, summariseReplay } from "../regressions/replay/summary.ts"
import { withSettings } from "../suite/evaluate.ts"
import { findSuites, SUITE_FILE } from "../suite/load/find-suites.ts"
import { writtenGoals } from "../suite/load/load-goals.ts"
import { loadSuite } from "../suite/load/load-suite.ts"
import type { Suite } from "../suite/suite.ts"
import { EXIT } from "./exit.ts"
import { hostingAgents } from "./host-agents.ts"
import { clearProgress, printNote, printWarning, showProgress } from "./messages.ts"
import { once, time, wholeNumber, withJudge, withRunChoice } from "./options.ts"
import { type OutputOptions, printAsItIs, printJson } from "./output.ts"
import { withStore } from "./store.ts"

const w = bilingual({
  progress: [
    (done: number, total: number) => `Replayed ${done} of ${total} runs`,
    (done, total) => `已回放 ${done}/${total} 次运行`,
  ],
  undecided: [(why: string) => `Undecided: ${why}.\n`, (why) => `无法判定：${why}。\n`],
  oneSuite: [
    (files: string) => `Name one suite with --suite: ${files}.`,
    (files) => `请用 --suite 指定一个测试集：${files}。`,
  ],
  oneAgent: [
    (file: string, names: string[]) =>
      `${file} has several agents. Name the candidate with --agent: ${names.join(", ")}.`,
    (file, names) => `${file} 有多个智能体。请用 --agent 指定要回放的一个：${names.join("、")}。`,
  ],
  noAgent: [
    (file: string, name: string, names: string[]) => `${file} has no agent "${name}".${suggestOrList(name, names)}`,
    (file, name, names) => `${file} 没有智能体“${name}”。可选的有：${names.join("、")}。`,
  ],
})

interface Options extends OutputOptions, Omit<RunChoice, "ids">, JudgeFlags {
  suite?: string
  agent?: string
  suiteTools: boolean
  goals?: string
  concurrency?: number
  timeout?: string
  maxSteps?: number
}

/** Each may cost a model's calls, and a server may hold millions. */
const SERVED_RUNS = 100

export function declare(command: Command): void {
  withRunChoice(command, " (default: 100 served runs)")
    .option(
      "-s, --suite <file>",
      "holds the candidate, the policy and any stubs (default: the one under this folder)",
      once,
    )
    .option("-a, --agent <name>", "the candidate, where the suite has several agents", once)
    .option("--no-suite-tools", "never run the suite's tools: only the record and stubs answer")
    .option("--concurrency <n>", "runs at a time (default: the suite's, or 4)", wholeNumber(1, 1000))
    .option("--timeout <time>", "real time for one run (default: the suite's, or 5m)", time)
    .option("--max-steps <n>", "steps in one run (default: the suite's, or 100)", wholeNumber(1, 1_000_000))
    .option("--all", "list every run")
  withJudge(command).action(replayCommand)
}

async function replayCommand(words: string[], options: Options): Promise<void> {
  const named = words.filter((word) => !SUITE_FILE.test(word))
  const ids = named.length === 0 && options.evaluation ? [options.evaluation] : named
  const limit = options.limit ?? (ids.length === 0 ? SERVED_RUNS : undefined)
  const goals = await writtenGoals(options.goals, configOf(await loadConfig(options.config), options.project))
  await withStore(options, async (store) => {
    const { agent, replayed } = await hostingAgents(async () => {
      const suite = await load([options.suite ?? [], words.filter((word) => SUITE_FILE.test(word))].flat(), options)
      const agent = candidateOf(suite, options.agent)
      const replayed = await replay({
        ...{ store, suite, agent, goals },
        runs: chooseRuns(store, { ...options, ids, limit }, printNote),
        openJudge: async () => new (await import("../evaluation/judges.ts")).Judges(store, options).open(suite.judge),
        progress: (done, total) => showProgress(() => w.progress(done, total)),
      })
      return { agent, replayed }
    })
    clearProgress()
    const { evaluation, runs } = replayed
    // The report gives each divergence beside its run.
    const warningDetails = replayed.warnings.filter(
      (one) => !hasCode(one, "case_diverged") && !hasCode(one, "more_divergences"),
    )
    const warnings = warningDetails.map(text)
    warningDetails.forEach(printWarning)
    const summary = summariseReplay(runs)
    const candidate = evaluation === undefined ? undefined : (await store.getEvaluation(evaluation))?.conclusion
    // A rule that a stored run broke has applied, even if the candidate never comes near it.
    const why = candidate && summary.rules.length === 0 ? whyNoRuleChecked(candidate.summary) : undefined
    const undecided = why && text(why)
    if (options.json) await printJson({ evaluation, agent, summary, undecided, runs, warnings, warningDetails })
    else await printAsItIs([replayReport(agent, replayed, summary, options.all), why ? w.undecided(say(why)) : ""])
    process.exitCode =
      summary.worse > 0 ? EXIT.failed : summary.undecided > 0 || undecided ? EXIT.undecided : EXIT.passed
  })
}

async function load(paths: readonly string[], { concurrency, timeout, maxSteps, suiteTools }: Options): Promise<Suite> {
  const [file, ...others] = await findSuites(paths)
  if (!file || others.length > 0) throw new InputError(w.oneSuite([file, ...others].join(", ")))
  const suite = await loadSuite(file, undefined, { forReplay: true })
  if (!suiteTools) suite.settings.recordedOnly = true
  return withSettings(suite, { concurrency, timeout, maxSteps })
}

function candidateOf({ agents, file }: Suite, named: string | undefined): string {
  const names = [...agents.keys()]
  if (named === undefined && names.length > 1) throw new InputError(w.oneAgent(file, names))
  const name = named ?? names[0] ?? ""
  if (!agents.has(name)) throw new InputError(w.noAgent(file, name, names))
  return name
}
