import type { Entries, Message, Text } from "../../base/message.ts"

type About = { values: string[] }
/** `step` is that of the user's answer. */
type Said = About & { asked: string; answer: string; step: number }
type Used = Said & { tool: string; usedAt: number }

const listed = (values: string[]): string => values.join(", ") || "this call"
const exchange = ({ asked, answer, step }: Said): string =>
  `the agent said "${asked}", and the user answered "${answer}" at step ${step}`

const UNCLEAR = {
  answer: () => "That is not a plain yes or no to this",
  question: () => "The agent did not ask just whether to go ahead, so the yes may be to something else",
  action: () => "The agent did not plainly offer this action",
  choice: () => "The agent gave a choice, and a yes does not say which",
  rivals: (lacking: string[]) => `The message has other values too, and may not offer ${listed(lacking)}`,
  unstated: (lacking: string[]) => `The message does not state ${listed(lacking)}`,
  no_values: () => "The call has no values to look for in the message",
  changed: () => "After that, the agent named another amount or an obstacle",
}

/** Whether the user agreed to a call. Each is a clause. */
export const CONSENT = {
  agreement_given: (said: Said) => `the user agreed to ${listed(said.values)}: ${exchange(said)}`,
  agreement_never_asked: ({ values }: About) =>
    `the user has not agreed to ${listed(values)}: the agent had not asked anything yet`,
  agreement_unanswered: ({ values, asked }: About & { asked: string }) =>
    `the user has not agreed to ${listed(values)}: the agent said "${asked}", and the user has not answered since`,
  agreement_declined: (said: Said) => `the user did not agree to ${listed(said.values)}: ${exchange(said)}`,
  agreement_to_other: (said: Said & { lacking: string[] }) =>
    `the user said yes to a message that does not state ${listed(said.lacking)}: ${exchange(said)}`,
  agreement_used: (said: Used) =>
    `one yes covers one call, and ${said.tool} at step ${said.usedAt} has used the yes to ${listed(said.values)}: ${exchange(said)}`,
  agreement_maybe_used: (said: Used & { reason: Message }, text: Text) =>
    `${said.tool} at step ${said.usedAt} may have used the yes to ${listed(said.values)}, as ${text(said.reason)}`,
  /** The record is whole, and only its wording leaves the question open. */
  agreement_unclear: (said: Said & { why: keyof typeof UNCLEAR; lacking: string[] }) =>
    `it is not clear whether the user agreed to ${listed(said.values)}: ${exchange(said)}. ${UNCLEAR[said.why](said.lacking)}`,
  proposal_too_long: ({ most }: { most: number }) =>
    `the agent's message has more than ${most.toLocaleString("en")} characters, which is the most that agreed reads`,
} satisfies Entries
