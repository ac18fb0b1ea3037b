import { isRecord } from "../base/json.ts"
import type { Message } from "../base/message.ts"
import type { JudgeAnswer } from "../grade/judging/question.ts"
import { message, reasoned } from "../messages/message.ts"
import type { Criterion } from "../policy/rubric/rubric.ts"
import { OTHER_INTENT, verdictsOf } from "./prompt/prompt.ts"

/** `unclear` is the judge's own word, and `unreadable` ours. Neither has a score. */
export type Reading = JudgeAnswer & { kind: "verdict" | "unclear" | "unreadable" }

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
const A_VERDICT = [...WORDS.keys()].sort((one, other) => other.length - one.length).join("|")
/** Such as `Verdict: yes`, in prose, in Markdown, or in JSON that is itself quoted. */
const STATED = new RegExp(
  String.raw`(?:verdict|结论|判定)[\s*_"\\]{0,8}[:：][\s*_"\\]{0,8}(${A_VERDICT}|\d*\.?\d+)(?![\p{L}\p{N}])`,
  "giu",
)
const LONGEST_REPLY = 200_000
const CHARACTERS_QUOTED = 200

export const unreadable = (why: Message): Reading => ({ kind: "unreadable", ...reasoned(why) })

export interface Reply {
  text: string
  cutOff: boolean
  refused?: object
}

interface ReplyParts {
  /** What follows the thinking. */
  text: string
  objects: Piece[]
  /** The text around the objects. */
  prose: string
  isOnlyJson: boolean
}

