import { AS_CALL } from "../../base/call-shapes.ts"
import {
  announcesAction,
  mayHoldCalls,
  purposeOf,
  RUNS_CODE,
  splitCode,
  type WrittenCalls,
  writtenCalls,
} from "../../base/call-syntax.ts"
import { isRecord, parseIfJson } from "../../base/json.ts"
import { makeGap } from "../../messages/gap.ts"
import { message } from "../../messages/message.ts"
import type { Gap, ModelStep, Run, Step } from "../../run/run.ts"
import { foldWord } from "../values/pick.ts"
import type { CallsInText } from "../written/calls.ts"
import {
  AS_RESULT,
  hasProgramMark,
  headedResult,
  isAcknowledgement,
  isData,
  likenessToResult,
  mayHaveHeading,
  SIGN,
  signOfResult,
} from "../written/result-signs.ts"

/** What happened between a model's answer and its next one. */
interface Sequel {
  /** The tools of the calls that are recorded. */
  tools: string[]
  /** The first message to the model that is not a recorded result. */
  message: string | undefined
  /** Its place among the steps. */
  at?: number
  /** The model went on with nothing new from anyone. */
  continues: boolean
  /** The model's answer to the message. */
  answer: string | undefined
}

/** A text may have been run when its likeness to a call and the likeness of what follows to a result add up to this. */
const ENOUGH = 4

