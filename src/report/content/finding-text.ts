import type { Message, Worded } from "../../base/message.ts"
import type { RuleSummary } from "../../grade/evaluation.ts"
import { splitFinding } from "../../messages/finding.ts"
import { bilingual, say } from "../../messages/language.ts"
import { hasCode, message, messageIn } from "../../messages/message.ts"
import { sentences, stopped, titled } from "./punctuation.ts"

const w = bilingual({ evidence: ["Evidence", "依据"] })

type Said = (Message | Worded) & { description?: string }

/** The rule's own `message`, and what happened. Its description is left to whoever names the rule. */
export function findingParts(finding: Said, withCel = false): { advice: string; evidence: string } {
  const { lead, evidence, cel } = splitFinding(finding)
  return {
    advice: lead.filter((words) => words !== finding.description?.trim()).join(" "),
    evidence: sentences(evidence && say(evidence), withCel && cel && say(cel)),
  }
}

function leadFirst(finding: Said, lead: string[], withCel: boolean): string {
  const { evidence } = findingParts(finding, withCel)
  if (lead.length === 0) return evidence
  const ended = lead.map((words) => (/[.!?。！？]$/.test(words) ? words : stopped(words)))
  return sentences(...ended, evidence && titled(w.evidence, evidence))
}

/** For a rule's finding, or why a goal was missed. */
export function findingText(finding: Said, withCel = false): string {
  const { advice } = findingParts(finding)
  return leadFirst(finding, advice ? [advice] : [], withCel)
}

export type DescribedRules = readonly Pick<RuleSummary, "id" | "description">[]

/** What `whyAtFault` gave, with the finding in it told as findings are. */
export function faultText(
  record: Partial<Message> | undefined,
  english: string,
  rules: DescribedRules,
  withCel = false,
): string {
  const fault = messageIn(record, english)
  if (!(hasCode(fault, "fault_in_rule") || hasCode(fault, "fault_in_goal")) || !fault.values.reason) return say(fault)
  const { description } = rules.find(({ id }) => id === fault.values.rule) ?? {}
  const finding = { ...fault.values.reason, description }
  const reason = message("text", { text: leadFirst(finding, splitFinding(finding).lead, withCel) })
  return say({ ...fault, values: { ...fault.values, reason } })
}
