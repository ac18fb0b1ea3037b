import { plural } from "../../base/wording.ts"
import type { Summary } from "../../grade/evaluation.ts"
import { score, shellWord } from "../../messages/figures.ts"
import { messageIn, text, textOf } from "../../messages/message.ts"
import { messagesIn, repeats } from "../../messages/values.ts"
import type { Finding } from "../../run/finding.ts"
import type { Basis, Cause, GoalResult, Outcome, Retry, RunResult, Sign } from "../../run/grade.ts"
import { guardActs } from "./guard.ts"

export type Asked = Summary["asked"]

/** A finding, whether its rule was broken or left undecided. */
export interface ShownFinding extends Finding {
  undecided?: true
}

/** Broken rules first. */
export function findingsOf({ process }: RunResult): ShownFinding[] {
  return [
    ...process.findings,
    ...(process.undecided ?? []).map((finding) => ({ ...finding, undecided: true as const })),
  ]
}

/** The words that follow a rule's id, such as "broken at step 14 (veto)". */
export function whatHappened({ undecided, stepNumber, veto, layer }: ShownFinding): string {
  const where = stepNumber === undefined ? "" : ` at step ${stepNumber}`
  // A broken rule is of the layer `guard` unless it says otherwise.
  const details = [veto && "veto", !undecided && layer && layer !== "guard" && `layer: ${layer}`]
    .filter(Boolean)
    .join("; ")
  return `${undecided ? "undecided" : "broken"}${where}${details && ` (${details})`}`
}

/** What follows a rule's id where it has a description, shown as the format shows users' text. */
export function described({ description }: { description?: string }, show: (text: string) => string = String): string {
  return description ? ` (${show(description)})` : ""
}

/** For formats that hold plain text. */
export function evidenceLine(evidence: ShownFinding): string {
  const call = evidence.call ?? evidence.tool
  return `${evidence.rule}${described(evidence)} ${whatHappened(evidence)}${call === undefined ? "" : `, ${call}`}: ${text(evidence)}`
}

export function ruleIds(findings: readonly Finding[] = []): string[] {
  return [...new Set(findings.map(({ rule }) => rule))]
}

export function causeText(cause: Cause): string {
  const { stepNumber, layer } = cause
  const namesStep = stepNumber === undefined || messagesIn(cause).some(({ values }) => values?.step === stepNumber)
  const details = [
    !namesStep && `step ${stepNumber}`,
    layer !== undefined && `layer: ${layer}`,
    isInferred(cause) && basisText(cause),
  ].filter(Boolean)
  return details.length === 0 ? text(cause) : `${text(cause)} (${details.join("; ")})`
}

/** Such a cause says more than the run's findings and goals do. */
export function isInferred({ basis }: Cause): boolean {
  return basis === "expected" || basis === "passing_run" || basis === "sign" || basis === "judge"
}

const BASES: Record<Basis, string> = {
  rule: "from a broken rule",
  goal: "from a missed goal",
  record: "from the run's own record",
  expected: "compared with the expected actions",
  passing_run: "compared with a passing run",
  sign: "from a sign",
  judge: "a judge's view",
}

export function basisText({ basis, passingRun }: Cause): string | undefined {
  if (basis !== "passing_run" || !passingRun) return basis && BASES[basis]
  const of = passingRun.evaluation === undefined ? "" : ` of the evaluation ${passingRun.evaluation}`
  return `compared with the passing run ${shellWord(passingRun.id)}${of}`
}

/** Good runs try writes that are refused too, so that sign alone is no reason to open one. */
export const isNote = ({ code }: Sign): boolean => code === "refused_write"

export const isWorthALook = ({ signs }: RunResult): boolean => signs?.some((sign) => !isNote(sign)) ?? false

/** The signs that the run's cause does not already stand for. */
export function ownSigns({ signs = [], cause }: RunResult): Sign[] {
  return signs.filter(({ step, code }) => !(cause?.basis === "sign" && cause.step === step && cause.code === code))
}

export const signTitle = (sign: Sign): string => `${isNote(sign) ? "Note" : "Sign"} at step ${sign.stepNumber}`

export const signLine = (sign: Sign): string => `${signTitle(sign)}: ${text(sign)}`

const SIGNS_SHOWN = 3

