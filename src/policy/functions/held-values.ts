import { addToGroup } from "../../base/collections.ts"
import { decimalOf, plainDigits } from "./decimal.ts"
import { fold, states } from "./states.ts"

/** A word of ASCII, or any other letter alone, since Chinese puts no spaces between its words. */
const PIECE = /[a-z\d]+|[^\0-\x7f](?<=[\p{L}\p{N}])/gu
const UNIT = "usd|cny|rmb|eur|gbp|[kmgt]b|[km]?g|[kcm]?m|min|h"
/** As in `states`, the 100 of A100, 10.100 or 2024-100 is no number. */
const NUMBER = new RegExp(
  String.raw`(?:(?<!\w[.@+-]?)|(?<=\b(?:usd|cny|rmb)))(-[$¥€£]?)?((?:\d{1,3}(?:,\d{3})+(?!\d)|\d+)(?:\.\d+)?)(?:([万千])|(?=(?:${UNIT})\b)|(?![.@+-]?\w|,\d{3}(?!\d)))`,
  "g",
)
const CHINESE_NUMBER =
  /(?:[一二两三四五六七八九]?[万千百十]零?)+[一二三四五六七八九]?|[一二两三四五六七八九](?=[元块个件次])/g
const CHINESE_UNITS: Record<string, number> = { 十: 10, 百: 100, 千: 1000, 万: 10_000 }
/** Such as ORD-123, and 138 0013 8000 or (415) 555-0132. */
const CODE = /(?<!\w[.@+-]?)(?=[a-z_-]{0,40}\d)[a-z\d]+(?:[-_][a-z\d]+){0,8}(?![.@+-]?\w)/g
const SPACED_DIGITS = /(?<![\w.])\d{1,6}(?:(?:\) ?|[ -]\(?)\d{2,11}){1,6}(?!\.?\w)/g
/** Fewer digits than this are other numbers once their marks are gone: 1-2 is not 12. */
const FEWEST_JOINED_DIGITS = 7
const COUNTRY_CODE = /^\+\d{1,3}[ -]|^\+(?:86|1)/

const MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec".split(" ")
const MONTH = `(?<m>${MONTHS.join("|")})[a-z]{0,6}\\.?`
const DAY = String.raw`(?<d>\d\d?)(?:st|nd|rd|th)?`
const YEAR = String.raw`(?<y>(?:19|20)\d\d)`
const DATES = [
  String.raw`${YEAR} ?[-/.年] ?(?<m>\d\d?) ?[-/.月] ?(?<d>\d\d?)(?: ?[日号])?`,
  `${MONTH} ${DAY},? ${YEAR}`,
  `${DAY} (?:of )?${MONTH},? ${YEAR}`,
].map((form) => new RegExp(`\\b${form}(?!\\d)`, "g"))
const HAS_YEAR = /\b(?:19|20)\d\d\b/

/** A value in the forms by which it is looked for. */
export interface Sought {
  /** What it has in common with its other spellings. */
  forms: string[]
  /** Its own spelling. A number has none. */
  phrase?: string
}

