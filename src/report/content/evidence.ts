import { plural } from "../../base/wording.ts"
import type { Summary } from "../../grade/evaluation.ts"
import { count, score, shellWord } from "../../messages/figures.ts"
import { bilingual, say, sayOf } from "../../messages/language.ts"
import { messageIn } from "../../messages/message.ts"
import { messagesIn, repeats } from "../../messages/values.ts"
import type { Finding } from "../../run/finding.ts"
import type { Cause, GoalResult, Outcome, Retry, RunResult, Sign } from "../../run/grade.ts"
import type { Layer } from "../../run/layer.ts"
import { findingText } from "./finding-text.ts"
import { guardActs } from "./guard.ts"
import { aside, clauses, stopped, titled } from "./punctuation.ts"
import { terms } from "./words.ts"

const w = bilingual({
  stateAt: [
    (subject: string, state: string, step?: number) =>
      `${subject} ${state}${step === undefined ? "" : ` at step ${step}`}`,
    (subject, state, step) =>
      `${subject}${subject.endsWith("）") ? "" : " "}${step === undefined ? "" : `在第 ${step} 步`}${state}`,
  ],
  broken: ["broken", "被违反"],
  undecided: ["undecided", "无法判定"],
  layer: [(layer: Layer) => `layer: ${layer}`, (layer) => `环节：${terms.layer(layer)}`],
  weight: [(weight: number) => `weight ${weight}`, (weight) => `权重 ${weight}`],
  goal: [(title: string) => `Goal ${title}`, (title) => `目标 ${title}`],
  bases: [
    {
      rule: "from a broken rule",
      goal: "from a missed goal",
      record: "from the run's own record",
      expected: "compared with the expected actions",
      passing_run: "compared with a passing run",
      sign: "from a sign",
      judge: "a judge's view",
    },
    {
      rule: "根据被违反的规则",
      goal: "根据未达成的目标",
      record: "根据运行自身的记录",
      expected: "与预期操作对比得出",
      passing_run: "与通过的运行对比得出",
      sign: "根据可疑迹象",
      judge: "评审模型的看法",
    },
  ],
  comparedWith: [
    (run: string, evaluation?: string) =>
      `compared with the passing run ${run}${evaluation === undefined ? "" : ` of the evaluation ${evaluation}`}`,
    (run, evaluation) => `与${evaluation === undefined ? "" : `评测 ${evaluation} 中`}通过的运行 ${run} 对比得出`,
  ],
  noteAt: [(step: number) => `Note at step ${step}`, (step) => `第 ${step} 步的提示`],
  signAt: [(step: number) => `Sign at step ${step}`, (step) => `第 ${step} 步的可疑迹象`],
  moreSigns: [(n: number) => `… and ${plural(n, "more sign")}.`, (n) => `……另有 ${count(n)} 处可疑迹象。`],
  retry: [
    { retry: "Safe to retry", fail: "Do not retry", reconcile: "Do not retry, but check what it did" },
    { retry: "可以放心重试", fail: "不要重试", reconcile: "不要重试，先核实它是否已生效" },
  ],
  beforeVeto: [
    (outcome: string) => `Without the veto, the outcome was ${outcome}`,
    (outcome) => `若不计一票否决，结果${outcome}`,
  ],
  outcomeUnknown: ["Outcome unknown", "结果未知"],
  noRuleApplied: ["no rule applied", "没有适用的规则"],
})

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

/** A rule's id and description, shown as the format shows users' text. */
export function described(
  id: string,
  description: string | undefined,
  show: (text: string) => string = String,
): string {
  return id + aside(description && show(description))
}

/** Such as "identity-first broken at step 14 (veto)". `id` is the rule's, as the format shows it. */
export function findingTitle(finding: ShownFinding, id = finding.rule, show?: (text: string) => string): string {
  const { undecided, stepNumber, veto, layer, description } = finding
  // A broken rule is of the layer `guard` unless it says otherwise.
  const details = aside(veto && terms.veto, !undecided && layer && layer !== "guard" && w.layer(layer))
  return w.stateAt(described(id, description, show), undecided ? w.undecided : w.broken, stepNumber) + details
}

export const findingAndCall = (finding: ShownFinding): string =>
  clauses(findingTitle(finding), finding.call ?? finding.tool)

/** For formats that hold plain text. */
export function evidenceLine(finding: ShownFinding): string {
  return titled(findingAndCall(finding), findingText(finding))
}

export function ruleIds(findings: readonly Finding[] = []): string[] {
  return [...new Set(findings.map(({ rule }) => rule))]
}

