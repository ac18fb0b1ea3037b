import { RE2JS } from "re2js"
import { InputError, messageOf } from "../base/input-error.ts"
import { isRecord, parseIfJson } from "../base/json.ts"
import { leaks, textsIn } from "../policy/functions/leaks.ts"
import { regex } from "../policy/functions/regex.ts"
import type { Policy } from "../policy/policy.ts"
import { NoEvidence } from "../policy/scope.ts"
import { MAX_DEPTH } from "../sources/limits.ts"
import { ANNOUNCED, CREDENTIAL_NAME, mayHoldCredential, SHAPED } from "./credentials.ts"
import { type Sought, soughtBy } from "./sought.ts"
import { markOf, outsideTokens, TOKEN } from "./tokens.ts"

export interface RedactionSettings {
  key: Uint8Array
  /** The user's, in RE2. */
  patterns: readonly string[]
  /** Such as the server's own tokens, which an exporter may dump into a log. */
  values: readonly string[]
  /** Is given every value that is replaced, and names what stands for it in the place of a keyed token. */
  token?(value: string): string
}

const SECRET_REDACTED =
  "the secret was redacted on arrival, so its disguised forms cannot be looked for. Spell it out in the policy, or check this rule in the guard"

/** A shorter value would also be found inside ordinary words and numbers. */
const SHORTEST_REPEATED = 6
const MOST_REPEATED = 200
/** Fields that give telemetry its shape. A user who says that their password is "refund" must not rename that tool. */
const STRUCTURAL = /(?:^|\.)(?:name|tool_?name|role|type|kind|operationId)$/i

export function compilePattern(pattern: string): RE2JS {
  let compiled: RE2JS
  try {
    compiled = RE2JS.compile(pattern)
  } catch (error) {
    throw new InputError(`--redact ${pattern} is not an RE2 pattern: ${messageOf(error)}`)
  }
  if (compiled.test(""))
    throw new InputError(`--redact ${pattern} matches the empty text, and so would match everywhere.`)
  return compiled
}

/** Replaces each credential, and each match of the user's patterns, by a token of its own. */
export class Redactor {
  readonly #key: Uint8Array
  readonly #patterns: RE2JS[]
  readonly #values: readonly string[]
  readonly #sought: Sought
  readonly #ownToken: RedactionSettings["token"]

  constructor({ key, patterns, values, token }: RedactionSettings, policy: Policy) {
    this.#key = key
    this.#patterns = patterns.map(compilePattern)
    this.#values = values
    this.#sought = soughtBy(policy)
    this.#ownToken = token
  }

  /** False only of text, or JSON, in which there is surely nothing to redact. */
  mayChange(text: string): boolean {
    return this.#patterns.length > 0 || mayHoldCredential(text) || this.#values.some((value) => text.includes(value))
  }

