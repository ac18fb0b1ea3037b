import { readResult } from "../run/failed-result.ts"
import type { ToolStatus, ToolStep } from "../run/run.ts"
import { isTrue, reasonOf } from "./expression.ts"
import { CUT_RESULT } from "./find-doubts.ts"
import type { Moment } from "./moment.ts"
import type { Policy } from "./policy.ts"
import { NoEvidence } from "./scope.ts"

/** How a call ended, once the policy's `toolFailed` and `returns` have had their say. */
export interface CallEnding {
  status: ToolStatus
  /** How the result breaks the tool's `returns`. */
  misfit?: string
  /** Why it cannot be told what the agent learned from the call. */
  doubt?: string
  /** It is taken for a success, but its result may as well report a failure. */
  unsure?: true
  /** The policy's `toolRefused` says that it wrote nothing. */
  refused?: true
}

export const MAY_HAVE_FAILED = "its result may report a failure. Say which results are failures, in `toolFailed`"

export function endingOf(policy: Policy, step: ToolStep, scope: Moment): CallEnding {
  const ending = statusOf(policy, step, scope)
  return ending.status === "failed" && isRefused(policy, step, scope) ? { ...ending, refused: true } : ending
}

function isRefused({ toolRefused }: Policy, step: ToolStep, scope: Moment): boolean {
  try {
    return (
      toolRefused !== undefined &&
      isTrue(toolRefused, step.result === undefined ? scope.with({ result: step.error }) : scope)
    )
  } catch {
    return false // Its effect then stays unknown, and a repeat says so.
  }
}

function statusOf(policy: Policy, step: ToolStep, scope: Moment): CallEnding {
  const { status, result, error } = step
  if (status !== "ok" && status !== "unknown") return { status }
  // With an error, the agent is known to have learned nothing, even when the call's effect is not known.
  if (result === undefined) return error === undefined ? { status, doubt: "its result was not recorded" } : { status }
  if (status === "unknown" || step.guard?.reconciled) return { status }
  let asking = "toolFailed"
  try {
    const reading = policy.toolFailed ? isTrue(policy.toolFailed, scope) && "failed" : readResult(step)
    if (reading === "failed") return { status: "failed" }
    asking = "returns"
    const tool = policy.tools?.get(step.tool)
    if (tool?.returns && step.cut?.result) throw new NoEvidence(CUT_RESULT)
    const misfit = tool?.returns?.(scope.result)
    if (misfit === undefined) return reading === "unsure" && !tool?.returns ? { status, unsure: true } : { status }
    // A write may have taken effect, whatever it answered.
    return { status: tool?.effect === "read" ? "failed" : "unknown", misfit }
  } catch (failure) {
    return { status: "unknown", doubt: `\`${asking}\` could not be evaluated on it (${reasonOf(failure)})` }
  }
}
