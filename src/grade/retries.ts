import { failureOf } from "../policy/failure.ts"
import { retryDecision } from "../policy/retry-decision.ts"
import type { Retry } from "./grade.ts"
import type { Replay } from "./replay.ts"

/** For each call that failed, what the guard would do about it. */
export function retriesOf({ run, endings, witness }: Replay): Retry[] {
  const retries: Retry[] = []
  for (const [index, step] of run.steps.entries()) {
    const ending = endings.get(step)
    if (step.kind !== "tool" || !ending) continue
    const failure = failureOf(step, ending)
    if (!failure) continue
    retries.push({ step: step.id, stepNumber: index + 1, ...retryDecision(witness.policy, step.tool, failure) })
  }
  return retries
}
