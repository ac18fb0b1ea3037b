import type { Message, Worded } from "../base/message.ts"
import { hasCode, message, messageIn } from "./message.ts"

/** A finding in the order in which a person is shown it. There is always a `lead` or `evidence`. */
export interface FindingParts {
  /** The rule's own words, which are the user's text: its `description`, then its `message`. It may have neither. */
  lead: string[]
  /** What happened, as a whole sentence. */
  evidence?: Message
  /** The evidence that only quotes the rule's expression, as a whole sentence. It is shown on request. */
  cel?: Message
}

function onlyQuotesSource(one: Message): boolean {
  if (hasCode(one, "value_not_wanted")) return onlyQuotesSource(one.values.found)
  return hasCode(one, "condition_was") || hasCode(one, "no_call_matched") || hasCode(one, "every_call_matched")
}

const sentence = (evidence: Message[]): Message | undefined =>
  evidence.length === 0 ? undefined : message("finding", { evidence })

/** Takes a rule's finding, or why a goal was missed. Where nothing else would be shown, the CEL is the `evidence`. */
export function splitFinding(finding: (Message | Worded) & { description?: string }): FindingParts {
  const whole = messageIn(finding, "message" in finding ? finding.message : "")
  const ofGoal = hasCode(whole, "goal_with_advice") ? whole.values : undefined
  const said = ofGoal ? ofGoal.reason : whole
  const clauses = hasCode(said, "finding") ? said.values : undefined
  const own = [finding.description, ofGoal?.advice, clauses?.advice].flatMap((words) => words?.trim() || [])
  const lead = [...new Set(own)]
  if (!clauses) return { lead, evidence: said }
  const evidence = sentence(clauses.evidence.filter((one) => !onlyQuotesSource(one)))
  const cel = sentence(clauses.evidence.filter(onlyQuotesSource))
  return lead.length === 0 && !evidence ? { lead, evidence: cel ?? said } : { lead, evidence, cel }
}
