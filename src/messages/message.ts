import type { Entries, Message, Worded } from "../base/message.ts"
import { EN } from "./en/index.ts"

export type Code = keyof typeof EN

export type Values<C extends Code> = Parameters<(typeof EN)[C]>[0]

export function message<C extends Code>(
  code: C,
  ...[values]: undefined extends Values<C> ? [] : [values: Values<C>]
): Message {
  return values === undefined ? { code } : { code, values: values as Message["values"] }
}

export function hasCode<M extends Partial<Message>, C extends Code>(
  one: M | undefined,
  code: C,
): one is M & { code: C; values: Values<C> } {
  return one?.code === code
}

const entries: Entries = EN

export function isCode(code: unknown): code is Code {
  return typeof code === "string" && Object.hasOwn(entries, code)
}

/** Throws a `TypeError` where a code, at any depth, is unknown or has values that do not fit it. */
function render({ code = "", values = {} }: Partial<Message>, catalogue = entries): string {
  if (!isCode(code)) throw new TypeError(`No message has the code "${code}".`)
  return (catalogue[code] as Entries[string])(values as never, (inner) => render(inner, catalogue))
}

/** For what was stored: a later release may have written it, with other codes and values than this one knows. */
function renderIfKnown(one: Partial<Message>, catalogue = entries): string | undefined {
  try {
    return isCode(one.code) ? render(one, catalogue) : undefined
  } catch (error) {
    if (error instanceof TypeError) return undefined
    throw error
  }
}

/** In English, for what is stored and what programs read. A person is shown what `say` gives. */
export function text(one: Message | Worded): string {
  return textIn(entries, one)
}

/** Where the catalogue cannot word the message, its stored text is given. */
export function textIn(catalogue: Entries, one: Message | Worded): string {
  return renderIfKnown(one, catalogue) ?? ("message" in one ? one.message : one.code)
}

export function worded(one: Message): Message & Worded {
  return { ...one, message: render(one) }
}

/** A message about `count` things, or none when there is none. The values may be a `Sample`. */
export function counted<C extends Code>(code: C, values: Values<C> & { count: number }): Message[] {
  return values.count > 0 ? [{ code, values: { ...(values as object) } }] : []
}

/** What a record says, to stand among another message's values. Where it cannot be worded, its text does. */
export function messageIn(record: Partial<Message> | undefined, english: string): Message {
  const { code, values } = record ?? {}
  if (!code || renderIfKnown({ code, values }) === undefined) return message("text", { text: english })
  return values === undefined ? { code } : { code, values }
}

/** The text of a record that has its English under another name than `message`, or in a sibling field. */
export function textOf(record: Partial<Message> | undefined, english: string): string {
  return text({ code: record?.code, values: record?.values, message: english })
}

/** For a record that has its English as `reason`. */
export function reasoned(one: Message): Message & { reason: string } {
  return { reason: render(one), ...one }
}
