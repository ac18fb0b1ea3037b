import type { Message } from "../../base/message.ts"
import { message } from "../../messages/message.ts"
import { unlessItFails } from "../../policy/doubt.ts"
import type { Rule } from "../../policy/policy.ts"

const NOT_IN_TESTS = new Set(["state", "tokens", "cost", "time"])

/** Why no test can decide the rule, if none can. */
export function whyUntestable({ condition }: Rule): Message | undefined {
  if (condition.rubric) return message("untestable_judge")
  const { limits, ...checks } = unlessItFails(() => condition.check?.filledIn({ id: "", steps: [] })) ?? {}
  const parts = Object.keys({ ...limits, ...checks })
  return parts.length > 0 && parts.every((part) => NOT_IN_TESTS.has(part))
    ? message("untestable_unrecorded")
    : undefined
}
