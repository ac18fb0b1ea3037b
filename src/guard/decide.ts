import { findingOf, type RuleCheck } from "../policy/check-rule.ts"
import { mask } from "../policy/evidence/quote.ts"
import { expressionsOfRule, type RunState } from "../policy/policy.ts"
import type { ModelStep, ToolStep } from "../run/run.ts"
import type { SessionLog } from "./session-log.ts"
import type { Decision } from "./types.ts"

/** What the policy says of a call or a reply, before any confirmation is looked for. */
export interface Ruling extends Pick<Decision, "action" | "findings" | "undecided"> {
  /** The rules behind the action. */
  rules: string[]
  /** Why, for the model and the user. */
  why: string
}

export function allowed(): Ruling {
  return { action: "allow", rules: [], why: "", findings: [], undecided: [] }
}

export function ruleOnCall(log: SessionLog, step: ToolStep, idempotencyKey: string | undefined): Ruling {
  const ruling = rulingOf(log.engine.check(step), step, log)
  const earlier = ruling.action === "deny" ? undefined : log.repeatedBy(step, idempotencyKey)
  if (earlier === undefined) return ruling
  const why =
    earlier.status === "pending"
      ? `The same operation was started at step ${earlier.step}, has not returned yet, and may have taken effect. Do not repeat it: wait for its result.`
      : `The same operation was tried at step ${earlier.step}, and may have taken effect. Do not repeat it, in these or other words: tell the user that it has to be checked first.`
  return { ...ruling, action: "deny", rules: [], why }
}

export function ruleOnReply(log: SessionLog, step: ModelStep): Ruling {
  return rulingOf(log.engine.checkReply(step), step, log)
}

/** A denial outranks a confirmation, so the user is never asked about a call that cannot run. */
function rulingOf(checks: readonly RuleCheck[], step: ToolStep | ModelStep, log: SessionLog): Ruling {
  const unmet = checks.filter(({ rule, status }) => status !== "kept" && !rule.condition.rubric)
  if (unmet.length === 0) return allowed()
  const state = log.runState(step.kind === "tool" ? step : { reply: step.text })
  const found = unmet.map((check) => ({
    ...check,
    finding: findingOf({ ...check, step, stepNumber: Number(step.id) }, state),
  }))
  const denying = found.filter(({ rule }) => rule.otherwise === "deny")
  const decisive = denying.length > 0 ? denying : found
  const reasons = decisive.map(
    ({ rule, status, finding }) =>
      `Rule "${rule.id}"${finding.description ? ` (${finding.description})` : ""}: ${reasonForModel({ rule, status }, finding.message, state)}`,
  )
  return {
    action: denying.length > 0 ? "deny" : "confirm",
    rules: decisive.map(({ rule }) => rule.id),
    why: [...reasons, ...(step.kind === "tool" ? howToGetAgreement(denying) : [])].join(" "),
    findings: found.filter(({ status }) => status === "broken").map(({ finding }) => finding),
    undecided: found.filter(({ status }) => status === "unknown").map(({ finding }) => finding),
  }
}

/** The guard asks no judge, so the way past an unclear answer is a clear one. The values may be the host's secrets. */
function howToGetAgreement(denying: readonly RuleCheck[]): string[] {
  const found = denying.flatMap(({ agreements = [] }) => agreements.map((one) => one.found))
  if (found.includes("declined"))
    return ["The user declined this action. Do not make the call again unless they change their mind."]
  if (found.every((one) => one === "agreed")) return []
  return [
    "State the action to the user in one message, with its exact values, and ask for a plain yes. Make the call again only after they have said yes.",
  ]
}

/** Evidence would quote the host's `context`, and so tell the model the very code that a rule asks it for. */
function reasonForModel({ rule, status }: Omit<RuleCheck, "evidence">, evidence: string, state: RunState): string {
  // A limit's evidence never quotes its key.
  if (rule.condition.limit && status === "broken") return evidence
  const expressions = expressionsOfRule(rule)
  if (!expressions.some((expression) => expression.ast && expression.reads("context"))) return evidence
  return mask(rule.message ?? `this does not satisfy \`${rule.requires}\`.`, state)
}
