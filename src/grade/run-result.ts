import { type Message, Sample } from "../base/message.ts"
import { counted } from "../messages/message.ts"
import type { Grade, RunResult } from "../run/grade.ts"
import { stopsIn } from "../run/guard-acts.ts"
import type { Run } from "../run/run.ts"
import type { GuardSummary } from "./evaluation.ts"
import { addGuardCounts, guardCountsOf, noGuardCounts } from "./guard-counts.ts"

/** A grade with what names its run. */
export function resultOf(run: Run, grade: Grade): RunResult {
  const { id, case: name, trial, origin, agent, variant, variantUnmet, tags, cost, duration } = run
  const guard = guardCountsOf(run, grade)
  const result = { id, case: name, trial, origin, agent, variant, variantUnmet, tags, cost, duration, guard }
  if (run.costByCurrency) Object.assign(result, { costByCurrency: run.costByCurrency })
  if (run.unpriced) Object.assign(result, { unpriced: run.unpriced })
  return Object.assign(result, grade)
}

/** All that a result says of its run. */
export function steplessRun(result: RunResult): Run {
  const { id, case: name, trial, origin, agent, variant, variantUnmet, tags } = result
  const { cost, costByCurrency, unpriced, duration } = result
  const names = { id, case: name, trial, origin, agent, variant, variantUnmet, tags }
  return { ...names, cost, costByCurrency, unpriced, duration, steps: [] }
}

/** The grade alone. `satisfies` makes a new field of `Grade` an error until it is listed here. */
export function gradeIn(result: Grade): Grade {
  const { verdict, outcome, process, cause, signs, retries, judgements, knowledge } = result
  return { verdict, outcome, process, cause, signs, retries, judgements, knowledge } satisfies Record<
    keyof Grade,
    unknown
  >
}

/** Adds up what the guard did over an evaluation. */
export class GuardTally {
  /** Absent until a guarded run comes. */
  total?: GuardSummary
  readonly #unguarded = new Sample()

  add({ id, guard, outcome }: RunResult): void {
    if (!guard) return
    this.total ??= { ...noGuardCounts(), stopped: { pass: 0, fail: 0, unknown: 0 } }
    const total = this.total
    addGuardCounts(total, guard)
    if (stopsIn(guard) > 0) total.stopped[(outcome.beforeVeto ?? outcome).status]++
    if (guard.unguarded > 0) this.#unguarded.add(id)
  }

  warnings(): Message[] {
    return counted("runs_with_unguarded_calls", this.#unguarded)
  }
}
