import { messageOf } from "../base/input-error.ts"
import { plural } from "../base/plural.ts"
import { Sample } from "../base/sample.ts"
import { type Baseline, Concluder } from "../grade/conclude.ts"
import { Coverage } from "../grade/coverage.ts"
import type { Problem, Summary } from "../grade/evaluation.ts"
import type { GateOptions } from "../grade/gate.ts"
import type { RunResult } from "../grade/grade.ts"
import { gradeAgainst } from "../grade/grade-against.ts"
import { BUNDLED_PRICES, type Prices } from "../judge/price.ts"
import { measureRun } from "../judge/price-run.ts"
import type { Policy } from "../policy/policy.ts"
import type { Report } from "../report/report.ts"
import type { ReadEvent } from "../sources/read-runs.ts"
import type { RecordedGoals } from "./load/load-goals.ts"
import { type GivenOutcomes, OutcomeJoin } from "./outcome-join.ts"
import type { Recorder } from "./recorder.ts"
import { RunNames } from "./run-names.ts"

export interface RecordedJob {
  events: AsyncIterable<ReadEvent>
  policy: Policy
  goals?: RecordedGoals
  prices?: Prices
  passAt?: number
  gate?: GateOptions
  baseline?: Baseline
  outcomes: GivenOutcomes
  recorder: Recorder
  listener: { run(): void; problem(problem: Problem): void; warning(message: string): void }
}

const PROBLEMS_KEPT = 1000

/** Grades and stores runs as they are read. Gives no report when not one run could be read. */
export async function gradeRecorded(job: RecordedJob): Promise<Report | undefined> {
  const { policy, recorder, listener } = job
  const join = new OutcomeJoin(job.outcomes)
  const names = new RunNames()
  const concluder = new Concluder({ rules: policy.rules, gate: job.gate, baseline: job.baseline })
  const coverage = new Coverage({
    ...policy,
    checkedTools: new Set([...(policy.checkedTools ?? []), ...(job.goals?.checkedTools ?? [])]),
  })
  const problems = { count: 0, listed: [] as Problem[] }
  const warnings: string[] = []
  const warn = (message: string): void => {
    warnings.push(message)
    listener.warning(message)
  }
  const refuse = (problem: Problem): void => {
    if (problems.count++ < PROBLEMS_KEPT) problems.listed.push(problem)
    listener.problem(problem)
  }
  const gaps = new Map<string, Sample>()
  let askedOutcome = join.asked || job.goals !== undefined

  policy.warnings.forEach(warn)
  for await (const event of job.events) {
    if ("problem" in event) refuse(event.problem)
    else if ("warning" in event) warn(event.warning)
    else {
      const { run } = event
      join.apply(run)
      names.claim(run)
      for (const { message } of run.gaps ?? []) {
        if (!gaps.has(message)) gaps.set(message, new Sample())
        gaps.get(message)?.add(run.id)
      }
      let result: RunResult
      try {
        if (run.usage) measureRun(run, job.prices ?? BUNDLED_PRICES)
        const { goals, passAt, vars } = job.goals?.of(run) ?? {}
        if (vars) run.vars = vars
        const { played, ...graded } = await gradeAgainst(run, { policy, goals, passAt: job.passAt ?? passAt })
        result = graded.result
        coverage.add(played, result.process)
      } catch (error) {
        refuse({ where: run.origin ?? run.id, message: `The run could not be graded: ${messageOf(error)}` })
        continue
      }
      askedOutcome ||= run.score !== undefined || run.error !== undefined
      concluder.add(result)
      await recorder.add({ run, result })
      listener.run()
    }
  }

  const concluded = concluder.finish({ askedOutcome, unreadable: problems.count })
  const { summary } = concluded
  if (summary.runs === 0) return undefined
  for (const message of [
    [...gaps].map(([message, runs]) => `${runs.describe("run", "had a gap in the record")} ${message}`),
    join.warnings(),
    names.warnings(),
    coverage.warnings(),
    advice(summary, job),
    concluded.warnings,
  ].flat())
    warn(message)
  return recorder.conclude({ ...concluded, warnings, problems })
}

function advice({ asked, partial }: Summary, { passAt, goals }: RecordedJob): string[] {
  return [
    !asked.process &&
      "There is no rule, so the process was not graded and a lucky pass looks like any other. Give a --policy with rules.",
    !asked.outcome &&
      "No run records an outcome. Give --goals FILE, --outcomes FILE, or --outcome fail for known bad cases.",
    partial > 0 &&
      passAt === undefined &&
      !goals &&
      `${plural(partial, "run")} scored between 0 and 1, and so failed. --pass-at sets the passing score.`,
  ].filter((message) => message !== false)
}
