import { worded } from "../../messages/message.ts"
import type { Sign } from "../../run/grade.ts"
import type { Step } from "../../run/run.ts"
import { mask, maskMessage } from "../evidence/quote.ts"
import { callsAsText } from "./call-as-text.ts"
import { cutOff } from "./cut-off.ts"
import { inventedIds } from "./invented-id.ts"
import { refusedWrites } from "./refused-write.ts"
import { repeatedCalls } from "./repeated-call.ts"
import type { Detected, SignInput } from "./sign.ts"

export const DETECTORS: Record<Sign["code"], (input: SignInput) => Detected> = {
  invented_id: inventedIds,
  repeated_call: repeatedCalls,
  call_as_text: callsAsText,
  refused_write: refusedWrites,
  cut_off: cutOff,
}

export const SIGN_CODES = Object.keys(DETECTORS) as [Sign["code"], ...Sign["code"][]]

/** In the order of the run. A conversation that may go on has not been cut off. */
export function signsOf(input: SignInput, ongoing = false): Sign[] {
  const { run, state } = input
  const signs: Sign[] = []
  for (const code of SIGN_CODES) {
    if (ongoing && code === "cut_off") continue
    for (const { at, why } of DETECTORS[code](input).found) {
      const step = run.steps[at] as Step
      const tool = step.kind === "tool" ? { tool: mask(step.tool, state) } : {}
      signs.push({ ...worded(maskMessage(why, state)), code, step: step.id, stepNumber: at + 1, ...tool })
    }
  }
  return signs.sort((one, other) => one.stepNumber - other.stepNumber)
}