function signNotes(result: RunResult): string[] {
  const signs = ownSigns(result).sort((one, other) => Number(isNote(one)) - Number(isNote(other)))
  const hidden = signs.length - SIGNS_SHOWN
  return [
    ...signs.slice(0, SIGNS_SHOWN).map(signLine),
    ...(hidden > 0 ? [`… and ${plural(hidden, "more sign")}.`] : []),
  ]
}

const RETRY_ADVICE: Record<Retry["action"], string> = {
  retry: "Safe to retry",
  fail: "Do not retry",
  reconcile: "Do not retry, but check what it did",
}

export function retryText(retry: Retry): string {
  return `${RETRY_ADVICE[retry.action]}: ${textOf(retry, retry.reason)}.`
}

/** What may follow the call that a failure is blamed on. */
export function retryOfCause({ cause, retries }: Pick<RunResult, "cause" | "retries">): Retry | undefined {
  return cause?.kind === "environment" ? retries?.find(({ step }) => step === cause.step) : undefined
}

export function retryNote(result: RunResult): string | undefined {
  const retry = retryOfCause(result)
  return retry && retryText(retry)
}

export function beforeVetoText({ status, score: value }: NonNullable<Outcome["beforeVeto"]>): string {
  const partial = value !== undefined && value > 0 && value < 1 ? ` (score ${score(value)})` : ""
  return `Without the veto, the outcome was ${{ pass: "right", fail: "wrong", unknown: "unknown" }[status]}${partial}.`
}

/** The words that follow a goal's id, such as "missed (weight 0.3; layer: reply)". */
export function goalTitle({ status, veto, weight, layer, stepNumber, score: level }: GoalResult): string {
  const details = [
    level !== undefined && `level ${level}`,
    veto ? "veto" : weight !== undefined && `weight ${weight}`,
    status === "missed" && layer && `layer: ${layer}`,
  ].filter(Boolean)
  const where = stepNumber === undefined ? "" : ` at step ${stepNumber}`
  return `${status.replace("_", " ")}${where}${details.length > 0 ? ` (${details.join("; ")})` : ""}`
}

export function goalLine(goal: GoalResult): string {
  return `${goal.id} ${goalTitle(goal)}${goal.message ? `: ${textOf(goal, goal.message)}` : ""}`
}

/** What the findings do not already say about why the outcome is wrong or unknown. A note may have several lines. */
export function outcomeNotes(result: RunResult, asked: Asked): string[] {
  const acts = result.guard && guardActs(result.guard)
  return [...ownNotes(result, asked), ...(acts ? [acts] : []), ...signNotes(result)]
}

/** Of the Python exceptions that ended the run or came out of its goals. */
export function tracebacksOf({ outcome }: RunResult): string[] {
  return [outcome, ...(outcome.goals ?? [])].flatMap(({ traceback }) => traceback ?? [])
}

function ownNotes(result: RunResult, asked: Asked): string[] {
  const { outcome, process, cause } = result
  const open = (outcome.goals ?? []).filter(({ status }) => status === "missed" || status === "unknown")
  const goals = open.map((goal) => `Goal ${goalLine(goal)}${goal.message ? "" : "."}`)
  const reason = outcome.reason === undefined ? undefined : messageIn(outcome, outcome.reason)
  if (outcome.status === "unknown") {
    if (!asked.outcome) return []
    return [reason ? `Outcome unknown: ${text(reason)}` : "Outcome unknown.", ...goals]
  }
  if (outcome.beforeVeto) return asked.outcome ? [...goals, beforeVetoText(outcome.beforeVeto)] : []
  const notes: string[] = []
  // Where a rule broke or a goal is to blame, the cause only repeats it.
  const isKnown =
    process.findings.length > 0 || (goals.length > 0 && cause?.kind !== "environment" && reason === undefined)
  const shown = isKnown && !(cause && isInferred(cause)) ? undefined : cause
  if (shown) notes.push(causeText(shown))
  const retry = retryNote(result)
  if (retry) notes.push(retry)
  if (reason && !(shown && repeats(messageIn(shown, shown.message), reason))) notes.push(text(reason))
  return [...notes, ...goals]
}

/** Short marks that go beside a run's name. */
export function tagsOf(result: RunResult, asked: Asked): string[] {
  const { partial, score: value } = result.outcome
  const { status, applied } = result.process
  const tags: string[] = []
  if (partial) tags.push(value === undefined ? "partial" : `partial, score ${score(value)}`)
  if (asked.process && status === "pass" && Object.keys(applied).length === 0) tags.push("no rule applied")
  return tags
}
