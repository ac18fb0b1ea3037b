import { inOrder } from "../base/collections.ts"
import { InputError } from "../base/errors.ts"
import { type Message, Sample } from "../base/message.ts"
import { loadBaseline } from "../evaluation/baseline.ts"
import { needSteps } from "../evaluation/kept-baseline.ts"
import { Recorder } from "../evaluation/recorder.ts"
import type { Evaluation } from "../grade/evaluation.ts"
import { hasSharedLimit, SharedLimits } from "../grade/limit-uses.ts"
import { counted } from "../messages/message.ts"
import { allRuns } from "../report/content/tables.ts"
import type { Report } from "../report/report.ts"
import type { RunResult } from "../run/grade.ts"
import { swapExpected, swapOf } from "../run/rename.ts"
import type { Run } from "../run/run.ts"
import type { GradedRun } from "../store/runs/graded-run.ts"
import type { Store } from "../store/store.ts"
import { type EvalJob, evaluationNames } from "./evaluate.ts"
import { SuiteGrading } from "./grading.ts"
import { trialKeys } from "./plan-trials.ts"
import type { Suite } from "./suite.ts"

export async function evaluationToRegrade(store: Store, id: string): Promise<Evaluation> {
  const evaluation = await store.getEvaluation(id)
  if (!evaluation) throw new InputError(`There is no evaluation "${id}". \`nofluke show\` lists the evaluations.`)
  needSteps(evaluation)
  if (evaluation.conclusion) return evaluation
  throw new InputError(
    `The evaluation ${id} is still running, or was interrupted. Finish it with --resume, which also grades afresh.`,
  )
}

/** Applies a suite's goals and rules to stored runs, as a new evaluation. No agent runs. */
export async function regrade(
  earlier: Evaluation,
  suite: Suite,
  job: Pick<EvalJob, "store" | "gate" | "prices" | "baseline" | "label" | "listener" | "openJudge">,
): Promise<Report[]> {
  const { store } = job
  const names = evaluationNames(suite, earlier.agent)
  const baseline = job.baseline === undefined ? undefined : await loadBaseline(job.baseline, store, names)
  // The runs show the agent as it was then.
  const { commit, branch, dirty, ciUrl, filtered } = earlier
  const label = job.label ?? earlier.label
  const recorder = new Recorder(store, {
    ...names,
    commit,
    branch,
    dirty,
    ciUrl,
    filtered,
    label,
    regrades: earlier.id,
  })
  const grading = new SuiteGrading(suite, job.gate, job.prices)
  const warnings: Message[] = []
  const judging = await job.openJudge(suite)
  const { grade } = grading.open(recorder, baseline, warnings, judging)
  const cases = new Map(suite.cases.map((one) => [one.id, one]))
  const keyOf = trialKeys(suite, earlier.agent ?? "")
  const [gone, changed] = [new Sample(), new Sample()]
  const shared = new Set([...(suite.standard.goals ?? []), ...suite.standard.policy.rules].map(({ id }) => id))
  let [done, lostChecks] = [0, 0]

  // Recorded runs share the limits across conversations, as they did in `grade`. A suite's own trials add nothing.
  const { policy } = suite.standard
  const limits = hasSharedLimit(policy) ? new SharedLimits(policy) : undefined
  if (limits)
    for await (const { id } of store.results(earlier.id)) limits.add((await store.getRun(id, earlier.id))?.run as Run)
  const sharing = (standard: typeof suite.standard): typeof suite.standard =>
    limits ? { ...standard, policy: { ...standard.policy, usedBeside: limits.beside } } : standard

  const again = async ({ id, key, retest, outcome, process }: RunResult): Promise<GradedRun> => {
    const run = (await store.getRun(id, earlier.id))?.run as Run
    const own = cases.get(run.case ?? "")
    const perturbation = own?.perturbations.find((one) => one.id === run.variant)
    const checks = [...(outcome.goals ?? []).map((goal) => goal.id), ...Object.keys(process.applied)]
    if (!own && checks.some((check) => !shared.has(check))) lostChecks++
    if (!own) gone.add(id)
    else if (key !== undefined && key !== keyOf({ case: own, perturbation, trial: run.trial ?? 0 })) changed.add(id)
    // Only the trial could tell whether its perturbation left the task as it was.
    const applies = own && (run.variant === undefined || run.expected)
    const written = applies ? own.expected : undefined
    const renamed = written && run.renames ? swapExpected(written, swapOf(run.renames)) : written
    const now = own ? { ...run, tags: own.tags, expected: renamed } : run
    return grade(now, sharing(own?.standard ?? suite.standard), { key, retest })
  }
  // A retest is counted only after every planned trial.
  for (const retests of [false, true])
    for await (const graded of inOrder(store.results(earlier.id, { retests }), judging?.width ?? 1, again)) {
      await recorder.add(graded)
      if (!graded.result.retest)
        job.listener.progress(++done, earlier.conclusion ? allRuns(earlier.conclusion.summary) : done)
    }
  warnings.push(...counted("regraded_without_case", gone), ...counted("regraded_from_other_case", changed))
  return grading.conclude(counted("runs_lost_checks", { count: lostChecks }))
}
