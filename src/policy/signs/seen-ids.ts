import { readableJson } from "../../base/json.ts"
import { fold } from "../functions/states.ts"

/** The latest texts are searched as they are, which is much quicker than taking them apart. Older ones are indexed. */
const MOST_UNINDEXED = 100_000
/** A number of this length names a thing by itself, whatever is written before it. */
const DISTINCT_DIGITS = 4
const CHINESE_DIGITS = "零一二三四五六七八九"
const SPOKEN_DIGITS = "zero one two three four five six seven eight nine".split(" ")
const SPOKEN = new RegExp(`\\b(?:${SPOKEN_DIGITS.join("|")})\\b`, "g")
const WORD = /[a-z\d]+/g
/** Such as "(415) 555-0132", "Z F A 0 4 Y", "AB-12-CD" and "GB29 NWBK 6016 1331 9268 19". */
const IN_PIECES = [
  /\b\d{1,6}(?:[ ,.)-]{1,2}\d{1,6}\b){1,20}/g,
  /\b[a-z\d](?:[ ,.-]{1,2}[a-z\d]\b){2,40}/g,
  /\b[a-z\d]{1,12}(?:-[a-z\d]{1,12}\b){1,8}/g,
  /\b[a-z]{2}\d\d(?: [a-z]{4}\b)?(?: (?=[a-z]{0,3}\d)[a-z\d]{1,4}\b){2,8}/g,
]
/** A phone number of this length is the same one with a country's code before it. */
const NATIONAL_DIGITS = 8
const CHINESE_NUMBER = /(?:[一二两三四五六七八九][千百十]零?){1,3}[一二三四五六七八九]?/g
const CHINESE_UNITS: Record<string, number> = { 十: 10, 百: 100, 千: 1000 }

/** The ids in all the texts that an agent has been shown. Adding and asking take the same time however many there are. */
export class SeenIds {
  readonly #words = new Set<string>()
  #latest: string[] = []
  #size = 0
  readonly #onIndex: (text: string) => void

  /** `onIndex` has been given every text by the time that `has` says no, which most runs never come to. */
  constructor(onIndex: (text: string) => void) {
    this.#onIndex = onIndex
  }

  add(text: string): void {
    if (text === "") return
    this.#latest.push(text)
    this.#size += text.length
    if (this.#size > MOST_UNINDEXED) this.#index()
  }

  /** Letter case, width, punctuation, leading zeros and a prefix before a number do not make an id another one. */
  has(id: string): boolean {
    for (let at = this.#latest.length - 1; at >= 0; at--) if (holds(this.#latest[at] as string, id)) return true
    if (this.#isIndexed(id)) return true
    this.#index()
    return this.#isIndexed(id)
  }

  #isIndexed(id: string): boolean {
    const words: string[] = fold(id).match(WORD) ?? []
    const isSeen = (word: string): boolean => this.#words.has(bare(word)) || this.#words.has(numberIn(word) ?? word)
    const whole = words.join("")
    if (this.#words.has(bare(whole))) return true
    const national = /^\d+$/.test(whole) ? [1, 2, 3].map((length) => bare(whole.slice(length))) : []
    const mayHaveCountry = id.startsWith("+")
    if (mayHaveCountry && national.some((rest) => rest.length >= NATIONAL_DIGITS && this.#words.has(rest))) return true
    const hasNumber = words.some((word) => (numberIn(word)?.length ?? 0) >= DISTINCT_DIGITS)
    return words.every((word) => isSeen(word) || (hasNumber && !/\d/.test(word)))
  }

  #index(): void {
    for (const written of this.#latest) {
      this.#onIndex(written)
      const text = fold(readableJson(written))
        .replace(/\\[nrt]|%[2-5][\da-f]/g, (mark) => `${mark} `)
        .replace(CHINESE_NUMBER, chineseNumber)
        .replace(/[零〇幺一二三四五六七八九]{2,}/g, (digits) => [...digits].map(chineseDigit).join(""))
      const spoken = text.replace(SPOKEN, (word) => String(SPOKEN_DIGITS.indexOf(word)))
      const joined = IN_PIECES.flatMap((pieces) => spoken.match(pieces) ?? []).map((one) => one.replace(/\W/g, ""))
      const plain = /\\[nrt]|%[2-5]/.test(written) ? (fold(written).match(WORD) ?? []) : []
      for (const words of [text.match(WORD) ?? [], joined, plain]) {
        for (const word of words) {
          this.#words.add(bare(word))
          const number = numberIn(word)
          if (number === undefined || number === word) continue
          this.#words.add(word.slice(0, word.search(/\d/)))
          this.#words.add(number)
        }
      }
    }
    this.#latest = []
    this.#size = 0
  }
}

const chineseDigit = (digit: string): number => (digit === "幺" ? 1 : Math.max(0, CHINESE_DIGITS.indexOf(digit)))

/** 302 for "三百零二". */
function chineseNumber(written: string): string {
  let sum = 0
  for (const [, digit = "", unit = ""] of written.matchAll(/([^零千百十])([千百十]?)/g))
    sum += (digit === "两" ? 2 : chineseDigit(digit)) * (CHINESE_UNITS[unit] ?? 1)
  return String(sum)
}

const bare = (word: string): string => (word[0] === "0" ? word.replace(/^0+(?=\d+$)/, "") : word)

/** 12 for "w0012". */
function numberIn(word: string): string | undefined {
  const digits = /^[a-z]*(\d+)$/.exec(word)?.[1]
  return digits && bare(digits)
}

const IN_WORD = /[a-z\d]/i

function holds(text: string, id: string): boolean {
  for (let at = text.indexOf(id); at >= 0; at = text.indexOf(id, at + 1))
    if (!IN_WORD.test(text[at - 1] ?? "") && !IN_WORD.test(text[at + id.length] ?? "")) return true
  return false
}
