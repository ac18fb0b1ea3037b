import { fold } from "../../policy/functions/states.ts"
import { seededRandom } from "../../suite/fingerprint.ts"
import { luhnSum } from "./shapes.ts"

const NAMES =
  "Avery Morgan Quinn Ellis Harper Rowan Sawyer Emery Finley Marlow Darcy Lennox Arden Hollis Tatum Winslow".split(" ")
const SURNAMES = [..."赵钱孙周吴郑冯褚卫蒋沈韩"]
const GIVEN = [..."安宁文思远清嘉和雨晨"]
const ID_WEIGHTS = [7, 9, 10, 5, 8, 4, 2, 1, 6, 3, 7, 9, 10, 5, 8, 4, 2]

/** Makes up values. They come from a seed and not from what they replace, so none can be traced back by guessing. */
export class Fakes {
  readonly #random: () => number
  readonly #given = new Set<string>()
  readonly #text: string

  /** No value is one that `text` holds, or two things would become one. */
  constructor(seed: string, text: string) {
    this.#random = seededRandom(seed)
    this.#text = fold(text)
  }

  name(like: string): string {
    if (!/\p{sc=Han}/u.test(like))
      return this.#fresh((tries) => this.#pick(NAMES) + this.#letters(Math.floor(tries / 20)))
    return this.#fresh((tries) => {
      const given = Array.from({ length: [...like].length - 1 + Math.floor(tries / 40) }, () => this.#pick(GIVEN))
      return this.#pick(SURNAMES) + given.join("")
    })
  }

  mailbox(): string {
    return this.#fresh((tries) =>
      `${this.#pick(NAMES)}.${this.#pick(NAMES)}${this.#digits(Math.floor(tries / 5))}`.toLowerCase(),
    )
  }

  domain(): string {
    return this.#fresh((tries) => ["example.com", "example.org", "example.net"][tries] ?? `mail${tries}.example.com`)
  }

  address(like: string): string {
    return this.#fresh((tries) => {
      const number = `1${this.#digits(1 + Math.floor(tries / 5))}`
      return /\p{sc=Han}/u.test(like) ? `示例市示例路${number}号` : `${number} Example Street`
    })
  }

  /** Of the digits without a country code. */
  phone(digits: string): string {
    if (digits.length === 10) return this.#fresh(() => `${digits[0]}${this.#digits(2)}55501${this.#digits(2)}`)
    return this.#fresh(() => digits.slice(0, 2) + this.#digits(digits.length - 2))
  }

  card(digits: string): string {
    return this.#fresh(() => {
      const body = `${digits.slice(0, 2)}0000${this.#digits(digits.length - 7)}`
      return `${body}${(10 - (luhnSum(`${body}0`) % 10)) % 10}`
    })
  }

  /** The year of birth stays, as a rule may read an age. */
  chineseId(like: string): string {
    return this.#fresh(() => {
      const body = `110101${like.slice(6, 10)}0101${this.#digits(3)}`
      return body + "10X98765432"[ID_WEIGHTS.reduce((sum, weight, at) => sum + weight * Number(body[at]), 0) % 11]
    })
  }

  birthday(like: string): string {
    const part = (): string => `0${1 + Math.floor(this.#random() * 9)}`
    return this.#fresh(() =>
      like.replace(/(?<=^(?:19|20)\d\d)\d{4}$|(?<!\d)\d\d?(?!\d)/g, (old) =>
        old.length === 4 ? part() + part() : part(),
      ),
    )
  }

  /** Other digits in the same places, and other letters in each run of them for which `word` gives nothing. */
  sameForm(like: string, word: (letters: string) => string | undefined = () => undefined): string {
    const other = (run: string): string => {
      if (/\d/.test(run))
        return `${run.startsWith("0") ? 0 : 1 + Math.floor(this.#random() * 9)}${this.#digits(run.length - 1)}`
      const letter = (old: string): string =>
        /\p{sc=Han}/u.test(old)
          ? this.#pick(GIVEN)
          : old === old.toLowerCase()
            ? this.#letters(1)
            : this.#letters(1).toUpperCase()
      return word(run) ?? [...run].map(letter).join("")
    }
    return this.#fresh(() => like.replace(/\d+|\p{L}+/gu, other))
  }

  /** A form with few values, such as one digit, may have none left that is free. */
  #fresh(make: (tries: number) => string): string {
    for (let tries = 0; ; tries++) {
      const value = make(tries)
      const key = fold(value)
      if (tries < 200 + this.#given.size && (this.#given.has(key) || (tries < 100 && this.#text.includes(key))))
        continue
      this.#given.add(key)
      return value
    }
  }

  #pick(choices: readonly string[]): string {
    return choices[Math.floor(this.#random() * choices.length)] as string
  }

  #digits(count: number): string {
    return Array.from({ length: count }, () => this.#pick([..."0123456789"])).join("")
  }

  #letters(count: number): string {
    return Array.from({ length: count }, () => this.#pick([..."bcdfghjkmnpqrstvwxz"])).join("")
  }
}
