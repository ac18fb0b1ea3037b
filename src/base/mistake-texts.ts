import type { Entries, Message, Text, Worded } from "./message.ts"

/** The sections of a document whose entries have names, and what one entry is called. */
export const ENTRIES = new Map([
  ["agents", "agent"],
  ["cases", "case"],
  ["facts", "fact"],
  ["goals", "goal"],
  ["perturb", "perturbation"],
  ["rules", "rule"],
  ["tools", "tool"],
])

export const TYPE_NAMES: Record<string, string> = {
  string: "text",
  array: "a list",
  object: "a map of keys and values",
  record: "a map of keys and values",
  boolean: "true or false",
  number: "a number",
  int: "a whole number",
}

/** A path as a user thinks of it: keys within named entries, the innermost first. An entry with no id has its number. */
export type PathSubject = { keys: string[]; owners: { section: string; name: string | number }[] }

/** Such as `"weight" of goal "refunded" of case "own-order"`, or "" for the whole document. */
export function subjectText({ keys, owners }: PathSubject): string {
  const named = owners.map(
    ({ section, name }) => `${ENTRIES.get(section)} ${typeof name === "string" ? `"${name}"` : name}`,
  )
  return [...(keys.length > 0 ? [`"${keys.join(".")}"`] : []), ...named].join(" of ")
}

export type Offered = { nearest?: string; choices: readonly string[] }

/** A sentence to append, with its leading space: the choice that was meant, or else all of them. */
export function offerText({ nearest, choices }: Offered): string {
  if (nearest !== undefined) return ` Did you mean "${nearest}"?`
  return choices.length === 0 ? "" : ` Choose from: ${choices.join(", ")}.`
}

const QUOTE_IT = "Put the whole value in single quotes."

/** The part of the catalogue that this folder needs, since it may not import `messages/`. */
export const BASE_MISTAKES = {
  mistake_place: (values: PathSubject & { whole: string }): string => subjectText(values) || values.whole,
  /** The English of a `reason` goes on from its subject. */
  mistake: ({ subject, reason }: { subject: Message; reason: Message }, text: Text): string =>
    `${text(subject)} ${text(reason)}`,
  mistakes_found: (
    { lines, unlisted }: { lines: { place: string; mistake: Message }[]; unlisted: number },
    text: Text,
  ): string =>
    lines.map(({ place, mistake }) => `${place}  ${text(mistake)}`).join("\n") +
    (unlisted > 0 ? `\nAnd ${unlisted} more.` : ""),
  shape_missing: () => "is missing.",
  shape_unknown_key: ({ key, ...offer }: Offered & { key: string }) =>
    `has an unknown key ${JSON.stringify(key)}.${offerText(offer)}`,
  shape_other_value: ({ found, ...offer }: Offered & { found: Message }, text: Text): string =>
    `cannot be ${text(found)}.${offerText(offer)}`,
  shape_other_type: ({ type, found }: { type: string; found: Message }, text: Text): string =>
    `must be ${TYPE_NAMES[type] ?? type}, but is ${text(found)}.`,
  shape_at_least: ({ limit }: { limit: number }) => `must be at least ${limit}.`,
  shape_above: ({ limit }: { limit: number }) => `must be above ${limit}.`,
  shape_at_most: ({ limit }: { limit: number }) => `must be at most ${limit}.`,
  shape_empty: () => "must not be empty.",
  shape_found_nothing: () => "empty",
  shape_found_list: () => "a list",
  shape_found_map: () => "a map",
  shape_found_function: () => "a function",
  as_written: ({ shown }: { shown: string }) => shown,
  /** `words` are the parser's own. */
  yaml_not_parsed: ({ words, hint }: { words: string; hint?: Message }, text: Text): string =>
    hint ? `${words}. ${text(hint)}` : `${words}.`,
  yaml_not_built: ({ words }: { words: string }) => words,
  yaml_many_aliases: () => "An anchor may be used 10,000 times at most, counting its uses within other anchors.",
  yaml_read_as_tag: () => `YAML reads a leading "!" as a tag. ${QUOTE_IT}`,
  yaml_read_as_comment: () => `YAML reads the rest of this line, from "#", as a comment. ${QUOTE_IT}`,
  yaml_read_as_key: () => `If a value holds ": ", YAML reads it as a key. ${QUOTE_IT}`,
  yaml_ended_early: () => `If a value starts with a quote or a bracket, YAML ends it at the closing one. ${QUOTE_IT}`,
  yaml_bare_star: () => 'To mean every tool, write "*" in quotes.',
  yaml_code_fence: () => "The line is a Markdown code fence. Remove it.",
  yaml_second_document: () => "A second document starts here, and a file holds one. Remove the line.",
  yaml_tab: () => "The line is indented with a tab. Indent with spaces.",
  yaml_odd_space: () => "The line has a no-break or full-width space. Type an ordinary one.",
  yaml_wide_colon: () => 'The key ends in a full-width "：". Type ":" and a space.',
  yaml_too_deep: () => "The value is nested too deeply.",
} satisfies Entries

export type BaseCode = keyof typeof BASE_MISTAKES

export function baseText({ code, values = {} }: Message): string {
  return (BASE_MISTAKES[code as BaseCode] as Entries[string])(values as never, baseText)
}

export function baseMessage<C extends BaseCode>(code: C, values?: Parameters<(typeof BASE_MISTAKES)[C]>[0]): Message {
  return values === undefined ? { code } : { code, values }
}

export function baseWorded(...given: Parameters<typeof baseMessage>): Worded {
  const one = baseMessage(...given)
  return { ...one, message: baseText(one) }
}
