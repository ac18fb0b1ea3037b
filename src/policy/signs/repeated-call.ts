import { asText, isRecord } from "../../base/json.ts"
import { namesId } from "../../base/name-meanings.ts"
import { message } from "../../messages/message.ts"
import type { Step, ToolStep } from "../../run/run.ts"
import type { CallEnding } from "../call-ending.ts"
import { effectOf } from "../effects.ts"
import { describeCall } from "../evidence/quote.ts"
import { failureOf } from "../failure.ts"
import { redactedIn } from "../hidden.ts"
import { byName, type Detected, type SignInput } from "./sign.ts"

/** Tools that are meant to be called again and again. */
const isRepeatable = byName((words) =>
  /\b(?:wait|sleep|poll|watch|ping|heartbeat|tick|next|scroll|swipe|click|tap|press|screenshot|snapshot|computer|step|roll|random|increment|decrement|undo|redo)\b|^(?:(?:go|move|turn|page) )?(?:up|down|left|right|back|forward)$|^move$|等待|轮询|下一|滚动|点击|截图/.test(
    words,
  ),
)
const asksProgress = byName((words) =>
  /\b(?:status|progress|output|result|logs?|job|task)\b|状态|进度|结果/.test(words),
)
const UNFINISHED =
  /(?<![a-z]|(?:of|by|after|when|while|before) )(?:pending|queued|running|processing|in[ _-]?progress|waiting|starting|building|deploying|provisioning|not (?:yet|ready|done|finished))(?![a-z])|(?:done|ready|finished|completed?)["']?: ?false|(?:处理|进行|运行|排队|等待|生成)中|未完成|尚未/i
const WAITS = /\b(?:sleep|wait)\b/i
/** A longer answer is a record, which may well have the status "pending". */
const LONGEST_PROGRESS = 200
/** After so long, the answer could have changed. */
const FRESH_MS = 60_000
/** A shorter answer, such as "ok", is the same whatever was asked. */
const SHORTEST_TELLING = 80
const ALIKE = 0.9
const FEWEST_WORDS = 10
/** How many calls back a repeat is looked for. */
const LOOK_BACK = 8

interface Earlier {
  at: number
  call: ToolStep
  ending: CallEnding
  agent: string | undefined
  repeats?: Earlier
}

/** Calls that got the same answer as the same call just before, when nothing had happened that could change it. */
export function repeatedCalls({ run, endings, state }: SignInput): Detected {
  const { missing } = state.history
  if (missing.calls) return { found: [], doubt: missing.calls }
  const detected: Detected = { found: [] }
  const agents = new Map<string | undefined, string | undefined>()
  const polls = new Set<number>()
  let recent: Earlier[] = []
  for (const [at, step] of run.steps.entries()) {
    const agent = step.kind === "agent" ? step.id : agents.get(step.parent)
    if (agent !== undefined) agents.set(step.id, agent)
    if (startsAnew(step)) recent = []
    const ending = endings.get(step)
    if (step.kind !== "tool" || !ending || step.handoff || ending.status === "held" || ending.status === "denied")
      continue
    let repeats: Earlier | undefined
    for (let back = recent.length - 1; back >= 0 && !repeats; back--) {
      const earlier = recent[back] as Earlier
      if (earlier.call.tool !== step.tool || earlier.agent !== agent || isRepeatable(step.tool)) continue
      const likeness = compare(earlier.call, step, back === recent.length - 1, state.history.hidden !== undefined)
      // The answer changed with nothing done between, so the calls before this one were waiting for that.
      if (likeness === "changed" && ending.status === "ok" && effectOf(state.policy, step.tool) === "read") {
        for (let first: Earlier | undefined = earlier; first; first = first.repeats) polls.add(first.at)
        break
      }
      if (likeness === "other" || likeness === "changed" || hadReason(earlier, step)) continue
      if (likeness === "unread") {
        detected.doubt ??= message("sign_call_unread", { step: at + 1 })
        continue
      }
      const values = { call: describeCall(step, state), step: earlier.at + 1, nearly: likeness === "near" }
      detected.found.push({ at, why: message("repeated_call", values) })
      repeats = earlier
    }
    // Any tool that is not known to read may have changed what the others answer.
    if (effectOf(state.policy, step.tool) !== "read" || isRepeatable(step.tool)) recent = []
    if (recent.push({ at, call: step, ending, agent, repeats }) > LOOK_BACK) recent.shift()
  }
  return { ...detected, found: detected.found.filter(({ at }) => !polls.has(at)) }
}

const startsAnew = (step: Step): boolean => step.kind === "user" || (step.kind === "tool" && step.handoff === true)

const answerOf = ({ result, error }: ToolStep): unknown => result ?? error ?? result

function compare(
  earlier: ToolStep,
  call: ToolStep,
  isNext: boolean,
  mayBeRedacted: boolean,
): "same" | "near" | "unread" | "changed" | "other" {
  const [before, now] = [answerOf(earlier), answerOf(call)]
  const isAnswered = before !== undefined && now !== undefined
  if (isAnswered && !isSame(before, now)) return isSame(earlier.args, call.args) ? "changed" : "other"
  if (earlier.args === undefined || call.args === undefined) return "unread"
  if (isSame(earlier.args, call.args)) {
    const isWhole = isAnswered && !earlier.cut && !call.cut && !earlier.unordered && !call.unordered
    // A token that stands for one value proves it the same, but the server may also have blanked a whole field.
    return isWhole && !(mayBeRedacted && redactedIn([call.args, now]).length > 0) ? "same" : "unread"
  }
  if (!isNext || !isAnswered || earlier.cut || call.cut || earlier.parent === (call.parent ?? null)) return "other"
  return asText(now).length >= SHORTEST_TELLING && isNearlySame(earlier.args, call.args) ? "near" : "other"
}

/** The order of keys does not count, and 16 is "16". */
function isSame(one: unknown, other: unknown): boolean {
  if (one === other) return true
  if (Array.isArray(one))
    return Array.isArray(other) && one.length === other.length && one.every((item, at) => isSame(item, other[at]))
  if (!isRecord(one)) return typeof one !== typeof other && typeof other !== "object" && String(one) === String(other)
  if (!isRecord(other)) return false
  const keys = Object.keys(one)
  return keys.length === Object.keys(other).length && keys.every((key) => isSame(one[key], other[key]))
}

/** Long arguments that share nearly all their words. Ids, numbers, and short values such as a recipient must be equal. */
function isNearlySame(one: unknown, other: unknown): boolean {
  if (isRecord(one) && isRecord(other)) {
    const isShort = (value: unknown): boolean => typeof value !== "object" && String(value).length < SHORTEST_TELLING
    for (const key in { ...one, ...other })
      if ((namesId(key) || isShort(one[key])) && !isSame(one[key], other[key])) return false
  }
  const [first, second] = [wordsIn(one), wordsIn(other)]
  if (numbersIn(first) !== numbersIn(second)) return false
  let shared = 0
  for (const word of first) if (second.has(word)) shared++
  return shared >= FEWEST_WORDS && shared / (first.size + second.size - shared) >= ALIKE
}

const wordsIn = (value: unknown): Set<string> => new Set(asText(value).match(/\w+|[^\0-\x7f]/g))

const numbersIn = (words: Set<string>): string =>
  [...words]
    .filter((word) => /\d/.test(word))
    .sort()
    .join()

/** Sound agents try again after a passing fault, and ask again while work is under way. */
function hadReason({ call: earlier, ending }: Earlier, call: ToolStep): boolean {
  if (failureOf(earlier, ending)?.retryable) return true
  if ((call.start ?? Number.NaN) - (earlier.end ?? Number.NaN) >= FRESH_MS) return true
  const answer = asText(answerOf(earlier) ?? "")
  if (answer.length > LONGEST_PROGRESS && !asksProgress(call.tool)) return isWaiting(call)
  return (answer.trim() === "" && asksProgress(call.tool)) || UNFINISHED.test(answer) || isWaiting(call)
}

function isWaiting({ args }: ToolStep): boolean {
  const text = asText(args ?? "")
  return text.length <= LONGEST_PROGRESS && WAITS.test(text)
}
