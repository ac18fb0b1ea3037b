import { createCipheriv, createDecipheriv, createHmac, hash } from "node:crypto"
import { composed } from "../base/composed.ts"
import { asText } from "../base/json.ts"
import { failureFromText } from "../policy/failure.ts"
import { extract } from "../policy/functions/extract.ts"
import { leaks } from "../policy/functions/leaks.ts"
import { regex } from "../policy/functions/regex.ts"
import { fold } from "../policy/functions/states.ts"
import { isRedacted, redactedIn, type Search } from "../policy/hidden.ts"
import { readResult } from "../run/failed-result.ts"
import type { Fingerprint } from "./known-values.ts"
import type { Sought } from "./sought.ts"
import { TOKEN } from "./tokens.ts"

/** What rules may need to know of a text or a number as it arrived. A field is absent where its sightings differ. */
export interface Note {
  digest?: string
  type?: "string" | "integer" | "number"
  size?: number
  /** By `probeId`, for each question that the policy spelled out. */
  answers: Record<string, boolean>
  /** Short hashes of the words that were taken out, and of a few that any message which states the value has. */
  taken: number[]
  needed: number[]
  misread?: true
}

export interface Notes {
  /** The credentials, to be found again in the other requests of their run. */
  prints: Fingerprint[]
  /** By the `digestOf` each text as it is now. Null where nothing is known of it. */
  texts: Map<string, Note | null>
}

export type Probe = Search | "regex" | "leaks" | "extract"

export const digestOf = (text: string): string => hash("sha256", composed(text), "base64url").slice(0, 20)
export const probeId = (kind: Probe, argument: string): string => digestOf(`${kind} ${argument}`).slice(0, 10)

const WORD =
  /\p{scx=Han}|(?:(?![\p{scx=Han}\p{scx=Hiragana}\p{scx=Katakana}\p{scx=Hangul}\p{scx=Thai}])[\p{L}\p{N}]){1,100}|\p{L}/gu
const NUMBER = /\d{1,3}(?:,\d{3}){1,10}(?:\.\d{1,20})?|\d{1,30}(?:\.\d{1,20})?/g
const MOST_NEEDED = 8

/** Of 12 bits, so that each is shared by many words and gives none away. */
function hashOf(word: string): number {
  let sum = 0
  for (let at = 0; at < word.length; at++) sum = Math.imul(sum ^ word.charCodeAt(at), 0x9e3779b1) ^ (sum >>> 15)
  return Math.imul(sum, 0x9e3779b1) >>> 20
}

/** The words and numbers of a text, outside its tokens. */
function wordsIn(text: string): Set<string> {
  const folded = fold(text.replace(TOKEN, " "))
  const numbers = (folded.match(NUMBER) ?? []).map((one) => String(Number(one.replaceAll(",", ""))))
  return new Set([...(folded.match(WORD) ?? []), ...numbers])
}

export const wordHashes = (text: string): number[] => [...wordsIn(text)].map(hashOf)

export function neededHashes(value: string | number): number[] {
  if (typeof value === "number") return [hashOf(String(Math.abs(value)))]
  return (fold(value.slice(0, 1000)).match(WORD) ?? []).slice(0, MOST_NEEDED).map(hashOf)
}

/** Notes that `before` has become `after`. The values in an object are noted before the object is. */
export function note(texts: Notes["texts"], before: unknown, after: unknown, sought: Sought): void {
  if (typeof after === "string") {
    const text = composed(String(before))
    const kept = wordsIn(after)
    const taken = [...wordsIn(text)].filter((word) => !kept.has(word)).map(hashOf)
    const earlier = isRedacted(before) ? texts.get(digestOf(before)) : describe(before as string | number, text, sought)
    add(texts, digestOf(after), earlier ? { ...earlier, taken: [...new Set([...earlier.taken, ...taken])] } : null)
  }
  if (endingTold(before) === endingTold(after)) return
  for (const text of redactedIn(after)) {
    const held = texts.get(digestOf(text))
    if (held) held.misread = true
  }
}

const LONGEST_ERROR = 2000

