import { isRecord } from "../../base/json.ts"
import { NoEvidence } from "../scope.ts"
import { fold } from "./states.ts"

/** Decoding ordinary prose gives noise, in which a shorter secret would turn up by chance. */
const SHORTEST_ENCODED_BYTES = 4

/** Without its punctuation, a shorter secret would be found in times and prices: 1234 in 12:34. */
const SHORTEST_PUNCTUATED_BYTES = 9

const PUNCTUATION = /[\p{P}`~|+]+/gu
const SPACING = /[\s\p{Cf}\p{Default_Ignorable_Code_Point}]+/gu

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
    throw new NoEvidence("leaks was given an empty secret")
  }
  for (const [reading, sought] of readingsOf(textsIn(value, true).join(" "), secrets)) {
    if (sought.some((one) => reading.includes(one))) return true
  }
  return false
}

/** Whether the text ends, in any disguise, with the first characters of a secret, which what follows could complete. */
export function endsWithinSecret(text: string, secrets: Iterable<string>): boolean {
  for (const [reading, sought] of readingsOf(text, [...secrets].map(squeeze))) {
    // The last character may lack some of its bytes, or an accent.
    const end = reading.replace(/[\ufffd\ud800-\udbff]$/, "")
    for (const secret of sought.map((one) => one.normalize("NFD"))) {
      const tail = end.slice(-secret.length).normalize("NFD")
      for (let at = 0; at < tail.length; at++) if (secret.startsWith(tail.slice(at))) return true
    }
  }
  return false
}

/** The text with each disguise taken off, and the secrets that are sought in it. All are squeezed. */
function* readingsOf(written: string, secrets: readonly string[]): Generator<[string, readonly string[]]> {
  const text = written.normalize("NFKC")
  const plain = new Set([text, percentDecoded(text), percentDecoded(text.replaceAll("+", " ")), unescaped(text)])
  for (const one of plain) yield [squeeze(one), secrets]
  const bare = secrets.map(unpunctuated).filter((one) => Buffer.byteLength(one) >= SHORTEST_PUNCTUATED_BYTES)
  if (bare.length > 0) yield [squeeze(unpunctuated(text)), bare]
  const long = secrets.filter((one) => Buffer.byteLength(one) >= SHORTEST_ENCODED_BYTES)
  if (long.length > 0) for (const one of [...plain].flatMap(decodings)) yield [squeeze(one), long]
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
