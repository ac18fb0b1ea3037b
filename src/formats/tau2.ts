import { asText, isRecord } from "../base/json.ts"
import { message, worded } from "../messages/message.ts"
import type { Expected, Run, RunError } from "../run/run.ts"
import { chatResult, readChatMessage } from "../transcript/apis/openai-chat.ts"
import { contentText } from "../transcript/content.ts"
import { expectedOf } from "../transcript/expected.ts"
import { attempt, badRecord, type ReadEvent } from "../transcript/read-event.ts"
import { readMessages } from "../transcript/read-messages.ts"
import { Transcript } from "../transcript/transcript.ts"
import { noteUnreadRecord } from "../transcript/unread.ts"
import { parseOutcome, parseTrial } from "../transcript/values/outcome.ts"
import {
  excerpt,
  type Fields,
  fieldsOf,
  fill,
  label,
  listOf,
  presentFields,
  recordsOf,
} from "../transcript/values/pick.ts"
import { parseTime } from "../transcript/values/time.ts"
import type { FileFormat } from "./format.ts"
import { markErrorTexts } from "./tau-bench.ts"

const ENDINGS = new Map<unknown, RunError>([
  ["max_steps", { kind: "step_limit", ...worded(message("tau2_max_steps")) }],
  ["timeout", { kind: "timeout", ...worded(message("tau2_timeout")) }],
  ["too_many_errors", { kind: "crash", ...worded(message("tau2_too_many_errors")) }],
  ["agent_error", { kind: "crash", ...worded(message("tau2_agent_error")) }],
  ["context_window_exceeded", { kind: "crash", ...worded(message("tau2_context_window_exceeded")) }],
  ["user_error", { kind: "outage", ...worded(message("tau2_user_error")) }],
  ["infrastructure_error", { kind: "outage", ...worded(message("tau2_infrastructure_error")) }],
  ["unexpected_error", { kind: "outage", ...worded(message("tau2_unexpected_error")) }],
])

const FIELDS = new Set(["messages", "policy", "reward_info"])

export const tau2: FileFormat = {
  name: "tau2",
  recognises: (record) =>
    Array.isArray(record.simulations) || (record.termination_reason !== undefined && record.task_id !== undefined),
  *read(record, { where, stem }, mapper) {
    const info = fieldsOf(record.info)
    const tasks = new Map(listOf(record.tasks).map((task) => [label(fieldsOf(task).id), fieldsOf(task)]))
    const one = (simulation: Fields, at: string): ReadEvent =>
      attempt(at, () => mapper.apply(readSimulation(simulation, info, tasks, stem), simulation))
    if (!Array.isArray(record.simulations)) return yield one(record, where)
    for (const [at, simulation] of record.simulations.entries()) yield one(simulation, `${where}, record ${at + 1}`)
  },
}

function readSimulation(simulation: unknown, info: Fields, tasks: ReadonlyMap<unknown, Fields>, stem: string): Run {
  if (!isRecord(simulation)) throw badRecord("tau2_simulation_not_object", { found: excerpt(simulation) })
  const environment = fieldsOf(info.environment_info)
  const ending = ENDINGS.get(simulation.termination_reason)
  const transcript = new Transcript()
  // The domain's policy is the agent's system prompt, and is not among the messages.
  transcript.system(label(simulation.policy ?? environment.policy))
  readMessages(simulation.messages ?? (ending ? [] : undefined), "messages", transcript, (message) =>
    readTurn(message, transcript),
  )
  const task = label(simulation.task_id)
  const trial = parseTrial(simulation.trial)
  const run = transcript.toRun(label(simulation.id) ?? `${stem}:${task}:${trial ?? 0}`, true)
  markErrorTexts(run)
  noteUnreadRecord(run, simulation, FIELDS)
  return fill(run, {
    case: task,
    trial,
    score: parseOutcome(fieldsOf(simulation.reward_info).reward),
    expected: expectedIn(fieldsOf(simulation.reward_info), fieldsOf(tasks.get(task)?.evaluation_criteria)),
    error: ending && { ...ending },
    metadata: presentFields({
      domain: environment.domain_name,
      model: fieldsOf(info.agent_info).llm,
      termination: simulation.termination_reason,
    }),
  })
}

/** The checks of a simulation that was scored come before its task, which may have been edited since. */
function expectedIn(reward: Fields, task: Fields): Expected | undefined {
  const checked = (checks: unknown, key: string): unknown[] | undefined =>
    Array.isArray(checks) && checks.length > 0 ? checks.map((check) => fieldsOf(check)[key]) : undefined
  const isScored = isRecord(reward.reward_breakdown) || isRecord(reward.db_check)
  const basis = listOf(
    (isScored ? reward.reward_basis : undefined) ?? task.reward_basis ?? reward.reward_basis ?? ["DB", "COMMUNICATE"],
  )
  const hadNone = fieldsOf(fieldsOf(reward.info).action).note === "No actions to evaluate" && isScored
  const actions = checked(reward.action_checks, "action") ?? (hadNone ? [] : task.actions)
  const calls = Array.isArray(actions) ? actions.filter((one) => fieldsOf(one).requestor !== "user") : undefined
  // Only the comparison of databases fails a run for a change that nobody asked for.
  const callsCount =
    basis.includes("DB") || (Boolean(calls?.length) && (basis.includes("ACTION") || basis.includes("ENV_ASSERTION")))
  const wasChecked = isScored && reward.communicate_checks !== undefined
  const output = checked(reward.communicate_checks, "info") ?? (wasChecked ? undefined : task.communicate_info)
  return expectedOf(callsCount ? calls : undefined, basis.includes("COMMUNICATE") ? output : undefined)
}

function readTurn(message: Fields, transcript: Transcript): void {
  transcript.time = parseTime(message.timestamp)
  if (message.tool_messages) {
    for (const inner of recordsOf(message.tool_messages, "tool_messages")) readTurn(inner, transcript)
  } else if (message.role === "tool") {
    if (message.requestor === "user") transcript.other("result of the user's call", contentText(message.content))
    else transcript.result({ ...chatResult(message), id: label(message.id) })
  } else if (message.role === "user" && Array.isArray(message.tool_calls) && message.tool_calls.length > 0) {
    // In some domains the simulated user has tools of its own, such as the settings of a phone.
    if (message.content) transcript.user(contentText(message.content))
    for (const call of recordsOf(message.tool_calls, "tool_calls")) {
      transcript.other(`the user's call of ${label(call.name)}`, asText(call.arguments))
    }
  } else readChatMessage(message, transcript)
}
