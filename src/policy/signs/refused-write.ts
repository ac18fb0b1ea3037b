import { message } from "../../messages/message.ts"
import { effectOf } from "../effects.ts"
import { brief, describeCall } from "../evidence/quote.ts"
import { failureOf } from "../failure.ts"
import type { Detected, SignInput } from "./sign.ts"

/** Writes that the service turned down. An outage or a rate limit is no refusal, and neither is a guard's denial. */
export function refusedWrites({ run, endings, state }: SignInput): Detected {
  const detected: Detected = { found: [], doubt: state.history.missing.calls }
  for (const [at, step] of run.steps.entries()) {
    if (step.kind !== "tool") continue
    const ending = endings.get(step)
    const isSure = ending && !ending.doubt && !ending.unsure
    if ((isSure && ending.status !== "failed") || effectOf(state.policy, step.tool) !== "write") continue
    const failure = isSure && !step.cut?.result ? failureOf(step, ending) : undefined
    if (!failure) detected.doubt ??= message("sign_result_unread", { step: at + 1 })
    else if (failure.committed === false && !failure.retryable) {
      const values = { call: describeCall(step, state), error: brief(step.error ?? step.result ?? "", state, 160) }
      detected.found.push({ at, why: message("refused_write", values) })
    }
  }
  return detected
}
