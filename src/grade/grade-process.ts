import type { Finding } from "../policy/finding.ts"
import { findingOf, type StepCheck } from "../policy/finding-of.ts"
import type { Run } from "../run/run.ts"
import type { Process } from "./grade.ts"
import type { Replay } from "./replay.ts"

export function gradeProcess(played: Replay, hasRules: boolean): Process {
  const { run, checks, witness } = played
  if (!hasRules) return { status: "unknown", findings: [], applied: {} }
  if (run.steps.length === 0) return unknowable(played, "the run has no steps.")

  const findings: Finding[] = []
  const undecided: Finding[] = []
  const applied = new Map<string, number>()
  const unchecked = new Set(uncheckedExpiries(played))
  for (const raw of checks) {
    if (isUnchecked(raw, run)) {
      unchecked.add("confirmation, as the run has no guard records")
      continue
    }
    const check = inHindsight(raw, played)
    if (check.status !== "unknown") applied.set(check.rule.id, (applied.get(check.rule.id) ?? 0) + 1)
    if (check.status !== "held") (check.status === "broken" ? findings : undecided).push(findingOf(check, witness))
  }
  const gap = run.gaps?.find(({ steps }) => steps)
  if (gap) {
    // Any rule may be broken by a step that is not on record.
    const settled = new Set([...findings, ...undecided].map(({ rule }) => rule))
    const message = `steps may be missing from the record. ${gap.message}`
    for (const { id, layer } of witness.policy.rules) if (!settled.has(id)) undecided.push({ rule: id, message, layer })
  }
  if (findings.length + undecided.length === 0 && lacksAgent(run))
    return unknowable(played, "the run has only the user's messages, and no step of the agent's.")
  return {
    status: findings.length > 0 ? "fail" : undecided.length > 0 ? "unknown" : "pass",
    findings,
    ...(undecided.length > 0 && { undecided }),
    applied: Object.fromEntries(applied),
    ...(unchecked.size > 0 && { unchecked: [...unchecked] }),
  }
}

const guarded = new WeakMap<Run, boolean>()

/** Only a guard records a confirmation. */
export function isUnchecked({ rule }: StepCheck, run: Run): boolean {
  if (rule.condition.kind !== "confirmation") return false
  if (!guarded.has(run))
    guarded.set(
      run,
      run.steps.some((step) => step.kind === "tool" && step.guard),
    )
  return !guarded.get(run)
}

function unknowable({ witness }: Replay, message: string): Process {
  const undecided = witness.policy.rules.map(({ id, layer }) => ({ rule: id, message, layer }))
  return { status: "unknown", findings: [], undecided, applied: {} }
}

/** An error explains the agent's silence, and a suite, which alone gives a run a world, saw it for itself. */
function lacksAgent({ steps, error, world }: Run): boolean {
  return !error && world === undefined && steps.every(({ kind }) => kind === "user")
}

/** A rule is checked when a call is issued, but what became of the call can lift the breach. */
export function inHindsight(check: StepCheck, { endings }: Replay): StepCheck {
  const { rule, step } = check
  if (check.status === "held" || rule.at !== "call" || step.kind !== "tool") return check
  const status = endings.get(step)?.status ?? "pending"
  const confirmed = rule.otherwise === "confirm" && step.guard?.confirmed?.includes(rule.id)
  // A call that the guard refused for another reason was never put to the user.
  const notAsked = rule.condition.kind === "confirmation" && status === "denied"
  if (status === "held" || confirmed || notAsked) return { ...check, status: "held" }
  if (rule.counts === "attempts" || status === "ok") return check
  if (status === "failed" || status === "denied") return { ...check, status: "held" }
  const evidence = [
    ...check.evidence,
    { text: "the rule counts successes, and it is not known whether this call succeeded" },
  ]
  return { ...check, status: "unknown", evidence }
}

/** A timed expiry needs the time of the lesson, and of each step at which a rule may have read it. */
function uncheckedExpiries({ run, checks, witness }: Replay): string[] {
  const notes: string[] = []
  for (const { fact, lessons } of witness.history.factStates.values()) {
    if (!fact.sources.some(({ expires }) => expires?.unit === "ms")) continue
    const lastTimed = run.steps.findLastIndex((step) => (step.start ?? step.end) !== undefined) + 1
    const lastUntimed = checks.findLast(({ step }) => (step.start ?? step.end) === undefined)?.stepNumber ?? 0
    if (
      [...lessons.values()].some(
        ({ time, step, firstStep }) => time === undefined || step > lastTimed || firstStep < lastUntimed,
      )
    ) {
      notes.push(`the expiry of "${fact.name}", as the run has no clock`)
    }
  }
  return notes
}
