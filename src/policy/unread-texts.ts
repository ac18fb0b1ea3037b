import { isRecord } from "../base/json.ts"
import type { Origin } from "./fact-state.ts"
import { textsIn } from "./functions/leaks.ts"
import { fold } from "./functions/states.ts"
import type { Fact, FactSource } from "./policy.ts"

const WORD = /\p{scx=Han}|(?:(?!\p{scx=Han})[\p{L}\p{N}])+/gu

/** Frameworks wrap a tool's text in one of these fields. */
const WRAPPERS = new Set(["result", "output", "text", "content", "data", "observation", "response", "type"])
/** More than a bare word or id. */
const DESCRIBES = /\S[\s,:=|<>]+\S|\p{scx=Han}{3}/u

function isText(result: unknown): boolean {
  if (typeof result === "string") return true
  const isWrapper = isRecord(result) && Object.keys(result).every((key) => WRAPPERS.has(key))
  const parts = Array.isArray(result) ? result : isWrapper ? Object.values(result) : []
  return parts.length > 0 && parts.every(isText)
}

function fieldsOf({ each, when, key, value }: FactSource): string[] {
  return [each, when, key, value].flatMap((one) => (one ? [...one.fields("item"), ...one.fields("result")] : []))
}

/** Whether a source taught nothing only because the result is text. has(item.id) is false of any text, and fails on none. */
export function isUnreadText(result: unknown, source: FactSource, hasFailed: boolean): boolean {
  if (!isText(result)) return false
  const fields = fieldsOf(source)
  return hasFailed || (fields.length > 0 && !(isRecord(result) && fields.some((field) => field in result)))
}

/**
 * Whether a text from any tool may tell of the fact. A key is looked for in it later. A fact with no key has only the
 * words in its name and its fields, which a text in another script cannot be expected to have.
 */
export function mayDescribe({ name, keyed }: Fact, source: FactSource, tool: string, result: unknown): boolean {
  const text = textsIn(result).join("\n")
  if (!DESCRIBES.test(text)) return false
  if (keyed || /(?![a-z])\p{L}/iu.test(text + name)) return true
  const words = [name, ...fieldsOf(source)].join(" ").match(/(?:[A-Z]|(?<![a-zA-Z])[a-z])[a-z]{2,4}/g) ?? []
  const said = fold(`${tool} ${text}`)
  return words.some((word) => said.includes(word.toLowerCase()))
}

/** Results in YAML or prose, from which a fact's expressions could read nothing, though the agent could. */
export class UnreadTexts {
  latest?: Origin
  /** They are split into words on first use, as most runs look for no key that is not known. */
  readonly #waiting: { text: string; origin: Origin }[] = []
  readonly #words = new Map<string, Origin>()

  add(text: string, origin: Origin): void {
    this.latest = origin
    this.#waiting.push({ text, origin })
  }

  /** The call whose text may have told of the key. Any text may have told of a fact with no key. */
  mentioning(key: string): Origin | undefined {
    for (const { text, origin } of this.#waiting.splice(0))
      for (const word of fold(text).match(WORD) ?? []) this.#words.set(word, origin)
    const origins = (fold(key).match(WORD) ?? []).map((word) => this.#words.get(word))
    if (origins.length === 0) return this.latest
    return origins.reduce((first, one) => (first && one && (one.step < first.step ? one : first)) || undefined)
  }
}
