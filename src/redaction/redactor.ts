import { RE2JS } from "re2js"
import { InputError, messageOf } from "../base/input-error.ts"
import { leaks, textsIn } from "../policy/functions/leaks.ts"
import { regex } from "../policy/functions/regex.ts"
import type { Policy } from "../policy/policy.ts"
import { NoEvidence } from "../policy/scope.ts"
import { answersIn } from "./answers.ts"
import { credentialsIn, mayHoldCredential, placesInValue } from "./credentials.ts"
import { KnownValues } from "./known-values.ts"
import { isCommonWord, isWords } from "./names.ts"
import { type Field, type Rewriter, rewrite } from "./rewrite.ts"
import { type Sought, soughtBy } from "./sought.ts"
import { markOf, outsideTokens, type Place, replaceAt, TOKEN } from "./tokens.ts"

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

/** Fields that give telemetry its shape. A user who says that their password is "refund" must not rename that tool. */
const STRUCTURAL = /(?:^|\.)(?:name|tool_?name|role|type|kind|operationId)$/i
/** A count or a status that equals a PIN is not that PIN. */
const MEASURE = /token|usage|count|status|duration|index/i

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

  /** A credential that was found in one of these is also replaced where it stands alone in any. */
  all(values: readonly unknown[]): unknown[] {
    return this.#all(values, new KnownValues(this.#key))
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

  #all(values: readonly unknown[], known: KnownValues): unknown[] {
    const found = new Set<string>()
    const pass = (): unknown[] => {
      const how: Rewriter = {
        mayChange: (text) =>
          this.mayChange(text) || (known.size > 0 && (text.includes("\\") || known.placesIn(text).length > 0)),
        scalar: (value, field) => this.#scalar(value, field, known, found),
        list: (items) => {
          for (const answer of answersIn(items)) found.add(answer)
        },
      }
      return values.map((value) => rewrite(value, how))
    }
    const [first, { size }] = [pass(), known]
    for (const value of found) if (!isCommonWord(value)) known.add(value)
    return known.size === size ? first : pass()
  }

  #scalar(value: string | number, { name, kind, isKey }: Field, known: KnownValues, found: Set<string>) {
    const text = String(value)
    const isStructural = isKey || STRUCTURAL.test(name) || (typeof value === "number" && MEASURE.test(name))
    const redacted = outsideTokens(text, (part) => {
      const credentials = kind && part === text ? placesInValue(kind, part, name) : []
      const told =
        typeof value === "string" && mayHoldCredential(part) ? credentials.concat(credentialsIn(part)) : credentials
      for (const { start, end } of told) found.add(part.slice(start, end))
      const repeated = known
        .placesIn(part)
        .filter(({ start, end }) => !isStructural || (end - start > 7 && !isWords(part.slice(start, end))))
      return replaceAt(part, told.concat(repeated, this.#listedIn(part)), (one) => this.#token(one))
    })
    return redacted === text ? value : redacted
  }

  /** Where the text has the given values, and matches of the user's patterns. */
  #listedIn(text: string): Place[] {
    const places: Place[] = []
    for (const value of this.#values)
      for (let at = text.indexOf(value); at >= 0 && value !== ""; at = text.indexOf(value, at + value.length))
        places.push({ start: at, end: at + value.length })
    for (const pattern of this.#patterns) {
      if (!pattern.test(text)) continue
      for (const matcher = pattern.matcher(text); matcher.find(); )
        places.push({ start: matcher.start(), end: matcher.end() })
    }
    return places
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
