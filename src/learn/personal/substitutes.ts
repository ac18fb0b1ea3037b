import { isRecord, parseIfJson } from "../../base/json.ts"
import { fold } from "../../policy/functions/states.ts"
import type { Swap } from "../../run/rename.ts"
import { digitsOf } from "./shapes.ts"

/** What the server puts in place of a credential. It is the same for the same value, so it is left as it is. */
export const REDACTED = /\[redacted:[a-z+]+\]/g

const LETTER = String.raw`[\p{sc=Latin}\p{sc=Cyrillic}\p{sc=Greek}]`
const EDGE = String.raw`(?!(?<=${LETTER})${LETTER}|(?<=\p{Nd})\p{Nd})`
const ENDS_IN_TOKEN = new RegExp(String.raw`(?:${LETTER}|\d\.?)$`, "u")
const STARTS_IN_TOKEN = new RegExp(String.raw`^(?:${LETTER}|\.?\d)`, "u")
const FIELD_NAME = /^[a-z_]+$/i

/** Names that are also everyday words, and are left alone in lower case in a sentence. */
const ALSO_WORDS = new Set(
  "an bill black brown can chase do gray green he long mark may price rich so white will young".split(" "),
)

/** `part` is also found inside `ann_lee_42`, `token` only by itself, and `whole` only as a whole value. */
export type Reach = "part" | "token" | "whole"

/** Replaces values wherever they stand, whatever their letter case, width or, for long numbers, spacing. */
export class Substitutes {
  readonly #texts = new Map<string, { value: string; fake: string; reach: Reach }>()
  readonly #numbers = new Map<string, string>()
  readonly #met = new Set<string>()
  #pattern?: RegExp

  /** How many different values have been replaced. */
  get used(): number {
    return this.#met.size
  }

  get(value: string): string | undefined {
    const known = this.#texts.get(fold(value))
    return known
      ? inCaseOf(value, known)
      : /^[\d\s().+-]+$/.test(value)
        ? this.#numbers.get(digitsOf(value))
        : undefined
  }

  addText(value: string, fake: string, reach: Reach): void {
    this.#texts.set(fold(value), { value, fake, reach })
    this.#pattern = undefined
  }

  /** Shields a value from the substitutes for its parts. */
  keep(value: string): void {
    this.addText(value, value, "part")
  }

  addNumber(digits: string, fake: string): void {
    this.#numbers.set(digits, fake)
    this.#pattern = undefined
  }

  readonly swap: Swap = <T>(data: T): T => this.#data(data) as T

  #data(data: unknown): unknown {
    if (typeof data === "number") {
      const text = Number.isInteger(data) ? this.#text(String(data)) : String(data)
      return String(Number(text)) === text ? Number(text) : text
    }
    if (Array.isArray(data)) return data.map((inner) => this.#data(inner))
    if (isRecord(data)) {
      const key = (name: string): string =>
        FIELD_NAME.test(name) && this.#texts.get(fold(name))?.value !== name ? name : this.#text(name)
      return Object.fromEntries(Object.entries(data).map(([name, inner]) => [key(name), this.#data(inner)]))
    }
    if (typeof data !== "string") return data
    // Escapes in JSON would hide Chinese, and the word after a line break.
    const inner = /^\s*[[{].*\\/s.test(data) ? parseIfJson(data) : data
    if (typeof inner === "string") return this.#text(data)
    const json = JSON.stringify(this.#data(inner))
    return json === JSON.stringify(inner) ? data : json
  }

  #text(text: string): string {
    const whole = this.#texts.get(fold(text))
    if (whole) return this.#use(text, whole)
    this.#pattern ??= this.#compile()
    return text.replace(this.#pattern, (match, token?: string, word?: string, at = 0) => {
      if (token) return match
      if (word === undefined) {
        this.#met.add(digitsOf(match))
        const digits = [...(this.#numbers.get(digitsOf(match)) ?? "")]
        return match.replace(/\p{Nd}/gu, (old) => digits.shift() ?? old)
      }
      const known = this.#texts.get(fold(match).replace(/\s+/g, " ")) ?? this.#texts.get(fold(match))
      const [before, after] = [
        text.slice(Math.max(0, at - 2), at),
        text.slice(at + match.length, at + match.length + 2),
      ]
      if (!known || (known.reach === "token" && (ENDS_IN_TOKEN.test(before) || STARTS_IN_TOKEN.test(after))))
        return match
      return ALSO_WORDS.has(match) && !`${before}${after}`.includes("_") ? match : this.#use(match, known)
    })
  }

  #use(match: string, known: { value: string; fake: string }): string {
    if (known.fake === known.value) return match
    this.#met.add(known.value)
    return inCaseOf(match, known)
  }

  #compile(): RegExp {
    const longestFirst = (values: string[], between: string): string =>
      values
        .toSorted((a, b) => b.length - a.length)
        .map((value) => [...value].map(eitherWidth).join(between))
        .join("|") || "(?!)"
    const words = [...this.#texts.values()].flatMap(({ value, reach }) => (reach === "whole" ? [] : value))
    // A country code may stand right before a number.
    const numbers = longestFirst([...this.#numbers.keys()], "[ ().－-]{0,2}")
    return new RegExp(
      String.raw`(${REDACTED.source})|${EDGE}(${longestFirst(words, "")})${EDGE}|(?:${numbers})(?!\d)`,
      "giu",
    )
  }
}

function eitherWidth(character: string): string {
  if (character === " ") return String.raw`\s+`
  const code = character.codePointAt(0) as number
  const escaped = (point: number): string => `\\u{${point.toString(16)}}`
  return code > 0x20 && code < 0x7f ? `[${escaped(code)}${escaped(code + 0xfee0)}]` : escaped(code)
}

export function inCaseOf(match: string, { value, fake }: { value?: string; fake: string }): string {
  const [lower, upper] = [match.toLowerCase(), match.toUpperCase()]
  if (match === value || lower === upper) return fake
  if (match === lower) return fake.toLowerCase()
  return match === upper ? fake.toUpperCase() : fake.replace(/^./, (first) => first.toUpperCase())
}
