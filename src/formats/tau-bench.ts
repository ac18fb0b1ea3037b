import { message, worded } from "../messages/message.ts"
import type { Expected, Run } from "../run/run.ts"
import { expectedOf } from "../transcript/expected.ts"
import { attempt } from "../transcript/read-event.ts"
import { readMessage, readMessages } from "../transcript/read-messages.ts"
import { Transcript } from "../transcript/transcript.ts"
import { noteUnreadRecord } from "../transcript/unread.ts"
import { parseOutcome, parseTrial } from "../transcript/values/outcome.ts"
import { type Fields, fieldsOf, fill, label } from "../transcript/values/pick.ts"
import type { FileFormat, RecordPlace } from "./format.ts"

const FIELDS = new Set(["traj", "info", "task_id", "trial", "reward"])

export const tauBench: FileFormat = {
  name: "tau-bench",
  recognises: (record) => record.traj !== undefined && record.task_id !== undefined,
  read: (record, place, mapper) => [attempt(place.where, () => mapper.apply(readResult(record, place), record))],
}

function readResult(record: Fields, { stem, fallbackId }: RecordPlace): Run {
  const transcript = new Transcript()
  readMessages(record.traj, "traj", transcript, (message) => readMessage(message, transcript))
  const task = label(record.task_id)
  const trial = parseTrial(record.trial)
  const run = transcript.toRun(task === undefined ? fallbackId : `${stem}:${task}:${trial ?? 0}`, true)
  markErrorTexts(run)
  noteUnreadRecord(run, record, FIELDS)
  // The runner catches any exception, the model API's too, and records it with a reward of 0 and no messages.
  const error = label(fieldsOf(record.info).error)
  if (error !== undefined) run.error = { kind: "outage", ...worded(message("text", { text: error })) }
  return fill(run, { case: task, trial, score: parseOutcome(record.reward), expected: expectedIn(record) })
}

function expectedIn({ info }: Fields): Expected | undefined {
  const { actions, outputs } = fieldsOf(fieldsOf(info).task)
  // The benchmark writes a reply as an action of this name.
  const calls = Array.isArray(actions) ? actions.filter((action) => fieldsOf(action).name !== "respond") : undefined
  return expectedOf(calls, outputs)
}

/** Both tau benchmarks answer a failed call with `Error: …`. */
export function markErrorTexts(run: Run): void {
  for (const step of run.steps) {
    if (step.kind === "tool" && typeof step.result === "string" && step.result.startsWith("Error:"))
      step.status = "failed"
  }
}
