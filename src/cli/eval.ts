import { type Command, Option } from "commander"
import { parseDuration } from "../base/duration.ts"
import { InputError } from "../base/errors.ts"
import { loadPrices } from "../config/price-file.ts"
import type { JudgeFlags } from "../evaluation/judges.ts"
import type { GateOptions } from "../grade/evaluation.ts"
import { bilingual } from "../messages/language.ts"
import { maskedReports } from "../report/masked.ts"
import type { Report } from "../report/report.ts"
import { isPostgres } from "../store/location.ts"
import type { Store } from "../store/store.ts"
import { MOST_CONCURRENCY } from "../suite/definition.ts"
import type { TrialDispatcher } from "../suite/distributed/dispatcher.ts"
import { type EvalJob, type GivenSettings, runSuites, suiteJudges, withSettings } from "../suite/evaluate.ts"
import { findSuites } from "../suite/load/find-suites.ts"
import { loadSuite } from "../suite/load/load-suite.ts"
import type { Selection } from "../suite/plan-trials.ts"
import type { Suite } from "../suite/suite.ts"
import { exitCodeOf, signalled } from "./exit.ts"
import { hostingAgents } from "./host-agents.ts"
import { clearProgress, printNote, printWarning, printWarningsOf, seldom, showProgress } from "./messages.ts"
import {
  collect,
  gateOptionsOf,
  PRICES,
  queueOption,
  SUITES,
  time,
  wholeNumber,
  withGate,
  withJudge,
} from "./options.ts"
import { checkOutputs, type OutputOptions, writeReports } from "./output.ts"
import { withLazyStore } from "./store.ts"

const w = bilingual({
  needsPostgres: [
    "--distributed needs a store that it shares with the workers. Give --store a postgres:// URL.",
    "--distributed 需要与工作进程共用一个存储，请给 --store 一个 postgres:// 地址。",
  ],
  workerWait: ["--worker-wait is for --distributed.", "--worker-wait 只能与 --distributed 一起使用。"],
  finished: [
    (done: number, total: number) => `Finished ${done} of ${total} trials`,
    (done, total) => `已完成 ${done}/${total} 个试次`,
  ],
  interrupted: [
    "No further trial starts. Waiting for those that are running; interrupt again to leave them.",
    "不再开始新的试次，正在等待运行中的试次结束；再中断一次可直接退出。",
  ],
  oneSuite: [
    "Name the one suite whose goals and policy --regrade applies.",
    "请指定一个测试集，--regrade 会用它的目标和策略重新评分。",
  ],
})

const OF_A_RUN = [
  "agent",
  "case",
  "tag",
  "failed",
  "resume",
  "trials",
  "concurrency",
  "perturb",
  "retest",
  "guard",
  "distributed",
]

interface Options extends OutputOptions, GateOptions, JudgeFlags, Selection, GivenSettings {
  baseline?: string
  prices?: string
  failed?: boolean
  resume?: boolean
  regrade?: string
  distributed?: boolean
  workerWait?: string
  queue?: string
  perturb: boolean
  retest: boolean
  label?: string
  gate: boolean
}

export function declare(command: Command): void {
  command
    .argument(...SUITES)
    .option("-a, --agent <name>", "run only this agent; may be repeated", collect)
    .option("--case <id>", "run only this case; may be repeated", collect)
    .option("--tag <tag>", "run only cases with this tag; may be repeated", collect)
    .option("--failed", "run only the cases that were not clean passes last time")
    .option("--guard", "enforce the policy while the agents run, and report what was stopped")
    .option(...PRICES)
    .option("--no-perturb", "run no perturbations")
    .option("--no-retest", "give no further trials to cases that look worse or fragile")
    .option("--trials <n>", "runs of each case and perturbation (default: the suite's, or 1)", wholeNumber(1, 1000))
    .option("--concurrency <n>", "trials at a time (default: the suite's, or 4)", wholeNumber(1, 1000))
    .option("--timeout <time>", "real time for one trial (default: the suite's, or 5m)", time)
    .option("--max-steps <n>", "steps in one trial (default: the suite's, or 100)", wholeNumber(1, 1_000_000))
    .option("--seed <n>", "for perturbations (default: the suite's, or 0)", wholeNumber(0, 2 ** 32 - 1))
    .option("--distributed", "have `nofluke worker` processes run the trials; needs a postgres:// store")
    .option("--worker-wait <time>", "with --distributed, give up after this long without a worker (default: 1m)", time)
    .addOption(queueOption())
    .addOption(
      new Option("--resume", "keep the unchanged trials of the last evaluation, and run the rest").conflicts("failed"),
    )
    .addOption(
      new Option(
        "--regrade <id>",
        "apply the suite's goals and policy to an evaluation's runs; no agent runs",
      ).conflicts(OF_A_RUN),
    )
  withGate(withJudge(command)).action(evalCommand)
}

