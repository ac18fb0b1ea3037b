import { composed } from "../base/composed.ts"
import type { Message } from "../base/message.ts"
import { message } from "../messages/message.ts"
import { readResult } from "../run/failed-result.ts"
import type { ToolStatus, ToolStep } from "../run/run.ts"
import { lacks, NoEvidence } from "./doubt.ts"
import { isTrue, whyFailed } from "./expression.ts"
import { Redacted, redactedIn } from "./hidden.ts"
import type { Moment } from "./moment.ts"
import type { Policy } from "./policy.ts"
import type { CallView, Scope } from "./scope.ts"

/** How a call ended, once the policy's `toolFailed` and `returns` have had their say. */
export interface CallEnding {
  status: ToolStatus
  /** How the result breaks the tool's `returns`. */
  misfit?: string
  /** Why it cannot be told what the agent learned from the call. */
  doubt?: Message
  /** It is taken for a success, but its result may as well report a failure. */
  unsure?: true
  /** The policy's `toolRefused` says that it wrote nothing. */
  refused?: true
}

export function endingOf(policy: Policy, step: ToolStep, scope: Moment): CallEnding {
  const ending = statusOf(policy, step, scope)
  const hasFailed = ending.status === "failed"
  if ((hasFailed || (ending.status === "ok" && !policy.toolFailed)) && isMisread(step, scope))
    return { status: step.status === "failed" ? "failed" : "unknown", doubt: MISREAD }
  if (!hasFailed || !policy.toolRefused) return ending
  try {
    const isRefused = isTrue(policy.toolRefused, step.result === undefined ? scope.with({ result: step.error }) : scope)
    return isRefused ? { ...ending, refused: true } : ending
  } catch (error) {
    // Its effect then stays unknown, and a repeat says so.
    return error instanceof Redacted ? { ...ending, doubt: MISREAD } : ending
  }
}

const MISREAD = message("ending_unreadable", { reason: message("value_redacted") })

/** Whether redaction has changed what the wording of its result or its error says of how it ended. */
function isMisread({ result, error }: ToolStep, scope: Moment): boolean {
  const { hidden } = scope
  if (!hidden) return false
  return redactedIn([result, error, result === undefined || scope.result]).some((text) => hidden.isMisread(text))
}

/** The result of a call that a policy's test takes to succeed. `toolFailed` and `returns` have nothing to read in it. */
export const ASSUMED_RESULT = Object.freeze({})

function statusOf(policy: Policy, step: ToolStep, scope: Moment): CallEnding {
  const { status, result, error } = step
  if (status !== "ok" && status !== "unknown") return { status }
  // With an error, the agent is known to have learned nothing, even when the call's effect is not known.
  if (result === undefined)
    return error === undefined ? { status, doubt: message("ending_without_result") } : { status }
  if (status === "unknown" || step.guard?.reconciled || result === ASSUMED_RESULT) return { status }
  let asking = "toolFailed"
  try {
    const reading = policy.toolFailed ? isTrue(policy.toolFailed, scope) && "failed" : readResult(step)
    if (reading === "failed") return { status: "failed" }
    asking = "returns"
    const tool = policy.tools?.get(step.tool)
    if (tool?.returns && step.cut?.result) throw new NoEvidence(message("result_in_part", {}))
    const misfit = tool?.returns?.(scope.result, scope.hidden)
    if (misfit === undefined) return reading === "unsure" && !tool?.returns ? { status, unsure: true } : { status }
    // A write may have taken effect, whatever it answered.
    return { status: tool?.effect === "read" ? "failed" : "unknown", misfit }
  } catch (failure) {
    return { status: "unknown", doubt: message("ending_not_evaluated", { key: asking, reason: whyFailed(failure) }) }
  }
}

/** A call as `calls` holds it. Reading what the run lacks throws, or `has(call.args.admin)` would be false of it. */
export function viewOf({ tool, args, cut }: ToolStep): CallView {
  const view: CallView = { tool, args: composed(args), status: "pending" }
  if (args === undefined) lacks(view, "args", message("arguments_unrecorded", { tool }))
  else if (cut?.args) lacks(view, "args", message("arguments_in_part", { tool }))
  else if (typeof args === "string" && /^\s*\{/.test(args)) lacks(view, "args", message("arguments_not_json", { tool }))
  return view
}

export function completeView(
  view: CallView,
  step: ToolStep,
  { status, doubt, unsure }: CallEnding,
  scope: Pick<Scope, "result">,
): void {
  view.status = status
  if (step.cut?.result) lacks(view, "result", message("result_in_part", { tool: step.tool }))
  else if (step.result !== undefined) view.result = scope.result
  if (unsure)
    lacks(view, "status", message("call_in_doubt", { tool: step.tool, reason: message("ending_may_be_failure") }))
  if (doubt === undefined) return
  const why = message("call_in_doubt", { tool: step.tool, reason: doubt })
  if (status === "unknown") lacks(view, "status", why)
  if (step.result === undefined) lacks(view, "result", why)
}

/** What the view holds, for a message, where nothing may throw. */
export function knownOf(view: CallView): CallView {
  return { status: "unknown", ...(view as Omit<CallView, "status">) }
}
