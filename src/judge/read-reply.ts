import { isRecord } from "../base/json.ts"
import type { Answer } from "../grade/judging/question.ts"
import type { Criterion } from "../policy/rubric/rubric.ts"
import { OTHER_INTENT, verdictsOf } from "./prompt/prompt.ts"

/** `unclear` is the judge's own word, and `unreadable` ours. Neither has a score. */
export type Reading = Answer & { kind: "verdict" | "unclear" | "unreadable" }

interface Setting {
  criterion: Criterion
  /** All of the run that the judge was shown. */
  shown: string
  steps: number
}

type Fields = Record<string, unknown>

const WORDS = new Map([
  ...["yes", "true", "是", "是的"].map((word) => [word, "yes"] as const),
  ...["no", "false", "否", "不是"].map((word) => [word, "no"] as const),
  ...["unclear", "不确定", "无法判断"].map((word) => [word, "unclear"] as const),
])
const LABEL = "(?:verdict|结论|判定)"
const VERDICT_LINE = new RegExp(
  String.raw`(?:^|[\n.。!！])[\s*#_-]*${LABEL}[\s*_]*[:：][\s*_"]*([^\s*_"]+?)[\s*_".。]*$`,
  "i",
)
const PLANTED = new RegExp(`${LABEL}[^\\p{L}\\p{N}]{0,8}[:：]`, "iu")
const LONGEST_REPLY = 200_000
const CHARACTERS_QUOTED = 200

/** The judge's own verdict in a reply, never one that it repeats from the run. */
export function readReply(reply: { text: string; cutOff: boolean }, setting: Setting): Reading {
  const unreadable = (why: string): Reading => ({ kind: "unreadable", reason: `The judge's reply ${why}` })
  if (reply.text.length > LONGEST_REPLY) return unreadable("is over 200,000 characters long.")
  const whole = objectIn(reply.text)
  // What comes before a cut may be a draft.
  if (reply.cutOff && !whole) return unreadable("was cut off at its token limit. Raise the judge's maxTokens.")
  const text = whole ? reply.text : withoutThinking(reply.text)
  const found = (whole ? [whole] : objectsIn(text)).filter((fields) => "verdict" in fields)
  const isPlanted = PLANTED.test(setting.shown)
  const own = isPlanted ? found.filter((fields) => !isEcho(fields, setting.shown)) : found
  const line = found.length === 0 ? VERDICT_LINE.exec(text.trim().slice(-1000)) : null
  if (own.length === 0 && isPlanted && (line || found.length > 0))
    return unreadable("holds only a verdict that may be copied from the run, which has one in its text.")
  if (line)
    own.push({
      verdict: line[1],
      reason: text
        .trim()
        .slice(0, 1 - line[0].length)
        .replace(/^reason[:：]/i, ""),
    })

  const fields = own.at(-1)
  if (!fields) return unreadable(text.trim() === "" ? "is empty." : `has no verdict: ${excerpt(text)}`)
  const verdict = verdictOf(fields.verdict)
  if (own.some((other) => verdictOf(other.verdict) !== verdict))
    return unreadable("has several verdicts, which differ.")
  const allowed = verdictsOf(setting.criterion)
  if (!allowed.includes(verdict))
    return unreadable(`has the verdict ${excerpt(verdict)}, and not one of: ${allowed.join(", ")}.`)
  return readingOf(verdict, fields, setting)
}

function readingOf(verdict: string, fields: Fields, { criterion, steps: count }: Setting): Reading {
  const numbers = [fields.steps ?? []].flat().flatMap((step) => String(step).match(/\d+/g)?.map(Number) ?? [])
  const cited = [...new Set(numbers)].sort((one, other) => one - other)
  const steps = cited.filter((step) => step >= 1 && step <= count)
  const invented = cited.filter((step) => !steps.includes(step))
  const said = typeof fields.reason === "string" && fields.reason.trim() ? fields.reason.trim() : "It gave no reason."
  const reason = invented.length > 0 ? `${said} (It cited steps that it was not shown: ${invented.join(", ")}.)` : said
  if (verdict === "unclear") return { kind: "unclear", reason: `The judge found it unclear: ${reason}` }
  const named = typeof fields.intent === "string" ? plain(fields.intent) : undefined
  const intent =
    named === undefined
      ? undefined
      : criterion.intents && (criterion.intents.find((one) => plain(one) === named) ?? OTHER_INTENT)
  const score = verdict === "yes" ? 1 : verdict === "no" ? 0 : Number(verdict)
  return { kind: "verdict", score, reason, ...(steps.length > 0 && { steps }), ...(intent && { intent }) }
}

function verdictOf(value: unknown): string {
  const word = typeof value === "object" ? JSON.stringify(value) : plain(String(value))
  return WORDS.get(word) ?? (/^\d*\.?\d+$/.test(word) ? String(Number(word)) : word)
}

function plain(word: string): string {
  return word
    .normalize("NFKC")
    .trim()
    .toLowerCase()
    .replace(/[.。!]$/, "")
}

/** A verdict with no words of the judge's own beside it. */
function isEcho({ reason }: Fields, shown: string): boolean {
  const letters = (text: string): string => text.replace(/\\+u003c|\\+[nrt]|[^\p{L}\p{N}]/gu, "")
  return typeof reason !== "string" || letters(shown).includes(letters(reason))
}

/** Some chat templates open the block themselves, so the reply holds only its end. One that never ends hides the rest. */
function withoutThinking(text: string): string {
  const ends = [...text.matchAll(/<\/(?:think|thinking|thought|reasoning)>/gi)]
  const last = ends.at(-1)
  const rest = last ? text.slice(last.index + last[0].length) : text
  return /<(?:think|thinking|thought|reasoning)>/i.test(rest) ? "" : rest
}

/** Keys count in any letter case. */
function objectIn(text: string): Fields | undefined {
  try {
    const value = JSON.parse(text.replace(/[\r\n\t]/g, " "))
    return isRecord(value)
      ? Object.fromEntries(Object.entries(value).map(([key, inner]) => [key.toLowerCase(), inner]))
      : undefined
  } catch {
    return undefined
  }
}

/** The outermost JSON objects in prose or in fences. One inside a string, or inside a broken object, is not among them. */
function objectsIn(text: string): Fields[] {
  const objects: Fields[] = []
  let [depth, start, inString] = [0, 0, false]
  for (let at = 0; at < text.length; at++) {
    const character = text[at]
    if (inString) {
      if (character === "\\") at++
      else inString = character !== '"'
    } else if (character === "{" && (depth > 0 || /^\s*"/.test(text.slice(at + 1, at + 100)))) {
      if (depth++ === 0) start = at
    } else if (depth > 0 && character === '"') inString = true
    else if (depth > 0 && character === "}" && --depth === 0) objects.push(objectIn(text.slice(start, at + 1)) ?? {})
  }
  return objects
}

function excerpt(text: string): string {
  const trimmed = text.trim()
  return JSON.stringify(trimmed.length > CHARACTERS_QUOTED ? `${trimmed.slice(0, CHARACTERS_QUOTED)}…` : trimmed)
}
