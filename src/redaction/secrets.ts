import { isRecord } from "../base/json.ts"
import { unicodeEscape } from "../base/unicode-escape.ts"
import { maskSecrets } from "../policy/evidence/quote.ts"
import { leaks } from "../policy/functions/leaks.ts"
import { NO_POLICY } from "../policy/policy.ts"
import { HIDDEN } from "../run/masked-name.ts"
import type { Run } from "../run/run.ts"
import { mayHoldCredential } from "./credentials.ts"
import { Redactor } from "./redactor.ts"
import { outsideTokens } from "./tokens.ts"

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
  ours: words("kind status verdict layer action of only currency gate change weight faults committed chosen createdAt"),
  /** What other things refer to. A short secret is in these only by chance. */
  names: words(
    "id parent step returnedAfter after tool callId case run replay variant tag tags agent evaluation model version",
  ),
  /** The ids of rules and goals are the same for every run, whatever one user's password is. */
  authors: words("rule broken missed confirmed waiting question"),
  withAuthorsIds: words("rules goals judgements questions"),
}

type Field = "text" | "name" | "author"

/** A shorter value is also found inside ordinary words and numbers, and a still shorter one as a word of its own. */
const SHORTEST_ANYWHERE = 6
const SHORTEST_WORD = 3
const SHORTEST_CUT = 4
const MASK = "[secret]"
const ELLIPSIS = /(…|\.\.\.)/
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
  #forms?: { form: string; token: string }[]
  #redactor?: Redactor

  constructor(...found: Partial<Found>[]) {
    for (const one of found) this.add(one)
  }

  add({ credentials = [], guarded = [] }: Partial<Found>): this {
    for (const secret of guarded) this.#guarded.add(secret)
    for (const credential of credentials) this.#credentials.add(credential)
    if (credentials.length + guarded.length > 0) this.#forms = undefined
    return this
  }

  text(text: string): string {
    return this.#string(text, "text", [...this.#guarded])
  }

  /** The name of a run or a case. It has no lettered token, which could differ from one report to the next. */
  name(name: string): string {
    if (this.#isBare(name)) return name
    const masked = this.#string(name, "name", [...this.#guarded])
    if (masked === name) return name
    return [MASK, ...this.#tokens.values()].reduce((rest, token) => rest.replaceAll(token, HIDDEN), masked)
  }

  /** Users' own data, such as the arguments of a call. */
  data<Value>(value: Value): Value {
    return this.#data(value, [...this.#guarded]) as Value
  }

  /** A copy of a run, a grade, a summary or anything else of ours. */
  mask<Value>(value: Value): Value {
    const json = JSON.stringify(value) ?? ""
    if (this.#isBare(json)) return value
    const all = [...this.#guarded]
    // Looking for disguises is slow, so it is done once for the whole before it is done for each text.
    const guarded = all.length > 0 && (ELLIPSIS.test(json) || leaks(value, all)) ? all : []
    return mapFields(value, {
      string: (text, field) => this.#string(text, field, guarded),
      data: (data) => this.#data(data, guarded),
    }) as Value
  }

  #isBare(text: string): boolean {
    return this.#guarded.size + this.#credentials.size === 0 && !mayHoldCredential(text)
  }

  #string(text: string, field: Field, guarded: readonly string[]): string {
    const known = field === "author" ? text : this.#withoutKnown(text, field)
    const masked = mayHoldCredential(known) ? String(this.#redact(known)) : known
    if (field === "author") return masked
    return withoutGuarded(masked, field === "name" ? guarded.filter(isLong) : guarded)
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
    return walk(this.#redact(data))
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
    this.#forms ??= [...this.#credentials]
      .flatMap((credential) => formsOf(credential).map((form) => ({ form, token: this.#token(credential) })))
      .sort((one, other) => other.form.length - one.form.length)
    const isCut = ELLIPSIS.test(text)
    let rest = text
    for (const { form, token } of this.#forms) {
      if (field === "name" && !isLong(form)) break
      if (rest.includes(form)) rest = outsideMarks(rest, (part) => replaced(part, form, token))
    }
    if (isCut) for (const { form, token } of this.#forms) rest = withoutCut(rest, form, token)
    return rest
  }
}

/** For a text that is about no run, such as an error. */
export function maskText(text: string): string {
  return new Secrets().text(text)
}

/** The credentials in a run, or in anything else of ours. */
export function credentialsIn(value: unknown): string[] {
  if (!mayHoldCredential(JSON.stringify(value) ?? "")) return []
  const found = new Set<string>()
  const redactor = redactorOf((credential) => {
    if (credential.trim() !== "" && ![PLACEHOLDER, MASK, HIDDEN].includes(credential)) found.add(credential)
    return "[redacted:a]"
  })
  const search = (part: unknown): unknown => redactor.all([part])
  mapFields(value, { string: search, data: search })
  return [...found]
}

/** Most runs of an evaluation have the same system prompt, which is longer than the rest. */
let lastPrompt = { text: "", credentials: [] as string[] }

export function foundIn({ secrets: guarded = [], system = "", ...run }: Run): Found {
  if (system !== lastPrompt.text) lastPrompt = { text: system, credentials: credentialsIn(system) }
  return { credentials: [...lastPrompt.credentials, ...credentialsIn(run)], guarded }
}

function redactorOf(token: (credential: string) => string): Redactor {
  return new Redactor({ key: new Uint8Array(), patterns: [], values: [], token }, NO_POLICY)
}

interface Visitor {
  string(text: string, field: Field): unknown
  data(value: unknown): unknown
}

function mapFields(value: unknown, visitor: Visitor, field: Field = "text", holder = ""): unknown {
  if (typeof value === "string") return visitor.string(value, field)
  if (Array.isArray(value))
    return value.map((item) =>
      mapFields(item, visitor, typeof item === "string" && holder === "rules" ? "author" : field, holder),
    )
  if (!isRecord(value)) return value
  const mapped = (name: string, inner: unknown): unknown => {
    if (FIELDS.data.has(name) || (holder === "world" && name !== "unreached")) return visitor.data(inner)
    if (FIELDS.ours.has(name) && !isRecord(inner)) return inner
    const isAuthors = FIELDS.authors.has(name) || (name === "id" && FIELDS.withAuthorsIds.has(holder))
    const isName = FIELDS.names.has(name) || holder === "unordered"
    return mapFields(inner, visitor, isAuthors ? "author" : isName ? "name" : "text", name)
  }
  return Object.fromEntries(Object.entries(value).map(([name, inner]) => [name, mapped(name, inner)]))
}

function isLong(secret: string): boolean {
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

function replaced(text: string, form: string, token: string): string {
  if (isLong(form)) return text.replaceAll(form, token)
  const literal = form.replace(/[$()*+.?[\\\]^{|}]/g, "\\$&")
  const alone =
    form.length >= SHORTEST_WORD ? `(?<![A-Za-z0-9])${literal}(?![A-Za-z0-9])` : `(?<=(["\`]))${literal}(?=\\1)`
  return text.replace(new RegExp(alone, "g"), token)
}

/** Masks the start of a value before an ellipsis, and its end after one. */
function withoutCut(text: string, value: string, token: string): string {
  const [start, end] = [value.slice(0, SHORTEST_CUT), value.slice(-SHORTEST_CUT)]
  if (value.length <= SHORTEST_CUT || !(text.includes(start) || text.includes(end))) return text
  const maskEnd = (part: string): string => {
    for (let at = part.indexOf(start, part.length - value.length); at >= 0; at = part.indexOf(start, at + 1))
      if (value.startsWith(part.slice(at))) return part.slice(0, at) + token
    return part
  }
  const maskStart = (part: string): string => {
    for (let at = part.lastIndexOf(end, value.length); at >= 0; at = at > 0 ? part.lastIndexOf(end, at - 1) : -1)
      if (value.endsWith(part.slice(0, at + end.length))) return token + part.slice(at + end.length)
    return part
  }
  return text
    .split(ELLIPSIS)
    .map((part, at, { length }) => {
      if (at % 2 === 1) return part
      const rest = at > 0 ? maskStart(part) : part
      return at < length - 1 ? maskEnd(rest) : rest
    })
    .join("")
}

function withoutGuarded(text: string, guarded: readonly string[]): string {
  if (guarded.length === 0) return text
  const masked = outsideMarks(text, (part) => maskSecrets(part, guarded))
  return ELLIPSIS.test(masked) ? guarded.reduce((rest, secret) => withoutCut(rest, secret, MASK), masked) : masked
}

/** A password such as "secret" must not be found in what already stands for one. */
function outsideMarks(text: string, change: (part: string) => string): string {
  return outsideTokens(text, (part) => part.split(MASK).map(change).join(MASK))
}

/** a to z, then aa. */
function letters(index: number): string {
  return (index >= 26 ? letters(Math.floor(index / 26) - 1) : "") + String.fromCharCode(97 + (index % 26))
}
