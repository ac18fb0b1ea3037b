import { inOrder } from "../base/collections.ts"
import { InputError, messageOf } from "../base/errors.ts"
import { type Message, Sample } from "../base/message.ts"
import type { RecordedGoals } from "../config/load-goals.ts"
import type { ReadEvent } from "../formats/read-runs.ts"
import { Coverage } from "../grade/coverage.ts"
import type { GateOptions, Problem } from "../grade/evaluation.ts"
import { rubricsOf } from "../grade/judging/check-plan.ts"
import { hasSharedLimit, SharedLimits } from "../grade/limit-uses.ts"
import { measureRun, type Prices } from "../judge/price.ts"
import { NAME_A_JUDGE } from "../messages/en/evaluation.ts"
import { counted, message, messageIn, worded } from "../messages/message.ts"
import { maskValues } from "../messages/values.ts"
import { mayAskAboutAgreement } from "../policy/agreements.ts"
import { mask } from "../policy/evidence/quote.ts"
import { NO_POLICY, type Policy } from "../policy/policy.ts"
import type { Report } from "../report/report.ts"
import type { Run } from "../run/run.ts"
import type { Store } from "../store/store.ts"
import { loadBaseline } from "./baseline.ts"
import type { JudgeFlags } from "./judges.ts"
import { originOf } from "./origin.ts"
import { type GivenOutcomes, OutcomeJoin } from "./outcome-join.ts"
import { judgeOpener, Pipeline, type PlayedRun } from "./pipeline.ts"
import { Recorder } from "./recorder.ts"

export interface RecordedJob {
  /** What is graded, as the user named it. */
  name: string
  events: AsyncIterable<ReadEvent>
  policy: Policy
  policyFile?: string
  goals?: RecordedGoals
  judge: JudgeFlags
  /** Some goals were given as bare questions, which are of no use without a judge. */
  needsJudge?: boolean
  prices: Prices
  passAt?: number
  gate?: GateOptions
  baseline?: string
  label?: string
  outcomes: GivenOutcomes
}

/** It is not told of the warnings that come at the end, which name runs and so wait to be masked with the report. */
interface RecordedListener {
  run?(): void
  problem?(problem: Problem): void
  warning?(warning: Message): void
}

/** A gap names its place, so a large file may have thousands that differ. */
const GAPS_TOLD = 10

/** Grades and stores runs as they are read, or with a shared limit once all are. Gives no report when not one run could be read. */
export async function gradeRecorded(
  job: RecordedJob,
  store: Store,
  listener: RecordedListener,
): Promise<Report | undefined> {
  const { name, policy, goals, prices, passAt, gate } = job
  const hasRubrics = goals?.hasRubrics || rubricsOf({ policy }).length > 0
  const judging = await judgeOpener(store, job.judge, prices)(hasRubrics || mayAskAboutAgreement(policy), goals?.judge)
  if (!judging && job.needsJudge) throw new InputError(`--ask needs a model. ${NAME_A_JUDGE}`)
  const baseline = job.baseline === undefined ? undefined : await loadBaseline(job.baseline, store, { name })
  const recorder = new Recorder(store, { name, policy: job.policyFile, ...(await originOf(".", job.label)) })
  const checkedTools = new Set([...(policy.checkedTools ?? []), ...(goals?.checkedTools ?? [])])
  const coverage = new Coverage({ ...policy, checkedTools })
  const hasPolicy = policy !== NO_POLICY
  const pipeline = new Pipeline({ recorder, policy, hasPolicy, coverage, gate, baseline, judging })
  const [join, names, gaps] = [new OutcomeJoin(job.outcomes), new RunNames(), new GapCounts()]
  const early: Message[] = []
  const warn = (warning: Message): void => {
    early.push(warning)
    listener.warning?.(warning)
  }
  let [runs, partial, askedOutcome] = [0, 0, join.asked || goals !== undefined]

  const admit = (run: Run): void => {
    join.apply(run)
    names.claim(run)
  }
  // The call that used up a limit may be in the last file, so then no run is graded before all are read.
  const shared = hasSharedLimit(policy) ? new SharedLimits(policy) : undefined
  const applied = shared ? { ...policy, usedBeside: shared.beside } : policy
  const events = shared
    ? (await import("./spool.ts")).afterSeeingAll(job.events, (event) => {
        if (!("run" in event)) return
        admit(event.run)
        shared.add(event.run)
      })
    : job.events

  const gradeEvent = async (event: ReadEvent): Promise<Exclude<ReadEvent, { run: Run }> | PlayedRun> => {
    if (!("run" in event)) return event
    const { run } = event
    if (!shared) admit(run)
    try {
      if (run.usage) measureRun(run, prices)
      const { vars, expected, ...own }: ReturnType<RecordedGoals["of"]> = goals?.of(run) ?? {}
      if (vars) run.vars = vars
      if (expected) run.expected = expected
      return await pipeline.grade(run, { ...own, policy: applied, passAt: passAt ?? own.passAt })
    } catch (error) {
      const why = message("run_not_graded", { error: messageOf(error) })
      return { problem: { where: run.origin ?? run.id, ...worded(why) } }
    }
  }

  for (const warning of policy.warnings) warn(warning)
  if (hasRubrics && !judging) warn(message("no_judge_named"))
  for await (const event of inOrder(events, judging?.width ?? 1, gradeEvent)) {
    if ("problem" in event) {
      pipeline.refuse(event.problem)
      listener.problem?.(event.problem)
    } else if ("warning" in event) warn(event.warning)
    else {
      runs++
      if (event.result.outcome.partial) partial++
      askedOutcome ||= event.run.score !== undefined || event.run.error !== undefined
      gaps.add(event)
      await recorder.add(pipeline.count(event))
      listener.run?.()
    }
  }
  if (runs === 0) return undefined

  const warnings = [
    early,
    gaps.warnings(),
    join.warnings(),
    judging?.warnings() ?? [],
    names.warnings(),
    coverage.warnings(),
    policy.rules.length > 0 ? [] : message("process_not_graded"),
    askedOutcome ? [] : message("outcome_not_graded"),
    counted("partial_scores_failed", { count: passAt === undefined && !goals ? partial : 0 }),
  ]
  return pipeline.conclude({ askedOutcome, warnings: warnings.flat() })
}

