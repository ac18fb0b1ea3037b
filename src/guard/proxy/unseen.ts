import { walk } from "../../policy/cel/syntax.ts"
import type { Expression } from "../../policy/expression.ts"
import type { Fact } from "../../policy/facts/fact-state.ts"
import { functionCallOf } from "../../policy/functions/index.ts"
import { expressionsOfRule, isEnforced, type Policy, type Rule } from "../../policy/policy.ts"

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

function needsOfRule(rule: Rule): string[] {
  return [...(rule.at === "reply" ? ["checks replies"] : []), ...expressionsOfRule(rule).flatMap(needsOf)]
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
    const call = functionCallOf(node)
    if (call?.readsConversation) return `calls \`${call.name}\``
    return node.op === "id" && ["user", "said"].includes(node.args) && !bound.has(node.args)
      ? `reads \`${node.args}\``
      : []
  })
}
