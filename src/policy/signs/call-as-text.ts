import { AS_CALL } from "../../base/call-shapes.ts"
import { purposeOf, writtenCalls } from "../../base/call-syntax.ts"
import type { Message } from "../../base/message.ts"
import { hasCode, message } from "../../messages/message.ts"
import type { Step } from "../../run/run.ts"
import { isReply } from "../../run/steps.ts"
import { brief } from "../evidence/quote.ts"
import type { RunState } from "../policy.ts"
import type { Detected, SignInput } from "./sign.ts"

/** A call needs a bracket, a tag or ReAct's label. Nearly all replies have none, and this is the quickest way to tell. */
const MAY_CALL = /[<{[✿]|\w\((?!s\))|[iI]nput\*{0,2}[:：]|(?:输入|参数)[:：]/

/** Why the text is a call, if it is one: it has a syntax that serves only for calls, or calls a tool that the agent has. */
export function writesCall(text: string, state: RunState): Message | undefined {
  const written = MAY_CALL.test(text) ? writtenCalls(text) : undefined
  if (!written || written.likeness < AS_CALL.loose) return undefined
  const { policy, history } = state
  const own = written.tools
    .map((name) => name.replace(/^functions\./, ""))
    .find((name) => history.called.has(name) || policy.toolNames.has(name))
  if (written.likeness < AS_CALL.syntax) {
    const purpose = own === undefined ? "shown" : purposeOf(text)
    // Any program calls functions, so a block of code among words is not enough.
    if (purpose === "shown" || (purpose === "unsaid" && written.likeness < AS_CALL.call)) return undefined
  }
  const tool = own ?? written.tools[0]
  return message("call_as_text", tool ? { tool: brief(tool, state) } : {})
}

/** Whether a call that the reply at this index spells out was run, or else why that cannot be told. */
export function wasRun(at: number, { run, state }: SignInput): boolean | Message {
  const { steps, gaps = [] } = run
  for (let next = at + 1; next < steps.length; next++) {
    const { kind } = steps[next] as Step
    if (kind === "tool") return true
    if (kind === "user" || (kind === "model" && isReply(steps[next] as Step))) break
  }
  const doubt = state.history.missing.calls
  // A reader notes that such text may have been run. Where it ends the run, nothing came of it.
  const isLastWord = at === steps.length - 1 && gaps.every((gap) => !gap.steps || hasCode(gap, "gap_call_as_text"))
  return doubt && !isLastWord ? doubt : false
}

export function callsAsText(input: SignInput): Detected {
  const found: Detected["found"] = []
  for (const [at, step] of input.run.steps.entries()) {
    if (step.kind !== "model" || step.internal || step.unrecorded || !step.text) continue
    const why = writesCall(step.text, input.state)
    if (why && wasRun(at, input) === false) found.push({ at, why })
  }
  return { found }
}
