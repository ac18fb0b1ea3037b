import type { ToolStep } from "../../run/run.ts"
import { walk } from "../cel/syntax.ts"
import { checkRule } from "../check-rule.ts"
import type { Expression } from "../expression.ts"
import { functionCallOf } from "../functions/index.ts"
import type { History } from "../history.ts"
import { Moment } from "../moment.ts"
import { expressionsOfRule, type Policy } from "../policy.ts"
import { namesTool } from "../tools.ts"

export type AskAgain = (call: ToolStep, history: History) => void

/** What a function does cannot be seen. */
const mayAsk = ({ ast }: Expression): boolean =>
  !ast || [...walk(ast)].some(([node]) => functionCallOf(node)?.name === "agreed")

const made = new WeakMap<Policy, AskAgain>()

/** A restored session issues its calls without checking them, and so must find out again which yes each one used. */
export function askAgain(policy: Policy): AskAgain {
  const known = made.get(policy)
  if (known) return known
  const rules = policy.rules.filter((rule) => rule.at === "call" && expressionsOfRule(rule).some(mayAsk))
  const ask: AskAgain = (call, history) => {
    history.consent.turnTo(call.tool)
    if (history.clock.turn === 0) return
    for (const rule of rules) {
      if (namesTool(rule.before, call.tool)) checkRule(rule, { policy, history, scope: new Moment(history, call) })
    }
  }
  made.set(policy, ask)
  return ask
}
