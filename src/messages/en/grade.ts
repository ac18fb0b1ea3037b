import type { Entries, Message, Text } from "../../base/message.ts"
import { unstopped } from "./phrases.ts"

const because = (reason: Message | undefined, text: Text): string => {
  const said = reason && text(reason)
  return said ? `: ${said.replace(/\s*\n\s*/g, " ")}` : ""
}

export const FILL_IN =
  "Replace this goal with what a right run does, such as { id: right, check: { called: { tool: TOOL, args: { … } } } }, or a check with `notCalled` or `reply: { contains: TEXT }`."

/** Outcomes and goals. */
export const OUTCOMES = {
  no_recorded_outcome: () => "The run has no recorded outcome.",
  outcome_awaits_trials: () => "It is graded once all the trials of its suite have run.",
  vetoed_by_rule: ({ rule }: { rule: string }) => `Vetoed by the rule "${rule}".`,
  vetoed_by_goal: ({ goal }: { goal: string }) => `Vetoed by the goal "${goal}".`,
  no_goal_applied: () => "No goal applied.",
  goal_unknown: ({ goal, reason }: { goal: string; reason: Message }, text: Text) =>
    `The goal "${goal}" is unknown. ${text(reason)}`,
  too_many_unordered_calls: ({ most, from }: { most: number; from: number }) =>
    `The clocks cannot tell the order of more than ${most} calls from step ${from} on. Record the model's prompts and answers.`,

  goal_needs: ({ goal, status }: { goal: string; status: "missed" | "left_out" | "unknown" }) =>
    `It needs "${goal}", which ${{ missed: "was missed", left_out: "was left out", unknown: "is unknown" }[status]}.`,
  goal_when_false: () => "Its `when` is false.",
  goal_check_false: () => "Its check gave false.",
  goal_with_advice: ({ reason, advice }: { reason?: Message; advice: string }, text: Text) =>
    reason ? `${text(reason)} ${advice}` : advice,
  goal_not_evaluated: ({ key, error }: { key: "when" | "check"; error: Message }, text: Text) =>
    `Its \`${key}\` could not be evaluated: ${unstopped(text(error))}.`,
  goal_timed_out: ({ seconds }: { seconds: number }) => `it gave no answer in ${seconds} seconds`,
  goal_is_blank: () => `is not filled in. ${FILL_IN}`,
  goal_not_filled_in: () => `it is not filled in. ${FILL_IN}`,

  // The gravest thing that went wrong in a run, on one line.
  fault_in_rule: ({ rule, veto, reason }: { rule: string; veto?: boolean; reason?: Message }, text: Text) =>
    `${veto ? "vetoed by" : "broke"} ${rule}${because(reason, text)}`,
  fault_in_goal: ({ goal, veto, reason }: { goal: string; veto?: boolean; reason?: Message }, text: Text) =>
    `${veto ? "vetoed by" : "missed"} ${goal}${because(reason, text)}`,
  fault_in_outcome: ({ reason }: { reason?: Message }, text: Text) => `wrong outcome${because(reason, text)}`,
} satisfies Entries
