import { isRecord } from "../../base/json.ts"
import type { Message } from "../../base/message.ts"
import { message } from "../../messages/message.ts"
import type { ToolStep } from "../../run/run.ts"
import { spendStep, withinBudget, withinTime } from "../budget.ts"
import type { CallEnding } from "../call-ending.ts"
import { keyText } from "../cel/values.ts"
import { ExpressionError, NoEvidence } from "../doubt.ts"
import { isTrue, whyFailed } from "../expression.ts"
import { textsIn } from "../functions/leaks.ts"
import { fold } from "../functions/states.ts"
import type { Moment } from "../moment.ts"
import type { Policy } from "../policy.ts"
import { similarName } from "../similar-name.ts"
import { isWrite } from "../tools.ts"
import { buildsOnEarlier, type Fact, type FactSource, type FactState, type Origin } from "./fact-state.ts"

interface ReturnedCall {
  step: ToolStep
  origin: Origin
  ending: CallEnding
  moment: Moment
  /** Whether a source of "*" may learn from the tool. */
  trusted: boolean
}

interface Reading {
  found: [key: string, value: unknown][]
  /** The first expression that failed. */
  failure?: { error: unknown }
  /** It found nothing only because the result is text. */
  isText?: boolean
}

/** Updates one fact from one returned call, or puts it in doubt. */
export function learnFrom(
  state: FactState,
  { step, origin, ending, moment, trusted }: ReturnedCall,
  policy: Policy,
): void {
  const doubt = (reason: Message, isLost: boolean): void =>
    state.doubt(message("called_with_doubt", { ...origin, reason }), isLost)
  const isLost = step.result === undefined || step.cut?.result === true
  let [isUnread, isFound] = [false, false]
  for (const source of state.fact.sources) {
    const named = source.from !== "*"
    if (source.from === "*" ? !trusted : !source.from.has(step.tool)) continue

    if (ending.doubt !== undefined) {
      if (named || isLost || read(source, moment).found.length > 0) doubt(ending.doubt, isLost)
    } else if (ending.status !== "ok") {
      if (named) state.miss = { ...origin, how: "failed" }
    } else {
      const { found, failure, isText = false } = read(source, moment)
      // A call that may have failed takes nothing back that is known, unless it may have added to a total.
      const keepsKnown = ending.unsure && !(isWrite(policy, step.tool) && buildsOnEarlier(source))
      for (const [key, value] of found) {
        const known = state.entries.get(key)
        if (!(keepsKnown && known && !known.expired)) state.learn(source, key, value, origin, ending.unsure)
      }
      isFound ||= found.length > 0
      if (named) state.miss = found.length > 0 ? undefined : { ...origin, how: "empty", result: step.result }
      const lacksEvidence = failure?.error instanceof NoEvidence
      isUnread ||= isText && (named || mayDescribe(state.fact, source, step.tool, moment.result))
      // Under "*", most results are of another shape, and that is no reason for doubt.
      if (named && isText) state.doubt(message("fact_source_is_text", origin), false)
      else if (failure && (named || lacksEvidence))
        doubt(message("fact_unreadable", { reason: whyFailed(failure.error) }), lacksEvidence)
    }
  }
  // A result often leaves out the id that it was asked for.
  if (isUnread && !isFound) state.unread.add(textsIn([moment.result, step.args]).join("\n"), origin)

  const name =
    ending.status === "ok" || ending.doubt ? similarName(step.tool, state.fact.tools, policy.tools) : undefined
  if (name !== undefined)
    state.doubt(message("similar_tool", { tool: step.tool, name, line: `from: [${name}, ${step.tool}]` }), true)
}

/** Timing a function has a cost, which for more items than this is paid once for them all. */
const MOST_TIMED_APART = 100

/** Text is parsed only for a source that wants fields, so one that reads it as text still gets text. */
function read(source: FactSource, moment: Moment): Reading {
  const reading = readResult(source, moment)
  const { found, failure } = reading
  if (found.length > 0 || failure?.error instanceof NoEvidence) return reading
  if (!isUnreadText(moment.result, source, failure !== undefined)) return reading
  return moment.asData === moment ? { ...reading, isText: true } : readResult(source, moment.asData)
}

/** All the items share one budget, or a long list would multiply it. */
function readResult(source: FactSource, moment: Moment): Reading {
  try {
    return withinBudget(() => {
      const items = source.each ? source.each.run(moment) : [moment.result]
      if (!Array.isArray(items)) throw new ExpressionError(message("each_not_list"))
      const readAll = (): Reading => readItems(items, source, moment)
      const hasFunction = [source.when, source.key, source.value].some((part) => part && !part.ast)
      return hasFunction && items.length > MOST_TIMED_APART ? withinTime(readAll) : readAll()
    })
  } catch (error) {
    return { found: [], failure: { error } }
  }
}

function readItems(items: readonly unknown[], source: FactSource, moment: Moment): Reading {
  const reading: Reading = { found: [] }
  for (const item of items) {
    spendStep()
    moment.item = item
    try {
      if (source.when && !isTrue(source.when, moment)) continue
      // A lookup that answers null has found nothing.
      if (item === null && !source.when && !source.value) continue
      const key = source.key ? keyText(source.key.run(moment)) : ""
      if (key === undefined) throw new ExpressionError(message("key_not_scalar"))
      const value = source.value ? source.value.run(moment) : item
      if (value === undefined) throw new ExpressionError(message("fact_value_absent"))
      reading.found.push([key, value])
    } catch (error) {
      reading.failure ??= { error }
    }
  }
  return reading
}

/** Frameworks wrap a tool's text in one of these fields. */
const WRAPPERS = new Set(["result", "output", "text", "content", "data", "observation", "response", "type"])
/** More than a bare word or id. */
const DESCRIBES = /\S[\s,:=|<>]+\S|\p{scx=Han}{3}/u

function isText(result: unknown): boolean {
  if (typeof result === "string") return true
  const isWrapper = isRecord(result) && Object.keys(result).every((key) => WRAPPERS.has(key))
  const parts = Array.isArray(result) ? result : isWrapper ? Object.values(result) : []
  return parts.length > 0 && parts.every(isText)
}

function fieldsOf({ each, when, key, value }: FactSource): string[] {
  return [each, when, key, value].flatMap((one) => (one ? [...one.fields("item"), ...one.fields("result")] : []))
}

/** Whether a source taught nothing only because the result is text. has(item.id) is false of any text, and fails on none. */
function isUnreadText(result: unknown, source: FactSource, hasFailed: boolean): boolean {
  if (!isText(result)) return false
  const fields = fieldsOf(source)
  return hasFailed || (fields.length > 0 && !(isRecord(result) && fields.some((field) => field in result)))
}

/**
 * Whether a text from any tool may tell of the fact. A key is looked for in it later. A fact with no key has only the
 * words in its name and its fields, which a text in another script cannot be expected to have.
 */
function mayDescribe({ name, keyed }: Fact, source: FactSource, tool: string, result: unknown): boolean {
  const text = textsIn(result).join("\n")
  if (!DESCRIBES.test(text)) return false
  if (keyed || /(?![a-z])\p{L}/iu.test(text + name)) return true
  const words = [name, ...fieldsOf(source)].join(" ").match(/(?:[A-Z]|(?<![a-zA-Z])[a-z])[a-z]{2,4}/g) ?? []
  const said = fold(`${tool} ${text}`)
  return words.some((word) => said.includes(word.toLowerCase()))
}
