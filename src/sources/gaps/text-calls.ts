import type { Gap, ModelStep, Run, Step } from "../../run/run.ts"
import { fold } from "../values/pick.ts"
import { andMore } from "./and-more.ts"
import { writtenCalls } from "./call-syntax.ts"
import { hasProgramHeading, looksLikeResult, looksLikeTerminal, soundsLikePerson } from "./tool-output.ts"

/** What happened between a model's answer and its next one. */
interface Sequel {
  /** The tools of the calls that are recorded. */
  tools: string[]
  /** The first message to the model that is not a recorded result. */
  message: string | undefined
  /** The model went on with nothing new from anyone. */
  continues: boolean
}

/** What the run shows of the program around the model. */
interface Harness {
  recordsCalls: boolean
  /** The system prompt tells the model that its code is run. */
  runsCode: boolean
}

const RUNS_CODE =
  /(?:commands?|code|blocks?|actions?) (?:will be|is|are) (?:executed|run)\b|will (?:execute|run) (?:it|them|your|the)\b|interact(?:ing)? with an? (?:computer|shell|terminal)|(?:命令|代码)(?:将会?|会)被?(?:执行|运行)/

/** A gap where the model wrote a call as text that may have been run, and no recorded call stands for it. */
export function gapOfTextCalls({ steps, system }: Run, isKnownToRecord: boolean): Gap | undefined {
  let first: number | undefined
  let places = 0
  const recordsCalls = isKnownToRecord || steps.some((step) => step.kind === "tool")
  const harness: Harness = { recordsCalls, runsCode: !recordsCalls && system !== undefined && RUNS_CODE.test(system) }
  for (let at = 0; at < steps.length; at++) {
    const step = steps[at] as Step
    if (step.kind !== "model" || !mayHaveCalled(step, sequelOf(steps, at), harness)) continue
    first ??= at
    places++
  }
  if (first === undefined) return undefined
  const message = `The model seems to call a tool in its text at step ${steps[first]?.id}${andMore(places)}, and no such call is recorded. Record each call as a tool call, with its name, arguments and result.`
  // One text may hold both the call and the reply that rests on it, so the answer itself does not count as before.
  const after = steps[first - 1]?.id
  return after === undefined ? { message, steps: true, only: "calls" } : { message, steps: true, only: "calls", after }
}

function sequelOf(steps: readonly Step[], from: number): Sequel {
  const tools: string[] = []
  for (let at = from + 1; at < steps.length; at++) {
    const step = steps[at] as Step
    if (step.kind === "model") return { tools, message: undefined, continues: tools.length === 0 }
    if (step.kind === "tool") tools.push(step.tool)
    else if (step.kind === "user" || (step.kind === "other" && step.text && MESSAGES.has(step.name)))
      return { tools, message: step.text, continues: false }
  }
  return { tools, message: undefined, continues: false }
}

/** The `other` steps that hold a message to the model. */
const MESSAGES = new Set<unknown>(["system", "prompt"])

function mayHaveCalled(
  { text }: ModelStep,
  { tools, message, continues }: Sequel,
  { recordsCalls, runsCode }: Harness,
): boolean {
  if (tools.length === 0 && message && hasProgramHeading(message)) return true
  const written = text ? writtenCalls(text) : undefined
  if (!written || isRecorded(written.tools, tools)) return false
  if (!message) return written.kind === "call" || (written.kind === "shape" && continues)
  if (looksLikeResult(message) || (written.kind !== "code" && looksLikeTerminal(message))) return true
  if (runsCode && text?.includes("```") && !soundsLikePerson(message)) return true
  // Where real calls are recorded as such and the person answers the text, it went to the person and was not run.
  return written.kind === "call" && !(recordsCalls && soundsLikePerson(message))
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

const plainName = (tool: string): string => fold(tool.replace(/^functions\.|[`"']/g, ""))
