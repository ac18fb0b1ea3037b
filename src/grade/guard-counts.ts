import type { Grade, GuardCounts, Stops } from "../run/grade.ts"
import { STOPS } from "../run/guard-acts.ts"
import type { Run, Step } from "../run/run.ts"

const OTHERS = ["retried", "unsettled", "unguarded"] as const

type StopsByRule = Stops & Pick<GuardCounts, "rules">

const noStops = (): StopsByRule => ({ denied: 0, held: 0, confirmed: 0, withheld: 0, rules: [] })

export function noGuardCounts(): GuardCounts {
  const { rules, ...stops } = noStops()
  return { ...stops, retried: 0, unsettled: 0, unguarded: 0, rules }
}

function stopsBy({ rules }: StopsByRule, id: string): Stops {
  const known = rules.find((rule) => rule.id === id)
  if (known) return known
  const rule = { id, denied: 0, held: 0, confirmed: 0, withheld: 0 }
  rules.push(rule)
  return rule
}

function note(counts: StopsByRule, stop: keyof Stops, rules: readonly string[] = []): void {
  counts[stop]++
  for (const id of new Set(rules)) stopsBy(counts, id)[stop]++
}

const metGuard = (step: Step): boolean =>
  (step.kind === "tool" && step.guard !== undefined) ||
  (step.kind === "model" && (step.withheld ?? step.guard) !== undefined)

/** What the guard did in one run, or nothing if none shows. A withheld reply with no rules has those of its findings. */
export function guardCountsOf({ steps, guarded }: Run, { process, retries = [] }: Grade): GuardCounts | undefined {
  if (!guarded && !steps.some(metGuard)) return undefined
  const { findings, undecided = [] } = process
  const inDoubt = new Set(retries.filter(({ action }) => action === "reconcile").map(({ step }) => step))
  const counts = noGuardCounts()
  for (const step of steps) {
    if (step.kind !== "tool" && step.kind !== "model") continue
    const { guard } = step
    if (guard?.shadow) {
      counts.shadow ??= noStops()
      const stop = step.kind === "model" ? "withheld" : guard.action === "deny" ? "denied" : "held"
      if ((guard.action ?? "allow") !== "allow") note(counts.shadow, stop, guard.rules)
    }
    if (step.kind === "model") {
      if (!step.withheld) continue
      const found = [...findings, ...undecided].flatMap((finding) => (finding.step === step.id ? finding.rule : []))
      note(counts, "withheld", guard?.rules ?? found)
      continue
    }
    const { status } = step
    // Only a suite knows that every call was meant to pass through the guard.
    if (!guard) counts.unguarded += Number(guarded === true)
    else if (status === "denied" || status === "held") note(counts, status, guard.rules)
    else if (inDoubt.has(step.id)) counts.unsettled++
    if (guard?.confirmed) note(counts, "confirmed", guard.confirmed)
    if (guard?.retried) counts.retried++
  }
  return counts
}

function addStops(total: StopsByRule, more: StopsByRule): void {
  for (const stop of STOPS) {
    total[stop] += more[stop]
    for (const rule of more.rules) stopsBy(total, rule.id)[stop] += rule[stop]
  }
}

export function addGuardCounts(total: GuardCounts, more: GuardCounts): void {
  addStops(total, more)
  for (const count of OTHERS) total[count] += more[count]
  if (!more.shadow) return
  total.shadow ??= noStops()
  addStops(total.shadow, more.shadow)
}
