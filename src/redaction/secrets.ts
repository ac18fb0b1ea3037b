import { randomBytes } from "node:crypto"
import { isRecord, unicodeEscape } from "../base/json.ts"
import type { Message } from "../base/message.ts"
import { isMessage, leavesOf, mapValues, maskValues } from "../messages/values.ts"
import { guardedSecrets, maskSecrets } from "../policy/evidence/quote.ts"
import { leaks } from "../policy/functions/leaks.ts"
import { NO_POLICY, type RunState } from "../policy/policy.ts"
import { HIDDEN } from "../run/masked-name.ts"
import { swapOf } from "../run/rename.ts"
import type { Run } from "../run/run.ts"
import { answersIn } from "./answers.ts"
import { mayHoldCredential } from "./credentials.ts"
import { Redactor } from "./redactor.ts"
import { matchesOf, outsideTokens, type Place, replaceAt } from "./tokens.ts"

/** The secrets that something holds: those that a shape or a name gave away, and those that a policy or a goal guards. */
export interface Found {
  credentials: readonly string[]
  guarded: readonly string[]
}

const words = (list: string): ReadonlySet<string> => new Set(list.split(" "))

/** A field that is in none of these lists is masked as free text, so a new one is safe. */
const FIELDS = {
  /** Users' own data, whose keys and numbers may be secrets too. */
  data: words("args result context metadata vars renames"),
  /** Our own words, on which readers branch. A password such as "user" must not change a `kind`. */
  ours: words(
    "kind status verdict layer action of only currency gate change weight faults committed chosen createdAt signal retest finding basis",
  ),
  /** What reports list things by. A short secret is in these, and in the references below, only by chance. */
  names: words("id case run replay variant tag tags agent mode"),
  references: words("parent step returnedAfter after tool callId evaluation model version"),
  /** The ids of rules and goals are the same for every run, whatever one user's password is. */
  authors: words("rule broken missed confirmed waiting question"),
  withAuthorsIds: words("rules goals judgements questions"),
}

type Field = "text" | "name" | "reference" | "author"

/** A shorter value is also found inside ordinary words and numbers, and a still shorter one as a word of its own. */
const SHORTEST_ANYWHERE = 6
const SHORTEST_WORD = 3
const SHORTEST_CUT = 4
const LONGEST_NAME = 200
const MASK = "[secret]"
const ELLIPSES = /…|\.\.\./g
/** Messages show how to write a URL with this in the password's place. */
const PLACEHOLDER = "PASSWORD"

/**
 * Masks whatever leaves. A guarded secret becomes `[secret]`. Credentials become `[redacted:a]`, `[redacted:b]` and so
 * on, in the order met: a token that owed anything to its value would let a short password be found by trying.
 */
export class Secrets {
  readonly #guarded = new Set<string>()
  readonly #credentials = new Set<string>()
  readonly #tokens = new Map<string, string>()
  #forms?: Map<string, string>
  #redactor?: Redactor

  constructor(...found: Partial<Found>[]) {
    for (const one of found) this.add(one)
  }

