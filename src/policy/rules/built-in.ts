import { nearest } from "../../base/wording.ts"
import { hasCode, message } from "../../messages/message.ts"
import { BUILT_IN_REQUIREMENTS } from "../../messages/requirement.ts"
import type { Layer } from "../../run/layer.ts"
import type { ToolStep } from "../../run/run.ts"
import { withinBudget } from "../budget.ts"
import type { RuleCheck } from "../check-rule.ts"
import { NoEvidence } from "../doubt.ts"
import { mask, maskMessage } from "../evidence/quote.ts"
import { whyFailed } from "../expression.ts"
import { clear } from "../hidden.ts"
import type { History } from "../history.ts"
import { Moment } from "../moment.ts"
import type { Condition, Policy, Rule } from "../policy.ts"
import type { ToolNames, ToolPolicy } from "../tools.ts"

/** The rules that a `tools` section implies. One that could apply to no tool is left out. */
export function builtInRules(tools: ReadonlyMap<string, ToolPolicy> | undefined, allowlist: boolean): Rule[] {
  if (!tools) return []
  const those = (has: (tool: ToolPolicy) => unknown): ToolNames =>
    new Set([...tools].flatMap(([name, tool]) => (has(tool) ? [name] : [])))
  const [withSchema, toConfirm] = [those((tool) => tool.accepts), those((tool) => tool.confirm)]
  return [
    builtIn(ALLOWLIST, "*", "tool_choice"),
    builtIn(ARGUMENTS, withSchema, "arguments"),
    builtIn(CONFIRMATION, toConfirm, "guard"),
  ].filter((rule) => (rule.before === "*" ? allowlist : rule.before.size > 0))
}

function builtIn(condition: Condition, before: ToolNames, layer: Layer): Rule {
  return {
    id: condition.key,
    at: "call",
    before,
    condition: { ...condition, isBuiltIn: true },
    requires: condition.shown,
    layer,
    veto: false,
    counts: "attempts",
    otherwise: condition.asksUser ? "confirm" : "deny",
  }
}

const ALLOWLIST: Condition = {
  key: "allowlist",
  shown: BUILT_IN_REQUIREMENTS.allowlist.en,
  breach(_, state) {
    const { policy, scope } = state
    if (!policy.tools || policy.tools.has(clear(scope.tool, scope.hidden))) return undefined
    const near = nearest(scope.tool, policy.tools.keys())
    return [message("tool_not_listed", { tool: mask(scope.tool, state), ...(near && { nearest: near }) })]
  },
}

const ARGUMENTS: Condition = {
  key: "arguments",
  shown: BUILT_IN_REQUIREMENTS.arguments.en,
  breach(_, state) {
    const { policy, scope } = state
    const doubt = scope.doubts()?.args
    if (doubt) throw new NoEvidence(doubt.reason)
    const misfit = policy.tools?.get(scope.tool)?.accepts?.(scope.args, scope.hidden)
    return misfit === undefined ? undefined : [message("arguments_misfit", { misfit: mask(misfit, state) })]
  },
}

/** Whoever holds the user's confirmation lifts a breach, as for any rule with `otherwise: confirm`. */
const CONFIRMATION: Condition = {
  key: "confirmation",
  shown: BUILT_IN_REQUIREMENTS.confirmation.en,
  asksUser: true,
  breach(_, { scope }) {
    if (!scope.isGuarded) throw new NoEvidence(message("confirmation_unrecorded"))
    return [message("not_confirmed")]
  },
}

/**
 * Where no guard recorded a call, only the conversation can show that the user confirmed it. This is for grading: a live
 * guard asks its host. Call it before the engine observes the call, which then uses up the yes.
 */
export function confirmedInWords(check: RuleCheck, call: ToolStep, policy: Policy, history: History): RuleCheck {
  const { rule, status, agreements } = check
  // A rule that calls `agreed` has read the conversation in its own way.
  if (rule.otherwise !== "confirm" || status === "kept" || call.guard || agreements) return check
  // A record of calls alone does not show that nobody was asked.
  if (history.clock.turn === 0) return check
  const isBuiltIn = hasCode(check.evidence[0], "confirmation_unrecorded")
  const own = isBuiltIn ? [] : check.evidence
  const scope = new Moment(history, call)
  const { consent } = history
  consent.beginRule()
  try {
    const doubt = scope.doubts()?.args
    if (doubt) throw new NoEvidence(doubt.reason)
    const { agreed, evidence } = withinBudget(() => consent.toCall(scope.args))
    const read = { rule, agreements: consent.endRule() }
    if (agreed) return { ...read, status: "kept", evidence: [] }
    return {
      ...read,
      status: isBuiltIn ? "broken" : status,
      evidence: [...own, maskMessage(evidence, { policy, history, scope })],
    }
  } catch (error) {
    const why = maskMessage(whyFailed(error), { policy, history, scope })
    return { rule, status: "unknown", evidence: [...own, why], agreements: consent.endRule() }
  }
}