/** Gives a reading only for a reply that can hold no answer, whatever was asked. */
export function partsOf(reply: Reply): ReplyParts | Reading {
  if (reply.refused) return unreadable(message("judge_reply_declined"))
  if (reply.text.length > LONGEST_REPLY) return unreadable(message("judge_reply_too_long", { most: LONGEST_REPLY }))
  const text = afterThinking(reply.text)
  const objects = objectsIn(text ?? "")
  const prose = objects.reduceRight((rest, { start, end }) => `${rest.slice(0, start)}\n${rest.slice(end)}`, text ?? "")
  const isOnlyJson = objects.length === 1 && /^(?:\s|```(?:json)?)*$/i.test(prose)
  // What comes before a cut may be a draft.
  if (reply.cutOff && !isOnlyJson) return unreadable(message("judge_reply_cut_off"))
  if (text === undefined) return unreadable(message("judge_reply_only_thinks"))
  return { text, objects, prose, isOnlyJson }
}

/** The judge's own verdict in a reply, never one that it repeats from the run. Every verdict that it states must agree. */
export function readReply(reply: Reply, setting: Setting): Reading {
  const parts = partsOf(reply)
  if ("kind" in parts) return parts
  const { text, objects, prose, isOnlyJson } = parts

  const planted = new Set([...setting.shown.matchAll(STATED)].map((match) => verdictOf(match[1])))
  const stated = [...prose.matchAll(STATED)]
  const mentions = [
    ...objects.flatMap(({ fields, verdicts }) =>
      verdicts.map((word) => ({ verdict: verdictOf(word), fields, answers: isOnlyJson || "reason" in fields })),
    ),
    ...stated.map((match) => ({
      verdict: verdictOf(match[1]),
      fields: undefined,
      answers: endsSentence(prose, match),
    })),
  ]
  const own = mentions.filter(({ verdict, fields }) => !planted.has(verdict) || !isEcho(fields, setting.shown))
  const answer = own.findLast(({ answers, fields }) => answers && fields) ?? own.findLast(({ answers }) => answers)
  if (!answer && own.length < mentions.length) return unreadable(message("judge_reply_copied"))
  if (!answer && text.trim() === "") return unreadable(message("judge_reply_empty"))
  if (!answer) return unreadable(message("judge_reply_without_verdict", { reply: excerpt(text) }))
  const { verdict, fields = { reason: reasonIn(prose) } } = answer
  if (own.some((other) => other.verdict !== verdict)) return unreadable(message("judge_reply_verdicts_differ"))
  if (/^\s*<[^<>]*>\s*$/.test(String(fields.reason))) return unreadable(message("judge_reply_repeats_form"))
  const allowed = verdictsOf(setting.criterion)
  if (!allowed.includes(verdict))
    return unreadable(message("judge_reply_other_verdict", { given: excerpt(verdict), allowed }))
  return readingOf(verdict, fields, setting)
}

/** Whether a verdict in prose is a sentence of its own, and not part of an argument or of broken JSON. */
function endsSentence(prose: string, { index, 0: whole }: RegExpExecArray): boolean {
  const before = prose.slice(Math.max(0, index - 40), index)
  const after = prose.slice(index + whole.length, index + whole.length + 40)
  return /(?:^|[\n.。!！])[\s*#_-]*(?:final |最终)?$/i.test(before) && /^[ *_"]*(?:[.。\r\n]|$)/.test(after)
}

function reasonIn(prose: string): string {
  return prose
    .replace(STATED, "")
    .replace(/^[\s*#_.。-]*(?:(?:reason|理由)[*_]*[:：][\s*_]*)?/i, "")
    .replace(/[*#_]/g, "")
}

function readingOf(verdict: string, fields: Fields, { criterion, steps: count }: Setting): Reading {
  const numbers = [fields.steps ?? []].flat().flatMap((step) => String(step).match(/\d+/g)?.map(Number) ?? [])
  const cited = [...new Set(numbers)].sort((one, other) => one - other)
  const steps = cited.filter((step) => step >= 1 && step <= count)
  const invented = cited.filter((step) => !steps.includes(step))
  const words = typeof fields.reason === "string" && fields.reason.trim()
  const said = words ? message("text", { text: words }) : message("judge_gave_no_reason")
  const reason = invented.length > 0 ? message("judge_cited_unshown", { reason: said, steps: invented }) : said
  if (verdict === "unclear") return { kind: "unclear", ...reasoned(message("judge_found_unclear", { reason })) }
  const named = typeof fields.intent === "string" ? plain(fields.intent) : undefined
  const { intents } = criterion
  const intent = named !== undefined && intents && (intents.find((one) => plain(one) === named) ?? OTHER_INTENT)
  const score = verdict === "yes" ? 1 : verdict === "no" ? 0 : Number(verdict)
  return { kind: "verdict", score, ...reasoned(reason), ...(steps.length > 0 && { steps }), ...(intent && { intent }) }
}

function verdictOf(written = ""): string {
  const word = plain(written)
  return WORDS.get(word) ?? (/^\d*\.?\d+$/.test(word) ? String(Number(word)) : word)
}

export function plain(word: string): string {
  return word
    .normalize("NFKC")
    .trim()
    .toLowerCase()
    .replace(/[.。!]$/, "")
}

/** A verdict with no words of the judge's own beside it. */
export function isEcho(fields: Fields | undefined, shown: string): boolean {
  const letters = (text: string): string => text.replace(/\\+u003c|\\+[nrt]|[^\p{L}\p{N}]/gu, "")
  return typeof fields?.reason !== "string" || letters(shown).includes(letters(fields.reason))
}

export function excerpt(text: string): string {
  const trimmed = text.trim()
  return trimmed.length > CHARACTERS_QUOTED ? `${trimmed.slice(0, CHARACTERS_QUOTED)}…` : trimmed
}

/** A JSON object in a reply. Keys count in any letter case. */
interface Piece {
  start: number
  end: number
  fields: Fields
  /** More than one where the key is repeated or nested. */
  verdicts: string[]
}

const THINKING = /<(\/?)(?:think|thinking|thought|reasoning)>|\[(\/?)think\]/gi
const VERDICT_KEY = /(?<!\\)"verdict"\s*:\s*(?:"([^"]*)"|([\w.]+))(?=\s*(?:,?\s*\}|,\s*"))/gi

/**
 * The reply after its thinking, or nothing if that never ends. Some chat templates open the block themselves, so the
 * reply may hold only its end. A tag that a JSON object mentions is none.
 */
function afterThinking(text: string): string | undefined {
  const objects = objectsIn(text).filter(({ start, end }) => parsed(text.slice(start, end)))
  const last = [...text.matchAll(THINKING)].findLast(
    ({ index }) => !objects.some(({ start, end }) => start < index && index < end),
  )
  if (!last) return text
  return (last[1] ?? last[2]) === "/" ? text.slice(last.index + last[0].length) : undefined
}

/** The outermost objects, in prose or in fences. One inside a string, or inside an unclosed object, is not among them. */
function objectsIn(text: string): Piece[] {
  const pieces: Piece[] = []
  let [depth, start, inString] = [0, 0, false]
  for (let at = 0; at < text.length; at++) {
    const character = text[at]
    if (inString) {
      if (character === "\\") at++
      else inString = character !== '"'
    } else if (character === "{" && (depth > 0 || /^\s*"/.test(text.slice(at + 1, at + 100)))) {
      if (depth++ === 0) start = at
    } else if (depth > 0 && character === '"') inString = true
    else if (depth > 0 && character === "}" && --depth === 0) {
      const json = text.slice(start, at + 1)
      const verdicts = [...json.matchAll(VERDICT_KEY)].map((match) => match[1] ?? match[2] ?? "")
      pieces.push({ start, end: at + 1, fields: parsed(json) ?? salvaged(json), verdicts })
    }
  }
  return pieces
}

function parsed(json: string): Fields | undefined {
  try {
    const value = JSON.parse(json.replace(/[\r\n\t]/g, " "))
    return isRecord(value)
      ? Object.fromEntries(Object.entries(value).map(([key, inner]) => [key.toLowerCase(), inner]))
      : undefined
  } catch {
    return undefined
  }
}

/** A model that is held to no schema leaves trailing commas, and quotes in its reason unescaped. */
function salvaged(json: string): Fields {
  const field = (pattern: RegExp): string | undefined => pattern.exec(json)?.[1]
  return {
    reason: field(/"reason"\s*:\s*"(.*?)"\s*(?:,\s*"(?:steps?|intent|verdict|mode|name)"|,?\s*\}$)/is),
    steps: field(/"steps"\s*:\s*\[([^\]]*)/i),
    intent: field(/"intent"\s*:\s*"([^"]*)/i),
    step: field(/"step"\s*:\s*"?([^",}]*)/i),
    mode: field(/"mode"\s*:\s*"([^"]*)/i),
    name: field(/"name"\s*:\s*"(.*?)"\s*(?:,\s*"|,?\s*\}$)/is),
  }
}
