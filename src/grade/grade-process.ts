import type { Evidence } from "../policy/evidence/describe-fact.ts"
import { describeCall, mask, type Witness } from "../policy/evidence/quote.ts"
import type { Finding } from "../policy/finding.ts"
import type { Process } from "./grade.ts"
import type { Replay, StepCheck } from "./replay.ts"

export function gradeProcess(played: Replay, hasRules: boolean): Process {
  const { run, checks, witness } = played
  const { rules } = witness.policy
  if (!hasRules) return { status: "unknown", findings: [], applied: {} }
  if (run.steps.length === 0) {
    const undecided = rules.map(({ id, layer }) => ({ rule: id, message: "the run has no steps.", layer }))
    return { status: "unknown", findings: [], undecided, applied: {} }
  }

  const guarded = run.steps.some((step) => step.kind === "tool" && step.guard)
  const findings: Finding[] = []
  const undecided: Finding[] = []
  const applied = new Map<string, number>()
  const unchecked = new Set(uncheckedExpiries(played))
  for (const raw of checks) {
    if (raw.rule.condition.kind === "confirmation" && !guarded) {
      unchecked.add("confirmation, as the run has no guard records")
      continue
    }
    const check = inHindsight(raw, played)
    if (check.status !== "unknown") applied.set(check.rule.id, (applied.get(check.rule.id) ?? 0) + 1)
    if (check.status !== "held") (check.status === "broken" ? findings : undecided).push(findingOf(check, witness))
  }
  return {
    status: findings.length > 0 ? "fail" : undecided.length > 0 ? "unknown" : "pass",
    findings,
    ...(undecided.length > 0 && { undecided }),
    applied: Object.fromEntries(applied),
    ...(unchecked.size > 0 && { unchecked: [...unchecked] }),
  }
}

/** A rule is checked when a call is issued, but what became of the call can lift the breach. */
function inHindsight(check: StepCheck, { endings }: Replay): StepCheck {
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

function findingOf({ rule, step, stepNumber, evidence }: StepCheck, witness: Witness): Finding {
  const reasons = evidence.map((one) => one.text + learnedLater(one, stepNumber, witness)).join("; ")
  const sentences = [/[.?]$/.test(reasons) ? reasons : `${reasons}.`, ...(rule.message ? [rule.message] : [])]
  const call = rule.at === "call" && step.kind === "tool" ? step : undefined
  return {
    rule: rule.id,
    step: step.id,
    stepNumber,
    ...(call && { tool: mask(call.tool, witness), call: describeCall(call, witness) }),
    message: sentences.map((sentence) => mask(sentence, witness)).join(" "),
    layer: rule.layer,
    ...(rule.veto && { veto: true }),
  }
}

function learnedLater({ missing }: Evidence, stepNumber: number, { history }: Witness): string {
  const first = missing && history.factStates.get(missing.fact)?.lessons.get(missing.key)?.firstStep
  return first !== undefined && first > stepNumber ? `; it was learned only later, at step ${first}` : ""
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
