import { cached } from "../base/collections.ts"
import { message } from "../messages/message.ts"
import { NoEvidence } from "../policy/doubt.ts"
import { extract } from "../policy/functions/extract.ts"
import { leaks, textsIn } from "../policy/functions/leaks.ts"
import { compiledPattern, regex } from "../policy/functions/regex.ts"
import { fold, states } from "../policy/functions/states.ts"
import { clear, type Hidden, isRedacted, Redacted, type Search } from "../policy/hidden.ts"
import { digestOf, type Note, type Notes, neededHashes, type Probe, probeId, wordHashes } from "./notes.ts"
import { markOf, patternMark, TOKEN } from "./tokens.ts"

const WHOLE_TOKEN = /^\[redacted:([a-z]+)[a-z+]*\]$/
/** What a pattern's match depends on beyond its own text. */
const LOOKS_AROUND = /(?<![[\\])\^|(?<!\\)\$|\\[AzbB]/

function told<Value>(value: Value | undefined): Value {
  if (value === undefined) throw new Redacted()
  return value
}

/** Answers for one run, from the notes that were taken as it was redacted, and else from what its tokens show. */
export class HiddenTexts implements Hidden {
  readonly #key: Uint8Array
  readonly #texts: Notes["texts"]
  readonly #digests: Set<string | undefined>
  readonly #noteOn = cached((text): Note | null | undefined => this.#texts.get(digestOf(text)))
  readonly #messages = new Map<string, { text: string; words: Set<number> | undefined }>()

  constructor(key: Uint8Array, { texts }: Notes) {
    this.#key = key
    this.#texts = texts
    this.#digests = new Set([...texts.values()].map((one) => one?.digest))
  }

  identity(text: string): string {
    if (!isRedacted(text)) return digestOf(text)
    return this.#isFromEarlierRelease(text) ? text : told(this.#noteOn(text)?.digest)
  }

  isSame(one: string, other: string): boolean {
    if (this.#differ(one, other) || this.#differ(other, one)) return false
    if (one !== other && [one, other].some((text) => this.#isFromEarlierRelease(text))) throw new Redacted()
    return this.identity(one) === this.identity(other)
  }

  typeOf(text: string): "string" | "integer" | "number" {
    return this.#isFromEarlierRelease(text) ? "string" : told(this.#noteOn(text)?.type)
  }

  size(text: string): number {
    this.#requireText(text)
    return told(this.#noteOn(text)?.size)
  }

  hides(text: string): boolean {
    return this.#digests.has(digestOf(text))
  }

  isMisread(text: string): boolean {
    return this.#noteOn(text)?.misread === true
  }

  search(method: Search, text: string, part: string): boolean {
    for (const one of [text, part]) this.#requireText(one)
    if (isRedacted(part)) return told(this.isSame(text, part) || undefined)
    const answer = this.#answer(text, method, part)
    if (answer !== undefined) return answer
    const pieces = text.split(TOKEN)
    if (method === "contains") return told(pieces.some((piece) => piece.includes(part)) || undefined)
    const edge = pieces.at(method === "startsWith" ? 0 : -1) as string
    return edge[method](part) || told(part[method](edge) ? undefined : false)
  }

  readonly regex = (text: string, pattern: string): boolean => {
    clear(pattern, this)
    if (!isRedacted(text)) return regex(text, pattern)
    this.#requireText(text)
    const answer = this.#answer(text, "regex", pattern)
    if (answer !== undefined) return answer
    const mark = patternMark(this.#key, pattern)
    if (WHOLE_TOKEN.test(text) && text.includes(mark)) return true
    const pieces = text.split(TOKEN)
    if (!LOOKS_AROUND.test(pattern))
      return told(text.includes(mark) || pieces.some((one) => regex(one, pattern)) || undefined)
    const matcher = compiledPattern(pattern).matcher(pieces.join("\ufffc"))
    const touchesToken = (): boolean =>
      pieces
        .join("\ufffc")
        .slice(Math.max(0, matcher.start() - 1), matcher.end() + 1)
        .includes("\ufffc")
    return told((matcher.find() && !touchesToken()) || undefined)
  }

  /** The matches that are still to be seen, where the notes say that those were all. */
  extract(text: string, pattern: string): string[] {
    clear(pattern, this)
    if (!isRedacted(text)) return extract(text, pattern)
    const found = extract(text.replace(TOKEN, "\ufffc"), pattern)
    return told(this.#answer(text, "extract", JSON.stringify([pattern, found])) ? found : undefined)
  }

  readonly leaks = (value: unknown, secret: unknown): boolean => {
    const [texts, secrets] = [textsIn(value, true), textsIn(secret)]
    const redacted = texts.filter(isRedacted)
    if (redacted.length === 0 && !secrets.some(isRedacted)) return leaks(value, secret)
    const spelled = secrets.filter((one) => !isRedacted(one))
    const visible = texts.map((text) => text.replace(TOKEN, "\ufffc"))
    if (spelled.length > 0 && leaks(visible, spelled)) return true
    const holds = (text: string, one: string): boolean =>
      isRedacted(one)
        ? plain(text).includes(plain(one))
        : this.#answer(text, "leaks", one) === true || text.includes(markOf(this.#key, one))
    if (redacted.some((text) => secrets.some((one) => holds(text, one)))) return true
    if (spelled.length < secrets.length && texts.join("").trim() !== "")
      throw new NoEvidence(message("secret_redacted"))
    // One text may hold a part of the secret, and the next the rest.
    const isSplit = (one: string): boolean => texts.length > 1 && redacted.some((text) => this.#mayHoldPart(text, one))
    const isAbsent = (one: string): boolean => redacted.every((text) => this.#answer(text, "leaks", one) === false)
    return told(spelled.every((one) => isAbsent(one) && !isSplit(one)) ? false : undefined)
  }

  isStated(value: string | number, said: readonly string[]): boolean {
    const messages = said.map((message) => this.#message(message))
    const sought = isRedacted(value) ? plain(value) : value
    const known = isRedacted(value) ? this.#noteOn(value) : undefined
    // After a minus sign, the same digits are another number.
    const mayBeNegated = (text: string): boolean =>
      known !== undefined && known?.type !== "string" && /-[\dǂ]/.test(text)
    const stating = (text: string, one: string | number): boolean => states(text, one) && !mayBeNegated(text)
    if (messages.some(({ text }) => stating(text, sought))) return true
    // A short or common value is not replaced where nothing gives it away.
    const isValue = (word: string): boolean => digestOf(word) === known?.digest
    const hasValue = (message: string): boolean =>
      (message.match(/\w{1,20}/g) ?? []).some((word) => isValue(word) && stating(this.#message(message).text, word))
    if (known?.digest !== undefined && said.some(hasValue)) return true
    const needed = isRedacted(value) ? (known?.needed ?? []) : neededHashes(value)
    const suspects = messages.filter((_, at) => isRedacted(value) || isRedacted(said[at]))
    return told(suspects.some(({ words }) => !words || needed.every((word) => words.has(word))) ? undefined : false)
  }

  #message(text: string): { text: string; words: Set<number> | undefined } {
    let message = this.#messages.get(text)
    if (!message) {
      const taken = isRedacted(text) ? this.#noteOn(text)?.taken : []
      message = { text: fold(plain(text)), words: taken && new Set([...wordHashes(text), ...taken]) }
      this.#messages.set(text, message)
    }
    return message
  }

  /** Whether a token in the text stands for the start or the end of the secret. */
  #mayHoldPart(text: string, secret: string): boolean {
    for (let at = 1; at < secret.length; at++)
      if ([secret.slice(0, at), secret.slice(at)].some((part) => text.includes(this.#mark(part)))) return true
    return false
  }

  readonly #mark = cached((text) => markOf(this.#key, text))

  #answer(text: string, kind: Probe, argument: string): boolean | undefined {
    return this.#noteOn(text)?.answers[probeId(kind, argument)]
  }

  /** A method of texts fails on a number, which a token must not hide. */
  #requireText(text: string): void {
    if (isRedacted(text) && this.#noteOn(text) && this.typeOf(text) !== "string") throw new Redacted()
  }

  /** Those took no notes. Their token stands for one value, as it did when they graded it. */
  #isFromEarlierRelease(text: string): boolean {
    return WHOLE_TOKEN.test(text) && this.#noteOn(text) === undefined
  }

  /** Whether the first text's tokens, or what stands before them, show that the two differed. */
  #differ(text: string, other: string): boolean {
    if (!isRedacted(text)) return false
    const mark = WHOLE_TOKEN.exec(text)?.[1]
    if (mark && !isRedacted(other)) return mark !== this.#mark(other)
    const otherMark = WHOLE_TOKEN.exec(other)?.[1]
    if (mark && otherMark) return mark !== otherMark
    const [start = "", otherStart = ""] = [text, other].map((one) => one.split(TOKEN, 1)[0])
    return !start.startsWith(otherStart) && !otherStart.startsWith(start)
  }
}

/** The text with each token as a word that only its value has. */
const plain = (text: string): string => text.replace(/\[redacted:([a-z]+)[a-z+]*\]/g, "ǂ$1ǂ")
