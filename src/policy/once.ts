import type { Claimant } from "./claims.ts"
import type { Evidence } from "./evidence/describe-fact.ts"
import { brief, quote, type Witness } from "./evidence/quote.ts"
import { type Expression, isTrue } from "./expression.ts"
import { identityOf } from "./operation.ts"
import { namesTool, type Rule } from "./policy.ts"
import { NoEvidence } from "./scope.ts"

const ENDINGS: Record<string, string> = { ok: "succeeded", pending: "had not returned yet" }

function keyOf(rule: Rule, value: unknown): string {
  if (value === undefined || value === null) throw new TypeError("it gave nothing")
  return `${rule.id}\0${identityOf(value)}`
}

/** Why the call breaks a `once` rule, if it does. */
export function repeats(rule: Rule, expression: Expression, witness: Witness): Evidence[] | undefined {
  const value = expression.run(witness.scope)
  const earlier = witness.history.done.holder(keyOf(rule, value))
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
      history.done.take(keyOf(rule, rule.condition.expression.run(scope)), call)
    } catch {
      // The rule's own check has reported this as unknown.
    }
  }
}