class GapCounts {
  readonly #told = new Map<string, { gap: Message; runs: Sample }>()
  readonly #others = new Sample()

  add({ run, played }: PlayedRun): void {
    let hasOther = false
    for (const recorded of run.gaps ?? []) {
      const gap = maskValues(messageIn(recorded, recorded.message), (text) => mask(text, played.state))
      const key = JSON.stringify(gap)
      if (!this.#told.has(key) && this.#told.size < GAPS_TOLD) this.#told.set(key, { gap, runs: new Sample() })
      this.#told.get(key)?.runs.add(run.id)
      hasOther ||= !this.#told.has(key)
    }
    if (hasOther) this.#others.add(run.id)
  }

  warnings(): Message[] {
    return [
      ...[...this.#told.values()].flatMap(({ gap, runs }) => counted("runs_with_gap", { ...runs, gap })),
      ...counted("runs_with_other_gaps", this.#others),
    ]
  }
}

/** Keeps run ids unique in one evaluation, and notes names that repeat: the same file may have been given twice. */
export class RunNames {
  /** How many runs have had each id. */
  readonly #ids = new Map<string, number>()
  /** By case. Many cases have only one trial, which is kept without the cost of a set. */
  readonly #trials = new Map<string, number | Set<number>>()
  readonly #repeatedIds = new Sample()
  readonly #repeatedTrials = new Sample<{ name: string; trial: number }>()

  claim(run: Run): void {
    const { id } = run
    let copies = this.#ids.get(id) ?? 0
    if (copies > 0) this.#repeatedIds.add(id)
    while (this.#ids.has(run.id)) run.id = `${id}~${++copies}`
    this.#ids.set(run.id, 1).set(id, Math.max(copies, 1))
    if (run.case !== undefined && run.trial !== undefined) this.#claimTrial(run.case, run.trial)
  }

  #claimTrial(name: string, trial: number): void {
    const earlier = this.#trials.get(name)
    const trials = typeof earlier === "number" ? new Set([earlier]) : earlier
    if (trials?.has(trial)) this.#repeatedTrials.add({ name, trial })
    this.#trials.set(name, trials?.add(trial) ?? trial)
  }

  warnings(): Message[] {
    return [...counted("run_ids_repeated", this.#repeatedIds), ...counted("trials_repeated", this.#repeatedTrials)]
  }
}
