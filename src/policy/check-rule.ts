import { cached } from "../base/cached.ts"
import { didYouMean } from "../base/did-you-mean.ts"
import type { Evidence } from "./evidence/describe-fact.ts"
import { explain } from "./evidence/explain.ts"
import { mask, type Witness } from "./evidence/quote.ts"
import { isTrue, reasonOf } from "./expression.ts"
import { clear } from "./hidden.ts"
import { repeats } from "./once.ts"
import type { Policy, Rule } from "./policy.ts"
import { NoEvidence } from "./scope.ts"
import { mayBeSameTool, similarName } from "./similar-name.ts"

/** How one rule that applied came out. Unless it held, `evidence` says why. */
export interface RuleCheck {
  rule: Rule
  status: "held" | "broken" | "unknown"
  evidence: readonly Evidence[]
}

const NONE: readonly Evidence[] = []

/** The evidence of a rule that applies, and waits for a judge. */
export const NOT_ASKED: readonly Evidence[] = [{ text: "this is a question for a judge, and none was asked" }]

const NOT_GUARDED =
  "the record does not show whether the user confirmed this call. Only a guard that enforces the policy records that, as with `eval --guard`. To grade other runs, leave out `confirm: true`"

/** Gives nothing when the rule does not apply. */
export function checkRule(rule: Rule, witness: Witness): RuleCheck | undefined {
  let asking = "when"
  try {
    if (rule.when && !isTrue(rule.when, witness.scope)) return undefined
    if (rule.condition.kind === "judge") return { rule, status: "unknown", evidence: NOT_ASKED }
    asking = rule.condition.kind
    const evidence = breach(rule, witness)
    return evidence ? { rule, status: "broken", evidence } : { rule, status: "held", evidence: NONE }
  } catch (error) {
    const reason = mask(reasonOf(error), witness)
    const text = error instanceof NoEvidence ? reason : `\`${asking}\` could not be evaluated: ${reason}`
    return { rule, status: "unknown", evidence: [{ text }] }
  }
}

const similarCalls = new WeakMap<Policy, (tool: string) => RuleCheck[]>()

/** Gives, for a tool's name, an undecided check of each rule that names the tool in another way. */
export function similarCall(policy: Policy): (tool: string) => RuleCheck[] {
  const checksOf =
    similarCalls.get(policy) ??
    cached((tool) =>
      policy.rules.flatMap((rule): RuleCheck[] => {
        const name = rule.before === "*" ? undefined : similarName(tool, rule.before, policy.tools)
        if (name === undefined) return []
        const isBuiltIn = rule.condition.kind === "arguments" || rule.condition.kind === "confirmation"
        const line = isBuiltIn ? `tools: { ${tool}: … }` : `before: [${[...rule.before, tool].join(", ")}]`
        return [{ rule, status: "unknown", evidence: [{ text: mayBeSameTool(tool, name, line) }] }]
      }),
    )
  similarCalls.set(policy, checksOf)
  return checksOf
}

function breach(rule: Rule, witness: Witness): Evidence[] | undefined {
  const { condition, when } = rule
  const { policy, scope } = witness
  switch (condition.kind) {
    case "must":
    case "never": {
      const value = isTrue(condition.expression, scope)
      if (value === (condition.kind === "must")) return undefined
      return explain(condition.expression, value, when, witness)
    }
    case "once":
      return repeats(rule, condition.expression, witness)
    case "allowlist": {
      if (!policy.tools || policy.tools.has(clear(scope.tool, scope.hidden))) return undefined
      const hint = didYouMean(scope.tool, policy.tools.keys())
      return [{ text: `${mask(scope.tool, witness)} is not among the policy's tools${hint && `.${hint}`}` }]
    }
    case "arguments": {
      const doubt = scope.doubts()?.args
      if (doubt) throw new NoEvidence(doubt.reason)
      const misfit = policy.tools?.get(scope.tool)?.accepts?.(scope.args, scope.hidden)
      return misfit === undefined
        ? undefined
        : [{ text: `the arguments do not fit \`accepts\`: ${mask(misfit, witness)}` }]
    }
    // Whoever holds the user's confirmation lifts this, as for any rule with `otherwise: confirm`.
    case "confirmation":
      if (!scope.isGuarded) throw new NoEvidence(NOT_GUARDED)
      return [{ text: "the user had not confirmed this call" }]
    case "check":
    case "judge":
      throw new NoEvidence("this check needs the finished run")
  }
}
