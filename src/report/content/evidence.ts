import type { Summary } from "../../grade/evaluation.ts"
import type { Cause, Outcome, RunResult } from "../../grade/grade.ts"
import type { Finding } from "../../policy/finding.ts"
import { score } from "./words.ts"

export type Asked = Summary["asked"]

/** A finding, whether its rule was broken or left undecided. */
export interface Evidence extends Finding {
  undecided?: true
}

/** Broken rules first. */
export function evidenceOf({ process }: RunResult): Evidence[] {
  return [
    ...process.findings,
    ...(process.undecided ?? []).map((finding) => ({ ...finding, undecided: true as const })),
  ]
}

/** The words that follow a rule's id, such as "broken at step 14 (veto)". */
export function whatHappened({ undecided, stepNumber, veto }: Evidence): string {
  const where = stepNumber === undefined ? "" : ` at step ${stepNumber}`
  return `${undecided ? "undecided" : "broken"}${where}${veto ? " (veto)" : ""}`
}

/** For formats that hold plain text. */
export function evidenceLine(evidence: Evidence): string {
  const call = evidence.call ?? evidence.tool
  return `${evidence.rule} ${whatHappened(evidence)}${call === undefined ? "" : `, ${call}`}: ${evidence.message}`
}

export function ruleIds(findings: readonly Finding[] = []): string[] {
  return [...new Set(findings.map(({ rule }) => rule))]
}

function noRuleApplied({ process }: RunResult): boolean {
  return process.status === "pass" && Object.keys(process.applied).length === 0
}

export function causeText({ message, stepNumber, layer }: Cause): string {
  const namesStep = stepNumber === undefined || new RegExp(`\\bstep ${stepNumber}\\b`, "i").test(message)
  const details = [namesStep ? "" : `step ${stepNumber}`, layer === undefined ? "" : `layer: ${layer}`].filter(Boolean)
  return details.length === 0 ? message : `${message} (${details.join("; ")})`
}

export function beforeVetoText({ status }: NonNullable<Outcome["beforeVeto"]>): string {
  return `Without the veto, the outcome was ${{ pass: "right", fail: "wrong", unknown: "unknown" }[status]}.`
}

/** What the findings do not already say about why the outcome is wrong or unknown. */
export function outcomeNotes({ outcome, process, cause }: RunResult, asked: Asked): string[] {
  if (outcome.status === "unknown") {
    return asked.outcome
      ? [outcome.reason === undefined ? "Outcome unknown." : `Outcome unknown: ${outcome.reason}`]
      : []
  }
  if (outcome.beforeVeto) return asked.outcome ? [beforeVetoText(outcome.beforeVeto)] : []
  const notes: string[] = []
  // Where a rule broke, the cause only repeats the first finding.
  if (cause && process.findings.length === 0) notes.push(causeText(cause))
  const { reason } = outcome
  if (reason !== undefined && !notes.some((note) => note.includes(reason))) notes.push(reason)
  return notes
}

/** Short marks that go beside a run's name. */
export function tagsOf(result: RunResult, asked: Asked): string[] {
  const { partial, score: value } = result.outcome
  const tags: string[] = []
  if (partial) tags.push(value === undefined ? "partial" : `partial, score ${score(value)}`)
  if (asked.process && noRuleApplied(result)) tags.push("no rule applied")
  return tags
}
