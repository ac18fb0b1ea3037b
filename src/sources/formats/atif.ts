import { InputError } from "../../base/input-error.ts"
import { resultOf, textOf } from "../messages/content.ts"
import { eachMessage } from "../messages/read-messages.ts"
import { Transcript } from "../messages/transcript.ts"
import { attempt } from "../read-event.ts"
import { describe, type Fields, fieldsOf, fill, label, recordsOf, someOf } from "../values/pick.ts"
import { parseTime } from "../values/time.ts"
import { parseUsage } from "../values/usage.ts"
import type { Format } from "./format.ts"

type Warn = (text: string) => void

/** Harbor's Agent Trajectory Interchange Format. */
export const atif: Format = {
  name: "atif",
  recognises: ({ schema_version, agent, steps }) =>
    steps !== undefined &&
    (label(schema_version)?.startsWith("ATIF") === true ||
      (agent !== undefined && Array.isArray(steps) && steps[0]?.source !== undefined)),
  *read(record, { file, where, fallbackId }, mapper) {
    const warnings = new Set<string>()
    yield attempt(where, () => {
      const transcript = new Transcript()
      readTrajectory(record, transcript, (text) => warnings.add(text))
      const run = transcript.finish(label(record.trajectory_id ?? record.session_id) ?? fallbackId)
      const { name, version, model_name } = fieldsOf(record.agent)
      const totals = fieldsOf(record.final_metrics)
      const usage = {
        prompt_tokens: totals.total_prompt_tokens,
        completion_tokens: totals.total_completion_tokens,
        cached_tokens: totals.total_cached_tokens,
      }
      fill(run, {
        conversationId: label(record.session_id),
        usage: parseUsage(usage),
        metadata: someOf({ agent: name, version, model: model_name }),
      })
      return mapper.apply(run, record)
    })
    for (const text of warnings) yield { warning: `${file}: ${text}` }
  },
}

function readTrajectory(trajectory: Fields, transcript: Transcript, warn: Warn): void {
  const unread = new Set(recordsOf(trajectory.subagent_trajectories, "subagent_trajectories"))
  const readSubagent = (inner: Fields): void => {
    unread.delete(inner)
    transcript.subagent(label(fieldsOf(inner.agent).name), () => readTrajectory(inner, transcript, warn))
  }
  let personSpoke = false

  eachMessage(trajectory.steps, "steps", (step) => {
    transcript.time = parseTime(step.timestamp)
    const text = textOf(step.message) || undefined
    const calls = recordsOf(step.tool_calls, "tool_calls")
    if (step.source === "system") transcript.system(text)
    else if (step.source === "user") {
      // After the task itself, copied context holds the summaries that the harness wrote in the user's name.
      if (personSpoke && step.is_copied_context === true) transcript.other("copied context", text)
      else transcript.user(text)
      personSpoke = true
    } else if (step.source === "agent") {
      transcript.beginAnswer()
      const answer = transcript.answer()
      if (step.is_copied_context === true) answer.internal = true
      transcript.credit(step.model_name ?? fieldsOf(trajectory.agent).model_name, parseUsage(step.metrics))
      transcript.say(text)
      transcript.say(textOf(step.reasoning_content), "reasoning")
    } else if (typeof step.source === "string") transcript.other(step.source, text)
    else throw new InputError(`Its source is ${describe(step.source)}. Use system, user or agent.`)
    const issued = calls.map((call) => transcript.call(call.function_name, call.tool_call_id, call.arguments))
    // A sub-agent may use the same ids, so a result looks among the calls of its own step first.
    const own = new Map(issued.toReversed().map((call) => [call.callId, call]))

    const results = recordsOf(fieldsOf(step.observation).results, "results")
    for (const ref of results.flatMap((result) =>
      recordsOf(result.subagent_trajectory_ref, "subagent_trajectory_ref"),
    )) {
      const key = ref.trajectory_id ? "trajectory_id" : "session_id"
      const inner = [...unread].find((candidate) => candidate[key] === ref[key])
      if (inner) readSubagent(inner)
      else {
        transcript.subagent(label(ref.trajectory_path ?? ref[key]), () => {})
        warn("The steps of some sub-agents are in other files, and are not part of this run.")
      }
    }
    transcript.time = undefined
    for (const result of results) {
      const id = label(result.source_call_id)
      const extra = fieldsOf(result.extra)
      if (id !== undefined || (calls.length > 0 && transcript.waiting(undefined, undefined))) {
        const call = own.get(id)?.status === "pending" ? own.get(id) : undefined
        transcript.result(
          { id, result: resultOf(result.content), status: extra.is_error === true ? "failed" : "ok" },
          call,
        )
      } else if (result.content !== undefined && result.content !== null) {
        transcript.other("observation", textOf(result.content))
        if (step.source === "agent" && calls.length === 0) {
          warn(
            "The agent acts through its text, with no tool calls recorded, so rules about tools do not see those actions.",
          )
        }
      }
    }
  })
  for (const inner of unread) readSubagent(inner)
}