  add({ credentials = [], guarded = [] }: Partial<Found>): this {
    const size = this.#size
    for (const secret of guarded) this.#guarded.add(secret)
    for (const credential of credentials) this.#credentials.add(credential)
    if (this.#size > size) this.#forms = undefined
    return this
  }

  get isEmpty(): boolean {
    return this.#size === 0
  }

  text(text: string): string {
    return this.#string(text, "text", [...this.#guarded])
  }

  /** The name of a run or a case. It has no lettered token, which could differ from one report to the next. */
  name(name: string): string {
    return this.#string(name, "name", [...this.#guarded])
  }

  /** Users' own data, such as the arguments of a call. */
  data<Value>(value: Value): Value {
    return this.#data(value, [...this.#guarded]) as Value
  }

  /** A copy of a run, a grade, a summary or anything else of ours. */
  mask<Value>(value: Value): Value {
    if (this.isEmpty && !mayHoldCredential(JSON.stringify(value) ?? "")) return value
    const all = [...this.#guarded]
    // Looking for disguises is slow, so it is done once for the whole before it is done for each text.
    const guarded = all.length > 0 && leaks(value, all) ? all : []
    return mapFields(value, {
      string: (text, field) => this.#string(text, field, guarded),
      data: (data) => this.#data(data, guarded),
      values: (one) => this.#values(one, guarded),
    }) as Value
  }

  get #size(): number {
    return this.#guarded.size + this.#credentials.size
  }

  #string(text: string, field: Field, guarded: readonly string[]): string {
    const known = field === "author" ? text : this.#withoutKnown(text, field)
    const redacted = mayHoldCredential(known) ? String(this.#redact(known)) : known
    if (field === "author") return redacted
    const masked = withoutGuarded(redacted, field === "text" ? guarded : guarded.filter(isLong))
    if (field !== "name" || masked === text) return masked
    return [MASK, ...this.#tokens.values()].reduce((rest, token) => rest.replaceAll(token, HIDDEN), masked)
  }

  #values(message: Partial<Message>, guarded: readonly string[]): unknown {
    // A value stands alone where a sentence has it in quotes, so even the shortest credential is found.
    const alone = mapValues(message, (leaf) =>
      typeof leaf === "string" && this.#credentials.has(leaf) ? this.#token(leaf) : leaf,
    )
    return maskValues(alone, (text) => this.#string(text, "text", guarded)).values
  }

  #data(data: unknown, guarded: readonly string[]): unknown {
    const scalar = (text: string): string => withoutGuarded(this.#withoutKnown(text, "text"), guarded)
    const walk = (value: unknown): unknown => {
      if (typeof value === "string") return scalar(value)
      if (typeof value === "number") return scalar(String(value)) === String(value) ? value : scalar(String(value))
      if (Array.isArray(value)) return value.map(walk)
      if (!isRecord(value)) return value
      const key = (name: string): string => (this.#credentials.has(name) && !isLong(name) ? name : scalar(name))
      return Object.fromEntries(Object.entries(value).map(([name, inner]) => [key(name), walk(inner)]))
    }
    return this.#redact(walk(data))
  }

  #redact(value: unknown): unknown {
    this.#redactor ??= redactorOf((credential) => this.#token(credential))
    return this.#redactor.all([value])[0]
  }

  #token(credential: string): string {
    if (credential === PLACEHOLDER || credential === MASK || credential === HIDDEN) return credential
    if (this.#guarded.has(credential)) return MASK
    const token = this.#tokens.get(credential) ?? `[redacted:${letters(this.#tokens.size)}]`
    this.#tokens.set(credential, token)
    return token
  }

  /** A finding quotes a value without the name that gave it away, and may have cut it short. */
  #withoutKnown(text: string, field: Field): string {
    // Guarded secrets are sought with the credentials, as masking one first would leave a part of any that overlaps it.
    this.#forms ??= new Map([
      ...[...this.#credentials].flatMap((one) => formsOf(one).map((form) => [form, this.#token(one)] as const)),
      ...[...this.#guarded].map((secret) => [secret, MASK] as const),
    ])
    const forms = this.#forms
    if (forms.size === 0) return text
    return outsideMarks(text, (part) => {
      const tokens = new Map<string, string>()
      const places: Place[] = []
      const ellipses = matchesOf(ELLIPSES, part)
      for (const [form, token] of forms) {
        if (field !== "text" && !isLong(form)) continue
        for (const place of [...placesOf(form, part), ...cutPlacesOf(form, part, ellipses)]) {
          places.push(place)
          tokens.set(part.slice(place.start, place.end), token)
        }
      }
      return replaceAt(part, places, (found) => tokens.get(found) ?? MASK)
    })
  }
}

/** For a text that is about no run, such as an error. */
export function maskText(text: string): string {
  return new Secrets().text(text)
}

function credentialsOf(value: unknown): string[] {
  if (!mayHoldCredential(JSON.stringify(value) ?? "")) return []
  const found = new Set<string>()
  const redactor = redactorOf((credential) => {
    if (credential.trim() !== "" && ![PLACEHOLDER, MASK, HIDDEN].includes(credential)) found.add(credential)
    return "[redacted:a]"
  })
  const search = (part: unknown): unknown => redactor.all([part])
  const string = (text: string, field: Field): unknown => search(field === "name" ? tailsOf(text) : text)
  mapFields(value, { string, data: search, values: (one) => search(leavesOf(one).join("\n\n")) })
  return [...found]
}

/** In a name such as `login-sk-…`, a key does not stand apart as it does in a text. */
function tailsOf(name: string): string[] {
  const joints = [...name.slice(0, LONGEST_NAME).matchAll(/[-_]/g)]
  return [name, ...joints.map(({ index }) => name.slice(index + 1))]
}

/** Most runs of an evaluation have the same system prompt, which is longer than the rest. */
let lastPrompt = { text: "", credentials: [] as string[] }

export function foundIn({ secrets: guarded = [], system = "", ...run }: Run): Found {
  if (system !== lastPrompt.text) lastPrompt = { text: system, credentials: credentialsOf(system) }
  return { credentials: [...lastPrompt.credentials, ...credentialsOf(run), ...answersIn(run.steps)], guarded }
}

/** Notes the guarded secrets on the run. Only those that it holds, so that the store learns none that it would not have had. */
export function withSecrets<Whole extends Run>(run: Whole, state: RunState): Whole {
  const guarded = guardedSecrets(state)
  // Rules know things by their old ids, and the run by their new ones.
  const renamed = run.renames ? guarded.map(swapOf(run.renames)) : []
  const held = [...new Set([...guarded, ...renamed])].filter((secret) => leaks(run, secret))
  return held.length > 0 ? { ...run, secrets: [...new Set([...(run.secrets ?? []), ...held])] } : run
}

/** For runs that leave the store. The key is thrown away, so their tokens match nothing elsewhere. */
export function credentialRedactor(): (run: Run) => Run {
  const redactor = new Redactor({ key: randomBytes(32), patterns: [], values: [] }, NO_POLICY)
  return (run) => {
    const redacted = redactor.all([run])[0] as Run
    // A redactor takes all for users' data, and gaps are messages of ours.
    return run.gaps ? { ...redacted, gaps: new Secrets(foundIn(run)).mask(run.gaps) } : redacted
  }
}

function redactorOf(token: (credential: string) => string): Redactor {
  return new Redactor({ key: new Uint8Array(), patterns: [], values: [], token }, NO_POLICY)
}

interface Visitor {
  string(text: string, field: Field): unknown
  data(value: unknown): unknown
  values(message: Partial<Message>): unknown
}

function mapFields(value: unknown, visitor: Visitor, field: Field = "text", holder = ""): unknown {
  if (typeof value === "string") return visitor.string(value, field)
  if (Array.isArray(value))
    return value.map((item) =>
      mapFields(item, visitor, typeof item === "string" && holder === "rules" ? "author" : field, holder),
    )
  if (!isRecord(value)) return value
  const mapped = (name: string, inner: unknown): unknown => {
    if (name === "code" && isMessage(value)) return inner
    if (name === "values" && typeof value.code === "string") return visitor.values(value)
    if (FIELDS.data.has(name) || (holder === "world" && name !== "unreached" && name !== "unreachedDetails"))
      return visitor.data(inner)
    if (FIELDS.ours.has(name) && !isRecord(inner)) return inner
    const isAuthors = FIELDS.authors.has(name) || (name === "id" && FIELDS.withAuthorsIds.has(holder))
    const refers = FIELDS.references.has(name) || holder === "unordered" || (name === "id" && holder === "steps")
    const field = isAuthors ? "author" : refers ? "reference" : FIELDS.names.has(name) ? "name" : "text"
    return mapFields(inner, visitor, field, name)
  }
  return Object.fromEntries(Object.entries(value).map(([name, inner]) => [name, mapped(name, inner)]))
}

export function isLong(secret: string): boolean {
  return secret.length >= SHORTEST_ANYWHERE
}

/** As a message, a URL or JSON in a text would spell it. */
function formsOf(credential: string): string[] {
  const escaped = JSON.stringify(credential).slice(1, -1)
  const forms = [credential, credential.trim().replace(/\s+/g, " "), escaped, JSON.stringify(escaped).slice(1, -1)]
  forms.push(escaped.replace(/[\u0080-\uffff]/g, unicodeEscape))
  if (isLong(credential)) {
    const bytes = Buffer.from(credential)
    forms.push(encodeURIComponent(bytes.toString()), bytes.toString("base64").replace(/=+$/, ""))
  }
  return [...new Set(forms)].filter((form) => form !== "")
}

function placesOf(value: string, text: string): Place[] {
  const places: Place[] = []
  for (let start = text.indexOf(value); start >= 0; start = text.indexOf(value, start + value.length)) {
    const end = start + value.length
    const around = (text[start - 1] ?? " ") + (text[end] ?? " ")
    const standsApart = value.length >= SHORTEST_WORD ? !/[A-Za-z0-9]/.test(around) : around === '""' || around === "``"
    if (isLong(value) || standsApart) places.push({ start, end })
  }
  return places
}

/** The start of the value before an ellipsis, and its end after one. */
function cutPlacesOf(value: string, text: string, ellipses: readonly RegExpExecArray[]): Place[] {
  if (ellipses.length === 0 || value.length <= SHORTEST_CUT) return []
  const [head, tail] = [value.slice(0, SHORTEST_CUT), value.slice(-SHORTEST_CUT)]
  const places: Place[] = []
  for (const { index: end, 0: dots } of text.includes(head) || text.includes(tail) ? ellipses : []) {
    const start = end + dots.length
    const [before, after] = [text.slice(Math.max(0, end - value.length), end), text.slice(start, start + value.length)]
    let at = before.indexOf(head)
    while (at >= 0 && !value.startsWith(before.slice(at))) at = before.indexOf(head, at + 1)
    if (at >= 0) places.push({ start: end - before.length + at, end })
    at = after.lastIndexOf(tail)
    while (at >= 0 && !value.endsWith(after.slice(0, at + tail.length)))
      at = at > 0 ? after.lastIndexOf(tail, at - 1) : -1
    if (at >= 0) places.push({ start, end: start + at + tail.length })
  }
  return places
}

function withoutGuarded(text: string, guarded: readonly string[]): string {
  return guarded.length === 0 ? text : outsideMarks(text, (part) => maskSecrets(part, guarded))
}

/** A password such as "secret" must not be found in what already stands for one. */
function outsideMarks(text: string, change: (part: string) => string): string {
  return outsideTokens(text, (part) => part.split(MASK).map(change).join(MASK))
}

/** a to z, then aa. */
function letters(index: number): string {
  return (index >= 26 ? letters(Math.floor(index / 26) - 1) : "") + String.fromCharCode(97 + (index % 26))
}
