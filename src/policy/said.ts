import { composed } from "../base/composed.ts"
import type { Message } from "../base/message.ts"
import { message } from "../messages/message.ts"
import type { Step } from "../run/run.ts"
import { isReply } from "../run/steps.ts"
import type { Doubt } from "./doubt.ts"
import type { RunSoFar } from "./functions/function.ts"

interface Said {
  texts: string[]
  read: number
  lost?: Message
}

/** The agent's messages to the person so far, and why there may have been more. Each step is read once. */
export function saidIn(run: RunSoFar): { texts: readonly string[]; doubt?: Doubt } {
  const said = run.reader<Said>(saidIn, () => ({ texts: [], read: 0 }))
  for (; said.read < run.steps.length; said.read++) {
    const step = run.steps[said.read] as Step
    if (!isReply(step)) continue
    if (step.unrecorded) said.lost ??= message("earlier_reply_unrecorded", { step: said.read + 1 })
    if (step.text !== undefined) said.texts.push(composed(step.text))
  }
  const reason = run.missing.replies ?? said.lost
  return { texts: said.texts, doubt: run.mixed ? { reason: run.mixed } : reason && { reason, isPart: true } }
}