export function causeText(cause: Cause): string {
  const { stepNumber, layer } = cause
  const namesStep = stepNumber === undefined || messagesIn(cause).some(({ values }) => values?.step === stepNumber)
  return (
    say(cause) +
    aside(
      !namesStep && terms.step(stepNumber),
      layer !== undefined && w.layer(layer),
      isInferred(cause) && basisText(cause),
    )
  )
}

/** Such a cause says more than the run's findings and goals do. */
export function isInferred({ basis }: Cause): boolean {
  return basis === "expected" || basis === "passing_run" || basis === "sign" || basis === "judge"
}

export function basisText({ basis, passingRun }: Cause): string | undefined {
  if (basis !== "passing_run" || !passingRun) return basis && w.bases[basis]
  return w.comparedWith(shellWord(passingRun.id), passingRun.evaluation)
}

/** Good runs try writes that are refused too, so that sign alone is no reason to open one. */
export const isNote = ({ code }: Sign): boolean => code === "refused_write"

export const isWorthALook = ({ signs }: RunResult): boolean => signs?.some((sign) => !isNote(sign)) ?? false

/** The signs that the run's cause does not already stand for. */
export function ownSigns({ signs = [], cause }: RunResult): Sign[] {
  return signs.filter(({ step, code }) => !(cause?.basis === "sign" && cause.step === step && cause.code === code))
}

export const signTitle = (sign: Sign): string => (isNote(sign) ? w.noteAt : w.signAt)(sign.stepNumber)

export const signLine = (sign: Sign): string => titled(signTitle(sign), say(sign))

const SIGNS_SHOWN = 3

function signNotes(result: RunResult): string[] {
  const signs = ownSigns(result).sort((one, other) => Number(isNote(one)) - Number(isNote(other)))
  const hidden = signs.length - SIGNS_SHOWN
  return [...signs.slice(0, SIGNS_SHOWN).map(signLine), ...(hidden > 0 ? [w.moreSigns(hidden)] : [])]
}

export function retryText(retry: Retry): string {
  return stopped(titled(w.retry[retry.action], sayOf(retry, retry.reason)))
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
  const isPartial = value !== undefined && value > 0 && value < 1
  return stopped(w.beforeVeto(terms.outcome[status]) + aside(isPartial && terms.score(score(value))))
}

/** Such as "refunded missed (weight 0.3; layer: reply)". `id` is the goal's, as the format shows it. */
export function goalTitle(goal: GoalResult, id = goal.id): string {
  const { status, veto, weight, layer, stepNumber, score: level } = goal
  return (
    w.stateAt(id, terms.goalStatus[status], stepNumber) +
    aside(
      level !== undefined && terms.level(level),
      veto ? terms.veto : weight !== undefined && w.weight(weight),
      status === "missed" && layer && w.layer(layer),
    )
  )
}

export function goalReason({ code, values, message }: GoalResult, withCel = false): string | undefined {
  return message && findingText({ code, values, message }, withCel)
}

/** What the findings do not already say about why the outcome is wrong or unknown. A note may have several lines. */
export function outcomeNotes(result: RunResult, asked: Asked, withCel = false): string[] {
  const acts = result.guard && guardActs(result.guard)
  return [...ownNotes(result, asked, withCel), ...(acts ? [acts] : []), ...signNotes(result)]
}

/** Of the Python exceptions that ended the run or came out of its goals. */
export function tracebacksOf({ outcome }: RunResult): string[] {
  return [outcome, ...(outcome.goals ?? [])].flatMap(({ traceback }) => traceback ?? [])
}

function ownNotes(result: RunResult, asked: Asked, withCel: boolean): string[] {
  const { outcome, process, cause } = result
  const open = (outcome.goals ?? []).filter(({ status }) => status === "missed" || status === "unknown")
  const goals = open.map((goal) => {
    const [title, why] = [w.goal(goalTitle(goal)), goalReason(goal, withCel)]
    return why ? titled(title, why) : stopped(title)
  })
  const reason = outcome.reason === undefined ? undefined : messageIn(outcome, outcome.reason)
  if (outcome.status === "unknown") {
    if (!asked.outcome) return []
    return [reason ? titled(w.outcomeUnknown, say(reason)) : stopped(w.outcomeUnknown), ...goals]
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
  if (reason && !(shown && repeats(messageIn(shown, shown.message), reason))) notes.push(say(reason))
  return [...notes, ...goals]
}

/** Short marks that go beside a run's name. */
export function tagsOf(result: RunResult, asked: Asked): string[] {
  const { partial, score: value } = result.outcome
  const { status, applied } = result.process
  const tags: string[] = []
  if (partial) tags.push(clauses(terms.partial, value !== undefined && terms.score(score(value))))
  if (asked.process && status === "pass" && Object.keys(applied).length === 0) tags.push(w.noRuleApplied)
  return tags
}
