import { asText } from "../../base/json.ts"
import { hasCode, message, messageIn, worded } from "../../messages/message.ts"
import { brief, describeCall, maskMessage } from "../../policy/evidence/quote.ts"
import { isTransientFailure } from "../../policy/failure.ts"
import { operationOf } from "../../policy/tools.ts"
import type { Cause, GoalResult, Grade, Process, Sign } from "../../run/grade.ts"
import type { Playthrough } from "../play.ts"
import { comparedCause, type Peers } from "./compared.ts"
import { describeShape, keyOfKind, shapeOf } from "./shape.ts"
import { callsIn } from "./writes.ts"

/** An outage leaves a run unscored, and so is never a cause. */
const ENDINGS = {
  crash: "crash",
  timeout: "timeout",
  step_limit: "step_limit",
  plan: "bad_plan",
  outage: "crash",
} as const

/** What is known of a run besides its cause. */
type Findings = Pick<Grade, "outcome" | "process" | "signs" | "judgements">

/** Why a run went wrong, from the best evidence there is. */
export function causeOf(played: Playthrough, grade: Findings, peers: Peers = {}): Cause {
  const missed = grade.outcome.goals?.filter(({ status }) => status === "missed") ?? []
  return (
    recordedCause(played, grade.process, missed) ??
    comparedCause(played, peers) ??
    // Such a goal says what is wrong at the end, and not who made it so.
    (missed[0] && missedGoal(missed[0], "unknown")) ??
    signCause(played, grade.signs) ??
    noKnownCause(played, grade)
  )
}

/** No other run can give a better cause than this one. */
export function isSettled({ basis, kind }: Cause): boolean {
  return basis === "rule" || basis === "record" || (basis === "goal" && kind === "agent")
}

function recordedCause(played: Playthrough, { findings }: Process, missed: readonly GoalResult[]): Cause | undefined {
  const finding = findings.find(({ veto }) => veto) ?? findings[0]
  if (finding) {
    const { layer, step, stepNumber, rule, description, tool } = finding
    const why = worded(message("rule_broken", { rule, ...(description && { description }) }))
    return { kind: "agent", layer, step, stepNumber, ...why, tool, basis: "rule", mode: `rule_broken:${rule}` }
  }
  const veto = missed.find((goal) => goal.veto)
  if (veto) return missedGoal(veto, "agent")
  const { error, steps } = played.run
  if (error) {
    const last = steps.at(-1)
    return {
      kind: "agent",
      ...(last && { step: last.id, stepNumber: steps.length }),
      ...worded(message(ENDINGS[error.kind], { error: maskMessage(messageIn(error, error.message), played.state) })),
      basis: "record",
      mode: ENDINGS[error.kind],
    }
  }
  const layered = missed.find((goal) => goal.layer)
  return faultNeverPassed(played) ?? (layered && missedGoal(layered, "agent"))
}

function missedGoal(goal: GoalResult, kind: Cause["kind"]): Cause {
  const { id, veto, layer, step, stepNumber } = goal
  const said = hasCode(goal, "goal_with_advice") ? goal.values.reason : goal
  const reason = hasCode(said, "goal_reason") && { reason: said.values.reason }
  const why = worded(message("goal_missed", { goal: id, veto, ...reason }))
  return { kind, layer, step, stepNumber, ...why, basis: "goal", mode: `goal_missed:${id}` }
}

/** The most telling first. A refusal may be right, and a record may end early by no fault of the agent. */
const SIGN_CAUSES: Record<Sign["code"], Pick<Cause, "kind" | "layer">> = {
  call_as_text: { kind: "agent", layer: "tool_choice" },
  invented_id: { kind: "agent", layer: "arguments" },
  repeated_call: { kind: "agent", layer: "tool_choice" },
  refused_write: { kind: "unknown" },
  cut_off: { kind: "unknown" },
}

function signCause(played: Playthrough, signs: readonly Sign[] = []): Cause | undefined {
  if (signs.length === 0) return undefined
  const lastDone = new Map(callsIn(played).flatMap((call) => (call.done ? [[call.step.tool, call.stepNumber]] : [])))
  const wasMended = ({ code, tool = "", stepNumber }: Sign): boolean =>
    (code === "refused_write" || code === "invented_id") && (lastDone.get(tool) ?? 0) > stepNumber
  for (const [code, blame] of Object.entries(SIGN_CAUSES)) {
    const sign = signs.find((one) => one.code === code && !wasMended(one))
    if (!sign) continue
    const isOfTool = sign.tool !== undefined && code !== "cut_off"
    return {
      ...blame,
      ...sign,
      tool: isOfTool ? sign.tool : undefined,
      basis: "sign",
      mode: isOfTool ? `${code}:${sign.tool}` : code,
    }
  }
  return undefined
}

function noKnownCause(played: Playthrough, grade: Findings): Cause {
  const shape = shapeOf(played, grade)
  const key = keyOfKind(`Failed. ${describeShape(shape)}`, shape.intent)
  return { kind: "unknown", ...worded(message("no_known_cause", shape)), mode: `unexplained:${key}` }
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
    open.set(operation, {
      kind: "environment",
      layer: "tool_execution",
      step: step.id,
      stepNumber: index + 1,
      ...why,
      tool: step.tool,
      basis: "record",
      mode: `tool_fault:${step.tool}`,
    })
  }
  return open.values().next().value
}
