import type { Claimant } from "./claims.ts"
import type { Evidence } from "./evidence/describe-fact.ts"
import { brief, quote, type Witness } from "./evidence/quote.ts"
import { type Expression, isTrue } from "./expression.ts"
import { comparable, type Hidden, Redacted } from "./hidden.ts"
import { identityOf } from "./operation.ts"
import { namesTool, type Rule } from "./policy.ts"
import { NoEvidence } from "./scope.ts"
import { keyText } from "./text-keyed-map.ts"

const ENDINGS: Record<string, string> = { ok: "succeeded", pending: "had not returned yet" }

function keyOf(rule: Rule, value: unknown, hidden: Hidden | undefined): string {
  if (value === undefined || value === null) throw new TypeError("it gave nothing")
  const text = keyText(value)
  const exact = hidden && (text === undefined ? comparable(value, hidden) : hidden.identity(text))
  return `${rule.id}\0${identityOf(exact ?? value)}`
}

/** Held by a call whose own key was redacted, and so may be any. */
const unreadKeyOf = (rule: Rule): string => `${rule.id}\0`

/** Why the call breaks a `once` rule, if it does. */
export function repeats(rule: Rule, expression: Expression, witness: Witness): Evidence[] | undefined {
  const value = expression.run(witness.scope)
  const earlier = witness.history.done.holder(keyOf(rule, value, witness.history.hidden))
  if (!earlier && witness.history.done.holder(unreadKeyOf(rule))) throw new Redacted()
  if (!earlier) return undefined
  if (witness.history.mixed) throw new NoEvidence(witness.history.mixed)
  const subject = expression.ast?.op === "value" ? "" : ` for ${quote(value, witness)}`
  const called = `${brief(earlier.tool, witness)} was already called${subject} at step ${earlier.step}`
  if (earlier.doubt) throw new NoEvidence(`${called}, and ${earlier.doubt}`)
  return [{ text: `${called}, and ${ENDINGS[earlier.status] ?? "may have taken effect"}` }]
}

/** A call takes its keys when it is issued, so that a sibling in a parallel batch finds them taken. */
export function takeKeys(call: Claimant, { policy, history, scope }: Witness): void {
  for (const rule of policy.rules) {
    if (rule.condition.kind !== "once" || !namesTool(rule.before, call.tool)) continue
    try {
      if (rule.when && !isTrue(rule.when, scope)) continue
      history.done.take(keyOf(rule, rule.condition.expression.run(scope), history.hidden), call)
    } catch (error) {
      // The rule's own check has reported this as unknown.
      if (error instanceof Redacted) history.done.take(unreadKeyOf(rule), call)
    }
  }
}
