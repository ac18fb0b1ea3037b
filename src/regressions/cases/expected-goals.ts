import { isRecord } from "../../base/json.ts"
import { spelling } from "../../grade/causes/differences.ts"
import { keyValuesOf } from "../../grade/causes/stated.ts"
import type { WantedCall } from "../../grade/causes/writes.ts"
import type { GoalDefinition } from "../../grade/goals/definition.ts"
import { message } from "../../messages/message.ts"
import { effectOf, isAction } from "../../policy/effects.ts"
import type { Policy } from "../../policy/policy.ts"
import { isFreeText } from "../../policy/reworded.ts"
import type { Cause } from "../../run/grade.ts"
import type { Run } from "../../run/run.ts"
import { NO_OTHER_ACTION, UUID_OR_TIME } from "../../suite/playback/recording.ts"
import { actionTools, callGoals, countOf } from "./action-goals.ts"
import type { Expectations } from "./expectations.ts"

/** The goals of a failure that differs from its expected calls or answer. Nothing for any other run. */
export function byExpected(run: Run, cause: Cause | undefined, policy: Policy): Expectations | undefined {
  const isCompared = cause?.basis === "expected" || cause?.basis === "passing_run"
  if (!isCompared || cause.kind !== "agent") return undefined
  const { calls, output = [] } = run.expected ?? {}
  if (!calls && cause.code !== "wrong_reply") return undefined
  const wanted = (calls ?? [])
    .filter(({ tool }) => isAction(policy, tool) || tool === cause.tool)
    .map((call) => ({ tool: call.tool, args: argsToCheck(call, run) }))
  const values = Array.isArray(output) ? output : cause.code === "wrong_reply" ? keyValuesOf(output) : []
  const stated = values.filter((value) => value.trim() !== "" && !value.includes("{{"))
  return {
    goals: [
      ...callGoals(wanted, () => true),
      ...(calls ? noFurtherWrite(wanted, run, cause, policy) : []),
      ...(stated.length > 0 ? [{ id: "states-the-answer", check: { reply: { contains: stated } } }] : []),
    ],
    notes: [
      ...(cause.passingRun ? [message("case_follows_passing_run")] : []),
      ...(stated.length > 0 ? [message("case_reads_last_reply")] : []),
    ],
    mayDecline: wanted.length + stated.length === 0 && run.steps.every((step) => !isLookup(step, policy)),
  }
}

function isLookup(step: Run["steps"][number], policy: Policy): boolean {
  return step.kind === "tool" && !isAction(policy, step.tool)
}

/** A tool whose name tells nothing may be a lookup, which an agent may repeat. */
function noFurtherWrite(wanted: readonly WantedCall[], run: Run, cause: Cause, policy: Policy): GoalDefinition[] {
  const named = wanted.map(({ tool }) => tool).filter((tool) => isAction(policy, tool))
  const tools = [...new Set([...actionTools(run, policy), ...named])].filter(
    (tool) => effectOf(policy, tool) === "write" || tool === cause.tool,
  )
  if (tools.length === 0) return []
  const most = wanted.filter(({ tool }) => tools.includes(tool)).length
  return [
    { id: NO_OTHER_ACTION, check: `${countOf(tools)} <= ${most}`, message: "It took more actions than expected." },
  ]
}

/** A check tells `20` from `"20"`, so a value that the agent had right is spelled as the agent spells it. */
function argsToCheck({ tool, args = {}, compare }: WantedCall, run: Run): Record<string, unknown> {
  const made = run.steps.flatMap((step) =>
    step.kind === "tool" && step.tool === tool && isRecord(step.args) ? [step.args] : [],
  )
  const told = JSON.stringify([run.steps, run.context, run.system])
  const isMadeUp = (value: unknown): boolean =>
    typeof value === "string" && UUID_OR_TIME.test(value) && !told.includes(value)
  const entries = Object.entries(args)
    .filter(([name, value]) => (compare?.includes(name) ?? true) && !isFreeText(name, value) && !isMadeUp(value))
    .filter(([, value]) => spelling(value) !== "" && !JSON.stringify(value).includes("{{"))
    .map(([name, value]) => [name, made.find((own) => spelling(own[name]) === spelling(value))?.[name] ?? value])
  return Object.fromEntries(entries)
}