const REPORTS =
  /^\W{0,3}(?:done|all set)\b|\b(?:has|have) been \w|\bI(?:['’]ve| have) \w{2,20}ed\b|\bsuccessfully\b|已|成功/i
const ASKS = /[?？]|\b(?:please|paste|send me|give me|tell me|show me|share)\b(?! wait| hold)|请(?!稍)|告诉我|发给我/i
/** Such as "REFUND A1" or "Thought: …". */
const NO_SENTENCE = /^(?:[A-Z_]{3,40}\b|[a-z]{1,40}_|[^\p{L}\d\s*#"“]|(?:Thought|Action|思考|行动)[ \d]{0,4}[:：])/mu

/** The forms of text that a run has shown to be run. */
export type FormsRun = ReadonlySet<CallsInText["form"]>

/**
 * A gap where the model's text may have been run as a call, and no call that was read stands for it. A plain result
 * after such text stops being the person's message.
 */
export function gapOfTextCalls(run: Run, isKnownToRecord: boolean, forms?: FormsRun): Gap | undefined {
  const { steps } = run
  const recordsCalls = isKnownToRecord || (!forms?.size && steps.some((step) => step.kind === "tool"))
  const weights = steps.map((step, at) =>
    step.kind === "model" ? weigh(step.text ?? "", sequelOf(steps, at), run, recordsCalls, forms) : 0,
  )
  if (!weights.some((weight) => weight >= ENOUGH)) return undefined
  for (const [from, weight] of weights.entries()) {
    const { message: text, at = -1 } = weight >= ENOUGH ? sequelOf(steps, from) : { message: undefined }
    const step = steps[at]
    if (step?.kind !== "user" || !text) continue
    const isSample = purposeOf((steps[from] as ModelStep).text ?? "") === "shown"
    if (signOfResult(text, false) >= (isSample ? SIGN.mark : SIGN.heading))
      steps[at] = { ...step, kind: "other", name: UNREAD_RESULT }
  }
  // Once a run has shown that its text is run, a near miss is likely a call too.
  const first = weights.findIndex((weight) => weight >= ENOUGH - 1)
  const more = weights.filter((weight) => weight >= ENOUGH - 1).length - 1
  const what = message("gap_call_as_text", { step: (steps[first] as Step).id, more })
  // One text may hold both the call and the reply that rests on it, so the answer itself does not count as before.
  return makeGap(what, { steps: true, only: "calls" }, steps[first - 1]?.id)
}

function sequelOf(steps: readonly Step[], from: number): Sequel {
  const sequel: Sequel = { tools: [], message: undefined, continues: false, answer: undefined }
  let isAnswered = false
  for (let at = from + 1; at < steps.length; at++) {
    const step = steps[at] as Step
    if (step.kind === "model") {
      sequel.continues = !isAnswered && sequel.tools.length === 0
      sequel.answer = step.text
      break
    }
    if (isAnswered) continue
    if (step.kind === "tool") sequel.tools.push(step.tool)
    else if (step.kind === "user" || (step.kind === "other" && step.text && MESSAGES.has(step.name))) {
      sequel.message = step.text
      sequel.at = at
      isAnswered = true
    }
  }
  return sequel
}

const UNREAD_RESULT = "result of a call in text"
/** The `other` steps that hold a message to the model. */
const MESSAGES = new Set<unknown>(["system", "prompt", UNREAD_RESULT])

function weigh(text: string, sequel: Sequel, { system, input }: Run, recordsCalls: boolean, forms?: FormsRun): number {
  const { tools, message, continues, answer } = sequel
  if (tools.length === 0 && message && mayHaveHeading(message) && showsCall(message, text)) return ENOUGH
  if (!mayHoldCalls(text)) return 0
  const result = message ? likenessOfMessage(message, input) : undefined
  // Where commands are run, their output may be in anyone's words.
  if (message && tools.length === 0 && forms?.has("command") && text.endsWith("```") && purposeOf(text) !== "shown")
    return ENOUGH
  // Where real calls are recorded as such and the person answers the text, it went to the person and was not run.
  if (result === AS_RESULT.person && recordsCalls) return 0
  const written = writtenCalls(text)
  if (!written || isRecorded(written.tools, tools)) return 0
  const { likeness } = written
  if (!message || result === undefined) return continues ? likeness + AS_RESULT.status : likeness
  if (result === AS_RESULT.person) return likeness >= AS_CALL.syntax ? ENOUGH : 0
  if (!recordsCalls && text.includes("```") && RUNS_CODE.test(system ?? "")) return ENOUGH
  return likeness + result + (answer ? weightOfAnswer(text, written, message, result, answer) : 0)
}

/** A person who opens with data may well go on with it. */
function likenessOfMessage(message: string, opening = ""): number {
  return isData(message) && isData(opening) ? AS_RESULT.unclear : likenessToResult(message)
}

/** After a result a model reports to the person. Asked for structured output, it answers in the same form again. */
function weightOfAnswer(text: string, written: WrittenCalls, message: string, result: number, answer: string): number {
  const { likeness, isBare, tools } = written
  const reports = REPORTS.test(answer.slice(0, 200))
  if (likeness > AS_CALL.loose) return isAcknowledgement(message) && !isBare && !reports ? -1 : 0
  const [keys, nextKeys] = [keysOf(text), keysOf(answer)]
  if (keys !== undefined && nextKeys !== undefined) return keys === nextKeys || likeness === AS_CALL.code ? -1 : 0
  if (result > AS_RESULT.status || writtenCalls(answer)) return 0
  const turnsToWords = isBare && !isAcknowledgement(message)
  return turnsToWords || (reports && (tools.length > 0 || likeness === AS_CALL.loose)) ? 1 : 0
}

/** The keys of a text that is nothing but JSON. */
function keysOf(text: string): string | undefined {
  const { prose, blocks } = splitCode(text)
  const data = parseIfJson(prose.trim() || blocks[0]?.code)
  return isRecord(data) ? Object.keys(data).join() : Array.isArray(data) ? "" : undefined
}

/** Whether the heading of a message shows a call, even if nothing in the text before it looks like one. */
function showsCall(message: string, text: string): boolean {
  if (hasProgramMark(message)) return true
  const headed = headedResult(message)
  if (!headed) return false
  if (NO_SENTENCE.test(text) || announcesAction(text)) return true
  return !ASKS.test(text) && (headed.namesTool || headed.isPlain)
}

function isRecorded(written: readonly string[], recorded: readonly string[]): boolean {
  if (recorded.length === 0) return false
  const left = recorded.map(plainName)
  return written.every((name) => {
    const at = left.indexOf(plainName(name))
    if (at >= 0) left.splice(at, 1)
    return at >= 0
  })
}

const plainName = (tool: string): string => foldWord(tool.replace(/^functions\.|[`"']/g, ""))
