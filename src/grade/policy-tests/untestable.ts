import type { Message } from "../../base/message.ts"
import { message } from "../../messages/message.ts"
import type { Rule } from "../../policy/policy.ts"

/** Why no test can decide the rule, if none can. */
export function whyUntestable({ condition }: Rule): Message | undefined {
  return condition.rubric ? message("untestable_judge") : undefined
}
