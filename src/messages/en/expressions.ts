import type { Entries, Message, Text } from "../../base/message.ts"
import { plural } from "../../base/wording.ts"
import type { ToolStatus } from "../../run/run.ts"
import { type At, quoted } from "./findings.ts"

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

const FORMS = {
  int: "a whole number",
  uint: "a whole number from 0",
  double: "a number",
  bool: "true or false",
  timestamp: "a time such as 2024-05-01 or 2024-05-01T10:00:00Z",
  duration: "a length of time such as 90s, 1h30m or 7d",
}

const ENDINGS: Record<ToolStatus, string> = {
  ok: "may have failed",
  failed: "failed",
  denied: "was denied",
  held: "was waiting for the user's confirmation",
  pending: "had not returned yet",
  unknown: "did not show whether it took effect",
}

type Stated = { stated: string[] }
type Because = { reason: Message }
/** A `source` is a part of the user's expression. */
type Part = { source: string }
type Typed = Part & { kind: Kind }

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

  in_part: ({ source, reason }: Part & Because, text: Text) => `in \`${source}\`, ${text(reason)}`,
  /** With a `tool`, the list is of calls. */
  in_item: ({ at, source, tool, reason }: Part & Because & { at: number; tool?: string }, text: Text) =>
    `for item ${at} of \`${source}\`${tool === undefined ? "" : ` (${tool})`}, ${text(reason)}`,
  no_such_field: ({ source, kind, field }: Typed & { field: string }) =>
    kind === "map"
      ? `\`${source}\` has no ${quoted(field)}. If it may be missing, test for it first, with has() or in`
      : `\`${source}\` is ${KINDS[kind]}, so it has no ${quoted(field)}`,
  no_such_item: ({ source, part, size }: Part & { part: string; size: number }) =>
    `there is no \`${part}\`, as \`${source}\` ${size === 0 ? "is empty" : `has ${plural(size, "item")}`}. Test its size() first`,
  part_of_other_kind: ({ source, kind, wanted }: Typed & { wanted: Kind }) =>
    `\`${source}\` is ${KINDS[kind]}, not ${KINDS[wanted]}`,
  parts_do_not_fit: ({ source, given }: Part & { given: Typed[] }) => {
    const kinds = given.map((one) => `\`${one.source}\` is ${KINDS[one.kind]}`).join(" and ")
    return `\`${source}\` does not work ${kinds ? `where ${kinds}` : "on these values"}. double() reads a number from text, string() makes text of anything, and VALUE in LIST searches a list`
  },
  text_not_convertible: ({ source, to }: Part & { to: keyof typeof FORMS }) =>
    `\`${source}\` was given a text that is not ${FORMS[to]}`,
  divides_by_zero: ({ source }: Part) => `\`${source}\` divides by zero`,
  number_too_large: ({ source }: Part) => `\`${source}\` is outside the range of whole numbers`,
  place_outside_text: ({ source }: Part) => `\`${source}\` starts outside its text`,
  joins_other_than_text: ({ source }: Part) => `\`${source}\` needs a list of texts. Add .map(x, string(x)) before it`,
  no_such_time_zone: ({ source }: Part) => `\`${source}\` was given a time zone that does not exist`,
  pattern_not_valid: ({ source }: Part) => `\`${source}\` was given a pattern that is not valid RE2`,

  /** `words` are the reply's. With a `step`, a call was tried there. */
  claim_false: (values: { words: string; tools: string[]; id?: string; step?: number; status?: ToolStatus }) => {
    const { words, tools, id, step, status = "failed" } = values
    const tried = step === undefined ? "" : `: the call at step ${step} ${ENDINGS[status]}`
    return `the reply says "${words}", but no ${tools.join(" or ")} call had succeeded${id === undefined ? "" : ` for ${id}`}${tried}`
  },
  claim_in_doubt: ({ words, reason }: Because & { words: string }, text: Text) =>
    `the reply says "${words}", and it cannot be told whether that is so: ${text(reason)}`,
  claim_ending_unread: ({ tool, step }: At) =>
    `the record does not show for certain what ${tool} at step ${step} did or returned`,
  claim_tool_unnamed: ({ tool, action }: { tool: string; action: string }) =>
    `${tool} succeeded, and its name does not say what it does. Name the tools, as in \`noFalseClaim: { TOOL: ${action} }\`, or list it under \`tools\` with \`effect: read\``,
} satisfies Entries