async function evalCommand(paths: string[], options: Options): Promise<void> {
  const { agent, case: cases, tag, baseline, failed, resume, perturb, retest, label } = options
  if (options.distributed && !isPostgres(options.store)) throw new InputError(w.needsPostgres)
  if (options.workerWait && !options.distributed) throw new InputError(w.workerWait)
  const job: Omit<EvalJob, "store" | "openJudge"> = {
    ...{ agent, case: cases, tag, baseline, failed, resume, perturb, retest, label },
    gate: gateOptionsOf(options),
    prices: options.prices === undefined ? undefined : await loadPrices(options.prices),
    listener: { note: printNote, progress: (done, total) => showProgress(() => w.finished(done, total)) },
  }
  const jobIn = (store: Store): EvalJob => ({
    ...job,
    store,
    openJudge: suiteJudges(store, options, job.prices),
  })
  await withLazyStore(options, async (open) => {
    const reports = await hostingAgents(async (): Promise<Report[]> => {
      if (options.regrade === undefined) {
        const suites = await load(await findSuites(paths), options)
        const evalJob = jobIn(await open({ create: true }))
        if (!options.distributed) return runSuites(suites, evalJob)
        const dispatcher = await openDispatcher(options)
        void signalled().then(() => {
          printNote(w.interrupted)
          dispatcher.interrupt()
        })
        return runSuites(suites, { ...evalJob, remoteRunner: (suite, name) => dispatcher.runner(suite, name) }).finally(
          () => dispatcher.close(),
        )
      }
      const { evaluationToRegrade, regrade } = await import("../suite/regrade.ts")
      const store = await open()
      const earlier = await evaluationToRegrade(store, options.regrade)
      const [suite, ...others] = await load(
        paths.length > 0 ? await findSuites(paths) : [earlier.suite ?? []].flat(),
        options,
      )
      if (!suite || others.length > 0) throw new InputError(w.oneSuite)
      suite.settings.guard = earlier.guarded
      return regrade(earlier, suite, jobIn(store))
    })
    clearProgress()
    const masked = await maskedReports(reports)
    printWarningsOf(masked)
    await writeReports(masked, options)
    process.exitCode = exitCodeOf(reports, options.gate)
  })
}

async function openDispatcher(options: Options): Promise<TrialDispatcher> {
  const { store, queue, project, concurrency = MOST_CONCURRENCY, workerWait = "1m" } = options
  const { judge, judgeUrl, judgeWhen, judgeRepeats, judgeConcurrency, cache } = options
  const [{ Team }, { TrialDispatcher }] = await Promise.all([
    import("../queue/team.ts"),
    import("../suite/distributed/dispatcher.ts"),
  ])
  const warn = seldom(printWarning)
  return new TrialDispatcher(await Team.join({ store, queue, role: "eval", warn }), {
    project,
    judge: { judge, judgeUrl, judgeWhen, judgeRepeats, judgeConcurrency, cache },
    lanes: concurrency,
    waitMs: parseDuration(workerWait),
    warn,
  })
}

async function load(files: readonly string[], options: Options): Promise<Suite[]> {
  checkOutputs(options, [...files, options.baseline, options.prices])
  const suites: Suite[] = []
  for (const file of files) suites.push(withSettings(await loadSuite(file), options))
  return suites
}