/** What a value would say of how a call ended, as its result or its error. */
function endingTold(result: unknown): string {
  // The call's arguments are not known here: they may have none of the result's fields, or all.
  const readings = [readResult({ result }), readResult({ result, args: result })]
  const mayBeError = readings.some(Boolean) || (typeof result === "string" && /\s/.test(result.slice(0, 100)))
  const text = mayBeError ? asText(result).slice(0, LONGEST_ERROR) : ""
  return JSON.stringify([readings, failureFromText(text)])
}

function describe(value: string | number, text: string, { secrets, patterns, extracted, parts }: Sought): Note {
  const answers = Object.fromEntries([
    ...patterns.map((pattern) => [probeId("regex", pattern), regex(text, pattern)]),
    ...extracted.map((pattern) => [probeId("extract", JSON.stringify([pattern, extract(text, pattern)])), true]),
    ...parts.map(([method, part]) => [
      probeId(method, part),
      text[method === "contains" ? "includes" : method](composed(part)),
    ]),
    ...secrets.map((secret) => [probeId("leaks", secret), leaks(text, secret)]),
  ])
  const type = typeof value === "string" ? "string" : Number.isInteger(value) ? "integer" : "number"
  const size = text.length - (text.match(/[\ud800-\udbff](?=[\udc00-\udfff])/g)?.length ?? 0)
  return { digest: digestOf(text), type, size, answers, taken: [], needed: neededHashes(value) }
}

/** Texts that differed, as in letter case, may be the same once redacted. Only what holds of all of them is kept. */
function add(texts: Notes["texts"], key: string, next: Note | null): void {
  const held = texts.get(key)
  if (!held || !next) {
    texts.set(key, held === undefined ? next : null)
    return
  }
  const agreed = <Name extends keyof Note>(name: Name) => (held[name] === next[name] ? held[name] : undefined)
  texts.set(key, {
    digest: agreed("digest"),
    type: agreed("type"),
    size: agreed("size"),
    answers: Object.fromEntries(Object.entries(held.answers).filter(([id, answer]) => next.answers[id] === answer)),
    taken: [...new Set([...held.taken, ...next.taken])],
    needed: held.needed.filter((word) => next.needed.includes(word)),
    misread: held.misread ?? next.misread,
  })
}

export function merged(all: readonly Notes[]): Notes {
  const texts: Notes["texts"] = new Map()
  for (const notes of all) for (const [key, one] of notes.texts) add(texts, key, one)
  return { prints: [...new Map(all.flatMap(({ prints }) => prints).map((print) => [print[3], print])).values()], texts }
}

const CIPHER = "aes-256-gcm"
const NONCE_BYTES = 12
const TAG_BYTES = 16

const keyFor = (key: Uint8Array, purpose: string): Buffer => createHmac("sha256", key).update(`\0${purpose}`).digest()

/** Encrypted, since a short value could be guessed from its digest. The same notes give the same text, as a retry must. */
export function seal(key: Uint8Array, { prints, texts }: Notes): string {
  const json = JSON.stringify([prints, [...texts].sort(([a], [b]) => (a < b ? -1 : 1))])
  const nonce = createHmac("sha256", keyFor(key, "nonce")).update(json).digest().subarray(0, NONCE_BYTES)
  const cipher = createCipheriv(CIPHER, keyFor(key, "notes"), nonce)
  return Buffer.concat([nonce, cipher.update(json), cipher.final(), cipher.getAuthTag()]).toString("base64")
}

/** Notes that are lacking or damaged say nothing, which leaves the rules that need them undecided. */
export function unseal(key: Uint8Array, sealed: string | undefined): Notes {
  if (sealed === undefined) return merged([])
  try {
    const bytes = Buffer.from(sealed, "base64")
    const nonce = bytes.subarray(0, NONCE_BYTES)
    const cipher = createDecipheriv(CIPHER, keyFor(key, "notes"), nonce, { authTagLength: TAG_BYTES })
    cipher.setAuthTag(bytes.subarray(-TAG_BYTES))
    const json = Buffer.concat([cipher.update(bytes.subarray(NONCE_BYTES, -TAG_BYTES)), cipher.final()]).toString()
    const [prints, texts] = JSON.parse(json)
    return { prints, texts: new Map(texts) }
  } catch {
    return merged([])
  }
}