  /** A value that its field's name gave away in one of these is also replaced where it stands alone in any. */
  all(values: readonly unknown[]): unknown[] {
    const found = new Set<string>()
    const once = values.map((value) => this.#value(value, found, this.#values, 0))
    const repeated = [...found].filter(({ length }) => length >= SHORTEST_REPEATED).slice(0, MOST_REPEATED)
    repeated.sort((a, b) => b.length - a.length)
    return repeated.length === 0 ? once : once.map((value) => this.#value(value, found, repeated, 0))
  }

  text(text: string): string {
    return String(this.all([text])[0])
  }

  /** The policy, with `leaks` and `regex` that find in a token what they would have found in its value. */
  seeingThrough(policy: Policy): Policy {
    const functions: Policy["functions"] = {
      leaks: (value, secret) => {
        if (leaks(value, secret)) return true
        const text = textsIn(value, true).join(" ")
        const secrets = textsIn(secret)
        const isInToken = (one: string): boolean => text.includes(markOf(this.#key, one)) || leaks(text, this.text(one))
        if (text.includes("[redacted:") && secrets.some(isInToken)) return true
        if (text.trim() !== "" && secrets.some((one) => one.includes("[redacted:")))
          throw new NoEvidence(SECRET_REDACTED)
        return false
      },
      regex: (text, pattern) => {
        const tokens = typeof text === "string" ? text.match(TOKEN) : null
        if (!tokens) return regex(text, pattern)
        const mark = this.#patternMark(pattern)
        const anchored = /^(?:\(\?\w+\))?\^|[^\\]\$$/.test(pattern)
        const inToken = tokens.some((token) => token.includes(mark) && (!anchored || token === text))
        return inToken || regex(text.replace(TOKEN, "\ufffc"), pattern)
      },
    }
    return { ...policy, functions }
  }

  #value(value: unknown, found: Set<string>, known: readonly string[], depth: number): unknown {
    if (typeof value === "string") return this.#string(value, found, known, depth)
    if (typeof value === "number") {
      const text = this.#plain(String(value), found, known)
      return text === String(value) ? value : text
    }
    if (typeof value !== "object" || value === null) return value
    if (depth > MAX_DEPTH) return this.#plain(JSON.stringify(value), found, known)
    if (Array.isArray(value)) return value.map((item) => this.#value(item, found, known, depth + 1))
    return Object.fromEntries(
      Object.entries(value).map(([name, inner]) => [
        this.#plain(name, found, this.#values),
        CREDENTIAL_NAME.test(name) && !isRecord(inner)
          ? this.#credential(inner, found, known, depth)
          : this.#value(inner, found, STRUCTURAL.test(name) ? this.#values : known, depth + 1),
      ]),
    )
  }

  #credential(value: unknown, found: Set<string>, known: readonly string[], depth: number): unknown {
    if (Array.isArray(value) && depth < MAX_DEPTH)
      return value.map((item) => this.#credential(item, found, known, depth + 1))
    if (typeof value !== "string" && typeof value !== "number") return this.#value(value, found, known, depth + 1)
    return outsideTokens(String(value), (part) => {
      const [, scheme = "", secret = ""] = /^((?:Bearer|Basic) +)?(.*)$/is.exec(part) ?? []
      return secret === "" ? part : scheme + this.#found(secret, found)
    })
  }

  /** JSON in a text is redacted as data: a token in place of a number needs quotes, and escapes hide Chinese. */
  #string(text: string, found: Set<string>, known: readonly string[], depth: number): string {
    if (known === this.#values && !this.mayChange(text)) return text
    const data = /^\s*[[{]/.test(text) ? parseIfJson(text) : text
    if (typeof data === "string") return this.#plain(text, found, known)
    try {
      const json = JSON.stringify(this.#value(data, found, known, depth + 1))
      return json === JSON.stringify(data) ? text : json
    } catch {
      return this.#plain(text, found, known) // It is nested too deeply to be written again.
    }
  }

  #plain(text: string, found: Set<string>, known: readonly string[]): string {
    let rest = text
    const apply = (change: (part: string) => string): void => {
      rest = outsideTokens(rest, change)
    }
    for (const value of known) if (rest.includes(value)) apply((part) => part.replaceAll(value, this.#token(value)))
    if (mayHoldCredential(rest)) {
      apply((part) => part.replace(SHAPED, (value) => this.#token(value)))
      for (const pattern of ANNOUNCED)
        apply((part) => part.replace(pattern, (_, before: string, value: string) => before + this.#found(value, found)))
    }
    for (const pattern of this.#patterns) {
      if (pattern.test(rest)) apply((part) => this.#replaceMatches(part, pattern))
    }
    return rest
  }

  #replaceMatches(text: string, pattern: RE2JS): string {
    const matcher = pattern.matcher(text)
    let [done, end] = ["", 0]
    while (matcher.find()) {
      done += text.slice(end, matcher.start()) + this.#token(text.slice(matcher.start(), matcher.end()))
      end = matcher.end()
    }
    return done + text.slice(end)
  }

  #found(value: string, found: Set<string>): string {
    found.add(value)
    return this.#token(value)
  }

  #token(value: string): string {
    if (this.#ownToken) return this.#ownToken(value)
    const { secrets, patterns } = this.#sought
    const marks = [
      ...[value, ...secrets.filter((secret) => leaks(value, secret))].map((one) => markOf(this.#key, one)),
      ...patterns.filter((pattern) => regex(value, pattern)).map((pattern) => this.#patternMark(pattern)),
    ]
    return `[redacted:${[...new Set(marks)].join("+")}]`
  }

  /** In hex, since \d and \D are different patterns. */
  #patternMark(pattern: string): string {
    return markOf(this.#key, Buffer.from(pattern).toString("hex"))
  }
}
