import { type Message, Sample } from "../base/message.ts"
import { counted } from "../messages/message.ts"
import type { Grade, GuardCounts, RunResult, Stops } from "../run/grade.ts"
import type { Run } from "../run/run.ts"
import type { GuardSummary } from "./evaluation.ts"

/** A grade with what names its run. */
export function resultOf(run: Run, grade: Grade): RunResult {
  const { id, case: name, trial, origin, agent, variant, variantUnmet, tags, cost, duration } = run
  const guard = run.guarded && guardCountsOf(run, grade)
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

const STOPS = ["denied", "held", "confirmed", "withheld"] as const
const COUNTS = [...STOPS, "retried", "unsettled", "unguarded"] as const

function none(): GuardCounts {
  return { denied: 0, held: 0, confirmed: 0, withheld: 0, retried: 0, unsettled: 0, unguarded: 0, rules: [] }
}

function stopsBy({ rules }: GuardCounts, id: string): Stops {
  const known = rules.find((rule) => rule.id === id)
  if (known) return known
  const rule = { id, denied: 0, held: 0, confirmed: 0, withheld: 0 }
  rules.push(rule)
  return rule
}

/** What the guard did in one run. A withheld reply records no rules, so they are read from the findings at its step. */
function guardCountsOf({ steps }: Run, { process, retries = [] }: Grade): GuardCounts {
  const { findings, undecided = [] } = process
  const inDoubt = new Set(retries.filter(({ action }) => action === "reconcile").map(({ step }) => step))
  const counts = none()
  const note = (stop: keyof Stops, rules: readonly string[] = []): void => {
    counts[stop]++
    for (const id of new Set(rules)) stopsBy(counts, id)[stop]++
  }
  for (const step of steps) {
    if (step.kind === "model" && step.withheld) {
      const rules = [...findings, ...undecided].flatMap((finding) => (finding.step === step.id ? finding.rule : []))
      note("withheld", rules)
    }
    if (step.kind !== "tool") continue
    const { guard, status } = step
    if (!guard) counts.unguarded++
    else if (status === "denied" || status === "held") note(status, guard.rules)
    else if (inDoubt.has(step.id)) counts.unsettled++
    if (guard?.confirmed) note("confirmed", guard.confirmed)
    if (guard?.retried) counts.retried++
  }
  return counts
}

/** Adds up what the guard did over an evaluation. */
export class GuardTally {
  /** Absent until a guarded run comes. */
  total?: GuardSummary
  readonly #unguarded = new Sample()

  add({ id, guard, outcome }: RunResult): void {
    if (!guard) return
    this.total ??= { ...none(), stopped: { pass: 0, fail: 0, unknown: 0 } }
    const total = this.total
    for (const count of COUNTS) total[count] += guard[count]
    for (const rule of guard.rules) for (const stop of STOPS) stopsBy(total, rule.id)[stop] += rule[stop]
    if (guard.denied + guard.held + guard.withheld > 0) total.stopped[(outcome.beforeVeto ?? outcome).status]++
    if (guard.unguarded > 0) this.#unguarded.add(id)
  }

  warnings(): Message[] {
    return counted("runs_with_unguarded_calls", this.#unguarded)
  }
}
