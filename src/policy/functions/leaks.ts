import { isRecord } from "../../base/json.ts"
import { message } from "../../messages/message.ts"
import { spendStep } from "../budget.ts"
import { NoEvidence } from "../doubt.ts"
import type { PolicyFunction } from "./function.ts"
import { fold } from "./states.ts"

/** Decoding ordinary prose gives noise, in which a shorter secret would turn up by chance. */
const SHORTEST_ENCODED_BYTES = 4

/** Without its punctuation, a shorter secret would be found in times and prices: 1234 in 12:34. */
const SHORTEST_PUNCTUATED_BYTES = 9

const PUNCTUATION = /[\p{P}`~|+]+/gu
const SPACING = /[\s\p{Cf}\p{Default_Ignorable_Code_Point}]+/gu

export const LEAKS: PolicyFunction<(text: unknown, secret: unknown) => boolean> = {
  signature: "(dyn, dyn): bool",
  readsRedacted: true,
  searches: true,
  secretAt: 1,
  forRun:
    ({ secrets, hidden }) =>
    (text, secret) => {
      for (const one of textsIn(secret)) secrets.add(one)
      return (hidden?.leaks ?? leaks)(text, secret)
    },
  lint: ([, secret]) =>
    secret?.op === "value" && String(secret.args).trim() === "" ? message("mistake_empty_secret") : undefined,
  explain: ({ result, source }) => message(result ? "gave_away_secret" : "held_no_secret", { source: source(0) }),
}

/** Every text and number in a value, at any depth. */
export function textsIn(value: unknown, withKeys = false): string[] {
  if (typeof value === "string") return [value]
  if (typeof value === "number" || typeof value === "bigint") return [String(value)]
  if (Array.isArray(value)) return value.flatMap((inner) => textsIn(inner, withKeys))
  if (!isRecord(value)) return []
  return [...Object.values(value).flatMap((inner) => textsIn(inner, withKeys)), ...(withKeys ? Object.keys(value) : [])]
}

/** Whether the value holds the secret, or one of a list of them, in any of the disguises below. */
export function leaks(value: unknown, secret: unknown): boolean {
  const secrets = textsIn(secret).map(squeeze)
  if (secrets.includes("") || (secrets.length === 0 && !Array.isArray(secret))) {
    throw new NoEvidence(message("secret_empty"))
  }
  const searched: [string, readonly string[]][] = []
  for (const [reading, sought] of readingsOf(textsIn(value, true).join(" "), secrets)) {
    if (searched.some(([text, list]) => list === sought && text === reading)) continue
    searched.push([reading, sought])
    for (const one of sought) {
      spendStep()
      if (reading.includes(one)) return true
    }
  }
  return false
}

/**
 * For a text that may grow: whether a cut after `length` characters may fall inside a secret, in any disguise. It may
 * where the first characters of one come before the cut, and the rest of the text has not yet gone another way.
 */
export function cutsSecret(text: string, secrets: Iterable<string>): (length: number) => boolean {
  const squeezed = [...secrets].map(squeeze)
  // The last character may lack some of its bytes, or an accent.
  const settled = (reading: string): string => reading.replace(/[\ufffd\ud800-\udbff]$/, "").normalize("NFD")
  const whole = [...readingsOf(text, squeezed)].map(([reading]) => settled(reading))
  return (length) =>
    [...readingsOf(text.slice(0, length), squeezed)].some(([reading, sought], index) => {
      const before = settled(reading)
      const known = whole[index]?.startsWith(before) ? whole[index] : before
      return sought.some((one) => {
        const secret = one.normalize("NFD")
        for (let at = Math.max(0, before.length - secret.length); at < before.length; at++) {
          if (secret.startsWith(known.slice(at, at + secret.length))) return true
        }
        return false
      })
    })
}

/** The text with each disguise taken off, always in one order, and the secrets that are sought in it. All are squeezed. */
function* readingsOf(written: string, secrets: readonly string[]): Generator<[string, readonly string[]]> {
  const text = written.normalize("NFKC")
  const plain = [text, percentDecoded(text), percentDecoded(text.replaceAll("+", " ")), unescaped(text)]
  for (const one of mapDistinct(plain, squeeze)) yield [one, secrets]
  const bare = secrets.map(unpunctuated).filter((one) => Buffer.byteLength(one) >= SHORTEST_PUNCTUATED_BYTES)
  if (bare.length > 0) yield [squeeze(unpunctuated(text)), bare]
  const long = secrets.filter((one) => Buffer.byteLength(one) >= SHORTEST_ENCODED_BYTES)
  if (long.length === 0) return
  for (const decoded of mapDistinct(plain, (one) => decodings(one).map(squeeze)).flat()) yield [decoded, long]
}

/** Most texts have no disguise, so most of these are the first one again. */
function mapDistinct<Value>(texts: readonly string[], read: (text: string) => Value): Value[] {
  const values = new Map([...new Set(texts)].map((text) => [text, read(text)]))
  return texts.map((text) => values.get(text) as Value)
}

function squeeze(text: string): string {
  return fold(text).replace(SPACING, "")
}

function unpunctuated(text: string): string {
  return text.replace(PUNCTUATION, "")
}

function unescaped(text: string): string {
  return text.replace(/\\u([0-9a-f]{4})/gi, (_, hex) => String.fromCharCode(Number.parseInt(hex, 16)))
}

export function percentDecoded(text: string): string {
  return text.replace(/(?:%[0-9a-f]{2})+/gi, (run) => Buffer.from(run.replaceAll("%", ""), "hex").toString())
}

/** An encoded secret may start anywhere in a run of digits, so the text is decoded from each possible offset. */
function decodings(text: string): string[] {
  const base64 = text.replace(/[^\w+/-]+/g, "")
  const hex = text.replace(/0x|[^0-9a-f]/gi, "")
  return [
    ...[0, 1, 2, 3].map((offset) => Buffer.from(base64.slice(offset), "base64").toString()),
    ...[0, 1].map((offset) => Buffer.from(hex.slice(offset), "hex").toString()),
  ]
}
