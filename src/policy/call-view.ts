import { composed } from "../base/composed.ts"
import type { ToolStep } from "../run/run.ts"
import { type CallEnding, MAY_HAVE_FAILED } from "./call-ending.ts"
import { type CallView, lacks, type Scope } from "./scope.ts"

/** A call as `calls` holds it. Reading what the run lacks throws, or `has(call.args.admin)` would be false of it. */
export function viewOf({ tool, args, cut }: ToolStep): CallView {
  const view: CallView = { tool, args: composed(args), status: "pending" }
  if (args === undefined) lacks(view, "args", `the arguments of a call of ${tool} were not recorded`)
  else if (cut?.args) lacks(view, "args", `the record holds only a part of the arguments of a call of ${tool}`)
  else if (typeof args === "string" && /^\s*\{/.test(args))
    lacks(view, "args", `the arguments of a call of ${tool} are not JSON`)
  return view
}

export function settleView(
  view: CallView,
  step: ToolStep,
  { status, doubt, unsure }: CallEnding,
  scope: Pick<Scope, "result">,
): void {
  view.status = status
  if (step.cut?.result) lacks(view, "result", `the record holds only a part of a result of ${step.tool}`)
  else if (step.result !== undefined) view.result = scope.result
  if (unsure) lacks(view, "status", `a call of ${step.tool} is in doubt, as ${MAY_HAVE_FAILED}`)
  if (doubt === undefined) return
  const why = `a call of ${step.tool} is in doubt, as ${doubt}`
  if (status === "unknown") lacks(view, "status", why)
  if (step.result === undefined) lacks(view, "result", why)
}

/** What the view holds, for a message, where nothing may throw. */
export function knownOf(view: CallView): CallView {
  return { status: "unknown", ...(view as Omit<CallView, "status">) }
}
