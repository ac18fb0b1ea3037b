import { dirname, relative, sep } from "node:path"
import { parseDuration } from "../base/duration.ts"
import { InputError } from "../base/errors.ts"
import { plural } from "../base/wording.ts"
import { type Baseline, loadBaseline } from "../evaluation/baseline.ts"
import type { JudgeFlags, Judging } from "../evaluation/judges.ts"
import { originOf } from "../evaluation/origin.ts"
import { judgeOpener } from "../evaluation/pipeline.ts"
import { Recorder } from "../evaluation/recorder.ts"
import type { Evaluation, GateOptions } from "../grade/evaluation.ts"
import type { Prices } from "../judge/price.ts"
import { bilingual, say } from "../messages/language.ts"
import { mayAskAboutAgreement } from "../policy/agreements.ts"
import type { Report } from "../report/report.ts"
import type { Store } from "../store/store.ts"
import { AgentTrials, type TrialHost } from "./agent-trials.ts"
import { type EvaluationNames, finishedTrials, lastFailures, latestOf } from "./earlier-runs.ts"
import { FileRecord } from "./files/file-record.ts"
import { ProjectFiles } from "./files/project-files.ts"
import { SuiteGrading } from "./grading.ts"
import { checkSelection, type Selection, selectCases, slotsOf } from "./plan-trials.ts"
import { localRunner, type Runner } from "./runner.ts"
import type { Suite, TrialSettings } from "./suite.ts"
import type { Slot } from "./trial/set-up.ts"

const w = bilingual({
  nothingToEnforce: [
    (file: string) => `${file}  --guard has nothing to enforce. Give the suite a \`policy\` with tools or rules.`,
    (file) => `${file}  --guard 没有可执行的规则。请给测试集指定带工具或规则的 \`policy\`。`,
  ],
  noCase: ["No case has all that the filters ask for.", "没有用例同时满足所有筛选条件。"],
  noSuchAgent: [
    (file: string) => `${file} has no such agent, and was left out.`,
    (file) => `${file} 中没有这个智能体，已跳过。`,
  ],
  nonePending: [
    (agent: string, id: string) => `Every case of "${agent}" passed in ${id}, so none runs.`,
    (agent, id) => `“${agent}”的所有用例在 ${id} 中都已通过，无需再运行。`,
  ],
  failedBefore: [
    (agent: string, id: string, failed: number, left: number) =>
      `${plural(failed, "case")} of "${agent}" did not pass in ${id}${left < failed ? `; the suite and the filters leave ${left}` : ""}.`,
    (agent, id, failed, left) =>
      `“${agent}”有 ${failed} 个用例在 ${id} 中未通过${left < failed ? `；按当前的测试集和筛选条件，还剩 ${left} 个` : ""}。`,
  ],
  nothingToResume: [
    (agent: string) => `"${agent}" has no evaluation to resume, so all of its trials run.`,
    (agent) => `“${agent}”没有可以接续的评测，因此运行全部试次。`,
  ],
  stale: [
    (agent: string, id: string, why: string) =>
      `"${agent}" keeps no trial of ${id}, and runs them all again, as ${why}.`,
    (agent, id, why) => `“${agent}”不保留 ${id} 的任何试次，全部重新运行，原因：${why}。`,
  ],
  resumed: [
    (agent: string, id: string, kept: number, run: number) =>
      `"${agent}" keeps ${plural(kept, "trial")} of ${id}, and runs ${run}: those that are new, changed, unfinished, stopped at their plan or lost to an outage.`,
    (agent, id, kept, run) =>
      `“${agent}”保留 ${id} 的 ${kept} 个试次，再运行 ${run} 个，即新增、有改动、未完成、止于计划阶段或因服务故障而丢失的试次。`,
  ],
})

export interface EvalJob extends Selection {
  store: Store
  gate: GateOptions
  baseline?: string
  /** With them, runs that are kept or graded again are also priced again. */
  prices?: Prices
  /** Gives each evaluation its judge, if a model is named and has something to do. */
  openJudge(suite: Suite): Promise<Judging | undefined>
  /** Without it, the trials run in this process. */
  remoteRunner?(suite: Suite, agent: string): Runner
  host?: TrialHost
  failed?: boolean
  resume?: boolean
  perturb: boolean
  retest: boolean
  label?: string
  listener: { note(message: string): void; progress(done: number, total: number): void }
}

/** One agent on one suite, which makes one evaluation. */
interface Plan {
  suite: Suite
  agent: Runner
  about: Omit<Evaluation, "id" | "createdAt">
  slots: Slot[]
  baseline?: Baseline
  judging?: Judging
  files: FileRecord
  /** The evaluation whose trials may be kept. */
  earlier?: Evaluation
}

/** What a command or a program may set in place of a suite's own settings. */
export type GivenSettings = Partial<Pick<TrialSettings, "trials" | "concurrency" | "maxSteps" | "seed" | "guard">> & {
  timeout?: string
}

export function withSettings(
  suite: Suite,
  { trials, concurrency, maxSteps, seed, guard, timeout }: GivenSettings,
): Suite {
  if (guard && suite.wholePolicy.rules.length === 0) throw new InputError(w.nothingToEnforce(suite.file))
  const given = { trials, concurrency, maxSteps, seed, guard, timeout: timeout && parseDuration(timeout) }
  Object.assign(suite.settings, Object.fromEntries(Object.entries(given).filter(([, value]) => value !== undefined)))
  return suite
}

