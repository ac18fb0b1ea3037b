import { canonicalJson, isRecord } from "../base/json.ts"
import type { Message, Worded } from "../base/message.ts"
import { CHOICES } from "./choices.ts"
import { say } from "./language.ts"
import { isCode, text } from "./message.ts"

type Leaf = string | number

const MASK = "[secret]"
const OUR_NAME = /^[a-z][a-zA-Z]{0,19}$/
/** Users' own data, in which even a key, or a field named `code`, may be a secret. */
const DATA = new Set(["args", "result", "context", "value", "expected", "actual"])

/** Such a number is in a sentence as a count or a step, whatever secret has the same digits. */
const isSmall = (leaf: Leaf): boolean => typeof leaf === "number" && Math.abs(leaf) < 100

export function isMessage(value: unknown): value is Message {
  return isRecord(value) && isCode(value.code)
}

/** The names of those of a code's values that are words of ours, on which its text or a reader branches. */
function choicesOf(code: string): readonly string[] {
  return (CHOICES as Record<string, readonly string[]>)[code] ?? []
}

/** A copy in which each text and number among the values is changed, at any depth. Codes and choices stay. */
export function mapValues<M extends Partial<Message>>(one: M, change: (leaf: Leaf, isData?: boolean) => Leaf): M {
  if (one.values === undefined) return one
  const walk = (value: unknown, choices?: readonly string[]): unknown => {
    if (typeof value === "string" || typeof value === "number") return change(value, !choices)
    if (Array.isArray(value)) return value.map((item) => walk(item, choices))
    if (!isRecord(value)) return value
    const isNested = choices !== undefined && isMessage(value)
    const own = isNested ? choicesOf(value.code as string) : choices
    const field = ([name, inner]: [string, unknown]): [Leaf, unknown] => {
      if (!own || !OUR_NAME.test(name)) return [change(name), walk(inner)]
      if (isNested ? name === "code" : own.includes(name) && !isRecord(inner)) return [name, inner]
      return [name, walk(inner, DATA.has(name) && typeof inner === "object" && !isWhollyOurs(inner) ? undefined : own)]
    }
    return Object.fromEntries(Object.entries(value).map(field))
  }
  return { ...one, values: walk(one.values, isCode(one.code) ? choicesOf(one.code) : undefined) }
}

/** A quoted value may itself be a message. A user's record with a `code` has other fields than these. */
function isWhollyOurs(value: unknown): boolean {
  return isMessage(value) && Object.keys(value).every((name) => name === "code" || name === "values")
}

/** Masks the values, so that no text that is made from them shows what `mask` takes out of a sentence. */
export function maskValues<M extends Partial<Message>>(one: M, mask: (text: string) => string): M {
  let hasLostValue = false
  const masked = mapValues(one, (leaf, isData) => {
    const after = mask(String(leaf))
    // A share or a time may have a PIN's digits among its own.
    const isByChance = typeof leaf === "number" && !isData && (isSmall(leaf) || /\d/.test(after))
    if (after === String(leaf) || isByChance) return leaf
    hasLostValue ||= after === MASK
    return after
  })
  const { code } = one
  if (masked === one || !isCode(code)) return masked
  // Only the sentence may give a secret away: it puts a name before a value, or joins the parts of one. And a secret in
  // disguise takes all of the unmasked sentence with it, in which other values may be its pieces.
  const english = (hasLostValue ? [masked, one] : [masked]).map(({ values }) => text({ code, values }))
  const sentences = [...english, ...sideBySide(masked)]
    .map((said) => ({ said, left: mask(said) }))
    .filter(({ said, left }) => left !== said)
  if (sentences.length === 0) return masked
  return mapValues(masked, (leaf) => {
    const forms = [String(leaf), JSON.stringify(String(leaf)).slice(1, -1)]
    const isLost = sentences.some(
      ({ said, left }) => left === MASK || forms.some((form) => said.includes(form) && !left.includes(form)),
    )
    return isLost && !isSmall(leaf) ? MASK : leaf
  })
}

/**
 * The texts among the values with only a mark between them, if there are several. Another language may set them so
 * where English has a word between, and which language will show a message is not known when it is masked.
 */
export function sideBySide(one: Partial<Message>): string[] {
  const texts = leavesOf(one).filter((leaf) => typeof leaf === "string")
  return texts.length > 1 ? [texts.join("、")] : []
}

/** Each text and number among the values, at any depth. */
export function leavesOf(one: Partial<Message>): Leaf[] {
  const leaves: Leaf[] = []
  mapValues(one, (leaf) => {
    leaves.push(leaf)
    return leaf
  })
  return leaves
}

/** Equal for messages that say the same. */
export function messageKey({ code, values }: Message): string {
  return values === undefined ? code : canonicalJson([code, values])
}

export function isSameMessage(one: Message, other: Message): boolean {
  return messageKey(one) === messageKey(other)
}

/** Each that says something new, in order. */
export function distinctMessages<M extends Message>(all: readonly M[]): M[] {
  return [...new Map(all.map((one) => [messageKey(one), one])).values()]
}

/** The message, and each that stands among its values at any depth. */
export function messagesIn(value: unknown): Message[] {
  if (typeof value !== "object" || value === null) return []
  return isMessage(value) ? [value, ...messagesIn(value.values)] : Object.values(value).flatMap(messagesIn)
}

/** Whether `whole` says all that `part` does. */
export function repeats(whole: Message, part: Message): boolean {
  return messagesIn(whole).some((one) => isSameMessage(one, part))
}

/** Stands for a backtick in a value, which marks nothing. Unicode keeps it for a program's own use. */
const NO_MARK = "\ufdd0"

/** The text in parts, of which every second one is code. A text that was stored without a code is one part. */
export function spansOf(one: Message | Worded): string[] {
  if (!isCode(one.code)) return [say(one)]
  const escaped = mapValues(one, (leaf) => (typeof leaf === "string" ? leaf.replaceAll("`", NO_MARK) : leaf))
  return say(escaped)
    .split("`")
    .map((span) => span.replaceAll(NO_MARK, "`"))
}

/** The message about the same things under their other ids. A number among the values is a count or a step, and stays. */
export function swapValues(one: Message, swap: (text: string) => string): Message {
  return mapValues(one, (leaf) => (typeof leaf === "string" ? swap(leaf) : leaf))
}
