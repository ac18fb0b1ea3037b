import { walk } from "./cel/syntax.ts"
import type { Expression } from "./expression.ts"
import { functionCallOf } from "./functions/index.ts"
import { expressionsOfRule, type Policy, type Rule } from "./policy.ts"

/** Whether a rule calls `agreed`. Of a function, only its own text can be read. */
export function callsAgreed(rule: Rule): boolean {
  const calls = ({ ast, code }: Expression): boolean =>
    ast ? [...walk(ast)].some(([node]) => functionCallOf(node)?.name === "agreed") : /\bagreed\b/.test(code ?? "")
  return expressionsOfRule(rule).some(calls)
}

/** Whether the person's agreement in a recorded conversation can decide the rule. */
export function restsOnAgreement(rule: Rule): boolean {
  return rule.otherwise === "confirm" || callsAgreed(rule)
}

/** Whether a judge may be asked if the person agreed. Unlike a rubric, that needs none. */
export function mayAskAboutAgreement({ rules }: Policy): boolean {
  return rules.some(restsOnAgreement)
}