/** An `EvalJob`'s `openJudge`. The judges of all the suites share one limit on requests. */
export function suiteJudges(store: Store, flags: JudgeFlags, prices?: Prices): EvalJob["openJudge"] {
  const open = judgeOpener(store, flags, prices)
  return ({ hasRubrics, wholePolicy, judge }) => open(hasRubrics || mayAskAboutAgreement(wholePolicy), judge)
}

/** Runs the suites. Agents are opened and baselines read first, so that a mistake in the last costs no run of the first. */
export async function runSuites(suites: readonly Suite[], job: EvalJob): Promise<Report[]> {
  checkSelection(suites, job)
  const plans: Plan[] = []
  let failures = 0
  try {
    for (const suite of suites) {
      const names = [...suite.agents.keys()].filter((name) => job.agent?.includes(name) ?? true)
      if (names.length === 0) job.listener.note(w.noSuchAgent(suite.file))
      let files: Promise<ProjectFiles> | undefined
      const readFiles = (): Promise<ProjectFiles> => (files ??= ProjectFiles.of(suite, job.store.name))
      for (const name of names) failures += await plan(suite, name, job, plans, readFiles)
    }
    if (plans.length === 0 && (!job.failed || failures > 0)) throw new InputError(w.noCase)
    let [done, total] = [0, plans.reduce((sum, { slots }) => sum + slots.length, 0)]
    const progress = {
      onMore(trials: number): void {
        total += trials
      },
      onRun: () => job.listener.progress(++done, total),
    }
    const reports: Report[] = []
    for (const suite of suites) {
      const grading = new SuiteGrading(suite, job.gate, job.prices)
      const finishes: (() => Promise<void>)[] = []
      for (const one of plans) if (one.suite === suite) finishes.push(await carryOut(one, grading, job, progress))
      // The spans of one agent may still come while the next one runs.
      for (const finish of finishes) await finish()
      reports.push(...(await grading.conclude()))
    }
    return reports
  } finally {
    await Promise.all(plans.map(({ agent }) => agent.close?.()))
  }
}

export function evaluationNames(suite: Suite, agent: string | undefined): EvaluationNames {
  const file = relative(".", suite.file).replaceAll(sep, "/")
  return { name: suite.name, suite: file, agent, policy: suite.policyFile, guarded: suite.settings.guard }
}

/** Gives how many cases `--failed` found, selected or not. */
async function plan(
  suite: Suite,
  name: string,
  job: EvalJob,
  plans: Plan[],
  readFiles: () => Promise<ProjectFiles>,
): Promise<number> {
  const names = evaluationNames(suite, name)
  let cases = selectCases(suite, job)
  let failures = 0
  if (job.failed) {
    const last = await lastFailures(job.store, names)
    cases = cases.filter(({ id }) => last.cases.has(id))
    failures = last.cases.size
    job.listener.note(
      failures === 0
        ? w.nonePending(name, last.evaluation)
        : w.failedBefore(name, last.evaluation, failures, cases.length),
    )
  }
  if (cases.length === 0) return failures
  const baseline = job.baseline === undefined ? undefined : await loadBaseline(job.baseline, job.store, names)
  const files = await FileRecord.open(job.store, suite, name, readFiles)
  const earlier = job.resume ? await latestOf(job.store, names) : undefined
  const stale = earlier && (await files.whyStale(earlier))
  if (job.resume && !earlier) job.listener.note(w.nothingToResume(name))
  if (stale) job.listener.note(w.stale(name, earlier.id, say(stale)))
  const slots = job.host?.slots ?? slotsOf(cases, suite.settings.trials, job.perturb)
  const isPart = job.host && slots.length < slotsOf(suite.cases, suite.settings.trials, true).length
  plans.push({
    suite,
    about: {
      ...names,
      filtered: cases.length < suite.cases.length || isPart || undefined,
      ...(await originOf(dirname(suite.file), job.label)),
    },
    files,
    earlier: stale ? undefined : earlier,
    baseline,
    judging: await job.openJudge(suite),
    slots,
    agent: job.remoteRunner?.(suite, name) ?? (await localRunner(suite, name, cases)),
  })
  return failures
}

/** Runs the planned trials, and gives the function that grades those that had to wait, retests, and closes the agent. */
async function carryOut(
  { suite, agent, slots, baseline, judging, files, earlier, about }: Plan,
  suiteGrading: SuiteGrading,
  job: EvalJob,
  progress: { onMore(trials: number): void; onRun(): void },
): Promise<() => Promise<void>> {
  const { store, listener } = job
  const recorder = new Recorder(store, { ...about, resumes: earlier?.id })
  const grading = suiteGrading.open(recorder, baseline, agent.warnings, judging)
  await recorder.flush()
  const finished = earlier && (await finishedTrials(store, earlier))
  const parts = { suite, agent, store, recorder, grading, judging, files, finished, host: job.host }
  const trials = new AgentTrials({ ...parts, ...progress, note: listener.note })
  const waiting = await trials.keep(slots)
  if (earlier) listener.note(w.resumed(agent.name, earlier.id, slots.length - waiting.length, waiting.length))
  await trials.run(waiting)
  return async () => {
    await trials.gradeWaiting()
    if (job.retest) await trials.retest(slots)
    await agent.close?.()
    await files.save(recorder.evaluation.id, true)
  }
}
