import { argumentsOf, walk } from "../../policy/cel/syntax.ts"
import type { Expression } from "../../policy/expression.ts"
import type { Fact, Policy, Rule } from "../../policy/policy.ts"

/** The rules and facts that need the conversation, which a proxy never sees; a line for each. */
export function needingConversation(policy: Policy): string[] {
  const lines = (name: string, needs: string[]): string[] =>
    needs.length === 0 ? [] : [`${name} ${[...new Set(needs)].join(" and ")}`]
  return [
    ...policy.rules.filter(isEnforced).flatMap((rule) => lines(`rule "${rule.id}"`, needsOfRule(rule))),
    ...[...policy.facts.values()].flatMap((fact) => lines(`fact "${fact.name}"`, needsOfFact(fact))),
    ...[...(policy.tools ?? [])].flatMap(([name, tool]) => lines(`tool "${name}"`, needsOf(tool.operation))),
    ...lines("`toolFailed`", needsOf(policy.toolFailed)),
    ...lines("`toolRefused`", needsOf(policy.toolRefused)),
  ]
}

/** Rules at the end, checks and judges are only ever graded. */
export function isEnforced({ at, condition }: Rule): boolean {
  return at !== "end" && condition.kind !== "judge" && condition.kind !== "check"
}

function needsOfRule({ at, when, condition }: Rule): string[] {
  const expression = "expression" in condition ? condition.expression : undefined
  return [...(at === "reply" ? ["checks replies"] : []), ...[when, expression].flatMap(needsOf)]
}

function needsOfFact({ sources }: Fact): string[] {
  return sources.flatMap(({ each, when, key, value, expires }) => [
    ...[each, when, key, value].flatMap(needsOf),
    ...(expires?.unit === "turns" ? ["expires in turns"] : []),
  ])
}

/** A function has no syntax to read. It fails, and so denies, when it reaches for the user's words. */
function needsOf(expression: Expression | undefined): string[] {
  if (!expression?.ast) return []
  return [...walk(expression.ast)].flatMap(([node, bound]) => {
    if (argumentsOf(node, "fromUser")) return "calls `fromUser`"
    return node.op === "id" && node.args === "user" && !bound.has("user") ? "reads `user`" : []
  })
}