export function soughtOf(value: string | number): Sought {
  const number = decimalOf(value)
  if (typeof value === "number") return { forms: number ? [number] : [] }
  const phrase = spaced(fold(value)).replace(/^#(?=\w)/, "")
  const forms = number ? [number] : []
  for (const [date, written] of datesIn(phrase)) if (written === phrase) forms.push(date)
  const code =
    /^\+?[\d ()-]+$|^[a-z\d_-]+$/.test(phrase) && phrase[0] !== "-" && codeOf(phrase.replace(COUNTRY_CODE, ""))
  return { forms: code ? [...forms, code] : forms, phrase }
}

const spaced = (text: string): string => text.replace(/\s+/g, " ").trim()

function codeOf(written: string): string | undefined {
  const code = written.replace(/[^a-z\d]/g, "")
  if (!/\d/.test(code)) return undefined
  // A1-2 is not A12, though A-12 is.
  if (/[a-z]/.test(code)) return written.replace(/[-_](?<!\d.)|[-_](?!\d)/g, "")
  return code.length >= FEWEST_JOINED_DIGITS ? code : undefined
}

function datesIn(text: string): [date: string, written: string][] {
  if (!HAS_YEAR.test(text)) return []
  return DATES.flatMap((form) =>
    [...text.matchAll(form)].map(({ 0: written, groups: { y, m = "", d } = {} }): [string, string] => [
      `${y}/${MONTHS.indexOf(m) + 1 || Number(m)}/${Number(d)}`,
      written,
    ]),
  )
}

/** 302 for 三百零二, and 350 for 三百五. */
function chineseNumber(written: string): number {
  let [total, digit, unit] = [0, 0, 10]
  for (const one of written) {
    const size = CHINESE_UNITS[one]
    if (one === "零") unit = 10
    else if (size === undefined) digit = one === "两" ? 2 : "一二三四五六七八九".indexOf(one) + 1
    else [total, digit, unit] = [size === 10_000 ? (total + digit || 1) * size : total + (digit || 1) * size, 0, size]
  }
  return total + (digit * unit) / 10
}

function formsIn(text: string): string[] {
  const forms = text.match(CHINESE_NUMBER)?.map((one) => String(chineseNumber(one))) ?? []
  if (!/\d/.test(text)) return forms
  for (const [, minus, digits = "", unit] of text.matchAll(NUMBER)) {
    const plain = plainDigits(digits)
    const number = unit ? String(Number(`${plain}e${unit === "万" ? 4 : 3}`)) : plain
    // A ledger's -20 is a refund of 20, and the month 05 is 5.
    forms.push(number, number.replace(/^0+(?=\d)/, ""))
    if (minus) forms.push(`-${number}`)
  }
  for (const written of text.match(CODE) ?? []) forms.push(codeOf(written) ?? "")
  for (const { 0: written, index } of text.matchAll(SPACED_DIGITS)) {
    forms.push(codeOf(written) ?? "")
    if (text[index - 1] === "+") forms.push(codeOf(`+${written}`.replace(COUNTRY_CODE, "")) ?? "")
  }
  for (const [date] of datesIn(text)) forms.push(date)
  return forms
}

interface Source {
  text: string
  /** What it holds only because the agent said so first. */
  echoes?: HeldValues
}

/** The values that some texts hold, each as a whole. Adding and asking take the same time however many texts there are. */
export class HeldValues {
  readonly #forms = new Set<string>()
  readonly #sources = new Map<string, Source[]>()
  /** For each phrase that was asked for: true, or its rarest piece and how many of that one's sources lacked it. */
  readonly #asked = new Map<string, true | { sources: Source[]; read: number }>()

  add(written: string, echoes?: HeldValues): this {
    const folded = fold(written)
    for (const form of formsIn(folded)) if (echoes === undefined || !echoes.#forms.has(form)) this.#forms.add(form)
    const source = { text: spaced(folded), echoes }
    for (const piece of new Set(folded.match(PIECE))) addToGroup(this.#sources, piece, source)
    return this
  }

  has(sought: Sought): boolean {
    const { forms, phrase } = sought
    if (forms.some((form) => this.#forms.has(form))) return true
    if (phrase === undefined) return false
    const asked = this.#asked.get(phrase) ?? { sources: this.#rarest(phrase), read: 0 }
    if (asked === true) return true
    if (asked.sources.length > 0) this.#asked.set(phrase, asked)
    for (; asked.read < asked.sources.length; asked.read++) {
      const { text, echoes } = asked.sources[asked.read] as Source
      if (!states(text, phrase) || echoes?.has(sought)) continue
      this.#asked.set(phrase, true)
      return true
    }
    return false
  }

  #rarest(phrase: string): Source[] {
    const lists = (phrase.match(PIECE) ?? []).map((piece) => this.#sources.get(piece) ?? [])
    return lists.reduce((rarest, one) => (one.length < rarest.length ? one : rarest), lists[0] ?? [])
  }
}
