import { asText } from "../../base/json.ts"
import { message, messageIn, worded } from "../../messages/message.ts"
import { brief, describeCall, maskMessage } from "../../policy/evidence/quote.ts"
import { isTransientFailure } from "../../policy/failure.ts"
import { operationOf } from "../../policy/tools.ts"
import type { Cause, GoalResult, Outcome, Process } from "../../run/grade.ts"
import type { Playthrough } from "../play.ts"

/** An outage leaves a run unscored, and so is never a cause. */
const ENDINGS = {
  crash: "crash",
  timeout: "timeout",
  step_limit: "step_limit",
  plan: "bad_plan",
  outage: "crash",
} as const

/** Why a run failed, as far as its record shows. */
export function causeOf(played: Playthrough, process: Process, { goals = [] }: Outcome): Cause {
  const finding = process.findings.find(({ veto }) => veto) ?? process.findings[0]
  if (finding) {
    const { layer, step, stepNumber, rule } = finding
    return { kind: "agent", layer, step, stepNumber, ...worded(message("rule_broken", { rule })) }
  }
  const missed = goals.filter(({ status }) => status === "missed")
  const veto = missed.find((goal) => goal.veto)
  if (veto) return missedGoal(veto)
  const { error, steps } = played.run
  if (error) {
    const last = steps.at(-1)
    return {
      kind: "agent",
      ...(last && { step: last.id, stepNumber: steps.length }),
      ...worded(message(ENDINGS[error.kind], { error: maskMessage(messageIn(error, error.message), played.state) })),
    }
  }
  const fault = faultNeverPassed(played)
  if (fault) return fault
  const layered = missed.find((goal) => goal.layer)
  return layered ? missedGoal(layered) : { kind: "unknown", ...worded(message("no_known_cause")) }
}

function missedGoal({ id, veto, layer, step, stepNumber }: GoalResult): Cause {
  return { kind: "agent", layer, step, stepNumber, ...worded(message("goal_missed", { goal: id, veto })) }
}

/** The first fault of the environment after which the same operation never got an answer. */
function faultNeverPassed(played: Playthrough): Cause | undefined {
  const { run, endings, state } = played
  const open = new Map<string, Cause>()
  const faultyTools = new Set<string>()
  for (const [index, step] of run.steps.entries()) {
    const ending = endings.get(step)
    if (step.kind !== "tool" || !ending || ending.status === "denied" || ending.status === "held") continue
    const error = ending.status === "ok" ? undefined : (step.error ?? step.result)
    const fault =
      ending.misfit !== undefined
        ? message("tool_fault_misfit", { misfit: brief(ending.misfit, state, 160) })
        : error !== undefined && ending.doubt === undefined && isTransientFailure(asText(error))
          ? message("tool_fault_error", { error: brief(error, state) })
          : step.injected === undefined
            ? undefined
            : messageIn(step.injectedDetails, step.injected)
    const named = (): string => operationOf(state.policy, step, state.history.context)
    if (fault === undefined) {
      // A plain refusal, such as "order not found", also shows that the service came back.
      if (faultyTools.has(step.tool) && ending.status !== "unknown") open.delete(named())
      continue
    }
    faultyTools.add(step.tool)
    const operation = named()
    if (open.has(operation)) continue
    const why = worded(message("tool_fault", { tool: brief(step.tool, state), call: describeCall(step, state), fault }))
    open.set(operation, { kind: "environment", layer: "tool_execution", step: step.id, stepNumber: index + 1, ...why })
  }
  return open.values().next().value
}
