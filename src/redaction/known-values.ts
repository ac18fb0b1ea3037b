import { markOf, type Place, TOKEN } from "./tokens.ts"

/** Enough to know a value again, and too little to read it: two hashes of 16 bits and a keyed one. */
export type Fingerprint = [length: number, head: number, whole: number, mark: string]

/** A shorter value is in most texts by chance, and one of up to `LONGEST_WORD` is so inside other words and numbers. */
const SHORTEST = 4
export const LONGEST_WORD = 7
/** A letter that no value has, so that a token joins what touches it as its value did. */
const IN_TOKEN = "ǂ"
const BASE = 0x9e3779b1

/** Finds values by their fingerprints, in any letter case, in one pass over a text. */
export class KnownValues {
  readonly #key: Uint8Array
  readonly #prints = new Map<string, Fingerprint>()
  /** By the hash of a value's start, then by its length, the hashes of the whole. */
  readonly #heads = new Map<number, Map<number, Set<number>>>()

  constructor(key: Uint8Array, prints: Iterable<Fingerprint> = []) {
    this.#key = key
    for (const print of prints) this.#keep(print)
  }

  get size(): number {
    return this.#prints.size
  }

  get prints(): Fingerprint[] {
    return [...this.#prints.values()]
  }

  /** Takes in the value, also as a URL and as JSON in a text would spell it. */
  add(value: string): void {
    const bytes = Buffer.from(value)
    const forms = [value, value.trim(), JSON.stringify(value).slice(1, -1), encodeURIComponent(bytes.toString())]
    for (const form of new Set(forms)) {
      if (form.length < SHORTEST) continue
      const hashes = hashesOf(form)
      const [head = 0, whole = 0] = [hashes[SHORTEST], hashes[form.length]]
      this.#keep([form.length, shortened(head), shortened(whole), markOf(this.#key, form)])
    }
  }

  placesIn(written: string): Place[] {
    if (this.size === 0 || written.length < SHORTEST) return []
    const text = written.replace(TOKEN, (token) => IN_TOKEN.repeat(token.length))
    const hashes = hashesOf(text)
    const hashAt = (start: number, length: number, power: number): number =>
      shortened((hashes[start + length] as number) - Math.imul(hashes[start] as number, power))
    const places: Place[] = []
    const headPower = powerOf(SHORTEST)
    for (let start = 0; start + SHORTEST <= text.length; start++) {
      const lengths = this.#heads.get(hashAt(start, SHORTEST, headPower))
      if (!lengths) continue
      let end = start
      for (const [length, wholes] of lengths) {
        if (start + length <= end || start + length > text.length) continue
        if (!wholes.has(hashAt(start, length, powerOf(length)))) continue
        if (length <= LONGEST_WORD && !standsAlone(text, start, start + length)) continue
        if (this.#prints.has(markOf(this.#key, text.slice(start, start + length)))) end = start + length
      }
      if (end === start) continue
      places.push({ start, end })
      start = end - 1
    }
    return places
  }

  #keep(print: Fingerprint): void {
    const [length, head, whole, mark] = print
    this.#prints.set(mark, print)
    const lengths = this.#heads.get(head) ?? new Map<number, Set<number>>()
    this.#heads.set(head, lengths.set(length, (lengths.get(length) ?? new Set<number>()).add(whole)))
  }
}

/** The hash of each start of the text, from which that of any part follows. */
function hashesOf(text: string): Int32Array {
  const hashes = new Int32Array(text.length + 1)
  for (let at = 0, hash = 0; at < text.length; at++) {
    hash = (Math.imul(hash, BASE) + (text.charCodeAt(at) | 32)) | 0
    hashes[at + 1] = hash
  }
  return hashes
}

const shortened = (hash: number): number => Math.imul(hash, BASE) >>> 16

function powerOf(length: number): number {
  let power = 1
  for (let [rest, square] = [length, BASE]; rest > 0; rest >>= 1, square = Math.imul(square, square))
    if (rest & 1) power = Math.imul(power, square)
  return power
}

/** 2024 is not in 12024, 2024.5 or 2024-05-01. */
function standsAlone(text: string, start: number, end: number): boolean {
  const before = text.slice(Math.max(0, start - 3), start)
  const isJoined = /[A-Za-z\dǂ]$|\d[.:-]$/.test(before) && !/\\[nrt]$|%20$|-p$/.test(before)
  return !isJoined && !/^(?:[A-Za-z\dǂ]|[.:-]\d)/.test(text.slice(end, end + 2))
}
