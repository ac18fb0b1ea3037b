import type { ModelStep, Step } from "./run.ts"

/** Whether the step is a message to the person, recorded or not. */
export function isReply(step: Step): step is ModelStep {
  return (
    step.kind === "model" &&
    !step.internal &&
    !step.withheld &&
    (step.unrecorded === true || Boolean(step.text?.trim()))
  )
}
