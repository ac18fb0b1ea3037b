import type { Entries, Message, Text } from "../../base/message.ts"
import { quoted } from "./findings.ts"

const KINDS = {
  text: "text",
  number: "a number",
  boolean: "true or false",
  list: "a list",
  map: "a map",
  null: "null",
  time: "a time",
  other: "a value of another kind",
}

/** What a value is, in the words of one who writes JSON. */
export type Kind = keyof typeof KINDS

type Stated = { stated: string[] }

/** What the functions of the policy language found, and why a part of an expression gave no value. Each is a clause. */
export const EXPRESSIONS = {
  value_known: ({ stated }: Stated) => `the agent had been given ${stated.map(quoted).join(", ")}`,
  value_not_known: ({ stated }: Stated) =>
    `${stated.map(quoted).join(", ")} did not come from the user, the system prompt, the context or a trusted result`,
  more_items: ({ count }: { count: number }) => `the same holds for ${count} more`,
  known_in_doubt: ({ value, reason }: { value: string; reason: Message }, text: Text) =>
    `it cannot be told whether the agent had been given ${quoted(value)}: ${text(reason)}`,
  known_from_picture: () => "it was shown a picture or a file, which may have held the value",
  known_from_lost_result: ({ step }: { step: number }) => `the result of step ${step} was not recorded whole`,
  known_only_by_echo: () =>
    "only a result that may report a failure repeats it. Say which results are failures, in `toolFailed`",
  earlier_reply_unrecorded: ({ step }: { step: number }) => `the reply at step ${step} was not recorded whole`,
  extract_many_groups: () => "the pattern has several groups. Write all but one as (?:…)",
  sum_needs_list: ({ kind }: { kind: Kind }) => `sum needs a list, and was given ${KINDS[kind]}`,
  sum_needs_numbers: ({ at, kind }: { at: number; kind: Kind }) =>
    `item ${at} of the list is ${KINDS[kind]}${kind === "text" ? " that is no amount" : ", not a number"}`,
} satisfies Entries
