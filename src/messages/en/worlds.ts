import { formatDuration } from "../../base/duration.ts"
import type { Entries, Message, Text } from "../../base/message.ts"

type Part = { part: "setUp" | "snapshot" | "change" | "tearDown" }

const PARTS = { setUp: "set-up", snapshot: "snapshot", change: "change", tearDown: "teardown" }
const SHAPE = "A check gives true, false or { pass, score, reason }"

/** What the user's own code for a real world or for a goal did. */
export const WORLDS = {
  world_code_failed: ({ part, error }: Part & { error: Message }, text: Text) =>
    `The world's ${PARTS[part]} failed: ${text(error)}`,
  world_code_timed_out: ({ part, timeoutMs }: Part & { timeoutMs: number }) =>
    `The world's ${PARTS[part]} did not finish within ${formatDuration(timeoutMs)}.`,
  snapshot_not_data: () => "it must return a map or a list.",
  trial_interrupted: () => "The process was told to stop.",
  rename_met_own_tool: ({ tool }: { tool: string }) =>
    `The agent gave a renamed id to its own tool "${tool}", but the world knows the old one. Make it a tool of the suite.`,

  // These follow the name of a perturbation.
  perturbation_needs_change: () => "sets a value of a real world during the trial. Give the world a `change` function.",
  perturbation_rename_needs_tools: () =>
    "renames ids, which reach a real world only through the suite's `tools`, and there are none.",

  goal_reason: ({ reason }: { reason: string }) => reason,
  // These follow "Its `check` could not be evaluated:".
  goal_gave_nothing: () =>
    "it returned nothing, which passes only if it calls `assert` or `expect` itself and returns no value elsewhere. Return true, false or { pass, score, reason }",
  goal_gave_other: ({ type }: { type: string }) => `it gave a ${type}. ${SHAPE}`,
  goal_gave_unknown_key: ({ key }: { key: string }) => `its result has the unknown key "${key}". ${SHAPE}`,
  goal_gave_bad_pass: () => `its result needs \`pass\` to be true or false. ${SHAPE}`,
  goal_gave_bad_score: () => "its `score` must be a number from 0 to 1",
  goal_gave_bad_reason: () => "its `reason` must be text",
  goal_gave_full_miss: () => "it gave `pass: false` with a `score` of 1, which is full credit for a miss",
} satisfies Entries
