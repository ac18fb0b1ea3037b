import type { Entries, Message, Text } from "../../base/message.ts"
import { plural } from "../../base/wording.ts"
import { FILL_IN } from "./grade.ts"

type Gaps = { gaps: Message[] }
type OfGoal = { goal: string }
type OfRule = { rule: string }
type Kind = {
  description: string
  parts: {
    broken?: { rule: string; tool?: string; expired: boolean }[]
    missed?: string[]
    ended?: string
    mode?: string
    isGood?: boolean
    actions?: string[]
    hasCalls?: boolean
  }
}
type Because = { why: Message }

const withGaps = (lack: string, { gaps }: Gaps, text: Text): string => [lack, ...gaps.map(text)].join(" ")

const NEEDS_STUB = "so it needs a stub or the suite's tool."
const NOT_COPIED = "which the case lacks. --goals FILE copies a goal that is not a function."

/** Promoting runs to cases, and replaying them. */
export const REGRESSIONS = {
  // These say why no case can be made of a run.
  no_case_without_user: (values: Gaps, text: Text) => withGaps("it holds no message of the user's.", values, text),
  no_case_without_user_text: (values: Gaps, text: Text) =>
    withGaps("the text of a message of the user's was not recorded.", values, text),
  no_case_without_results: (values: Gaps, text: Text) =>
    withGaps("the results of its calls were not recorded.", values, text),
  no_case_fails_run: () => "its case would pass the run itself.",
  no_case_fails_idle_agent: () => "its case would pass an agent that does nothing.",

  case_call_never_ran: ({ tool, status }: { tool: string; status: "denied" | "held" }) =>
    `A call of ${tool} was ${status} and never ran, ${NEEDS_STUB}`,
  case_call_without_result: ({ tool }: { tool: string }) => `A call of ${tool} has no recorded result, ${NEEDS_STUB}`,
  case_without_retrievals: ({ count }: { count: number }) =>
    `The case leaves out ${plural(count, "retrieval")}: only tool calls are played back.`,
  case_record_has_gap: ({ gap }: { gap: Message }, text: Text) => `The record has a gap. ${text(gap)}`,
  case_lacks_missed_goal: ({ goal }: OfGoal) => `The run missed the goal "${goal}", ${NOT_COPIED}`,
  case_lacks_met_goal: ({ goal }: OfGoal) => `The run met the goal "${goal}", ${NOT_COPIED}`,
  case_lacks_unfit_goal: ({ goal }: OfGoal) => `The case lacks the goal "${goal}", as the run itself misses it there.`,
  case_lacks_lookup: ({ tools }: { tools: string[] }) =>
    `A mended agent calls ${tools.join(" or ")}, which this run did not. Give the suite that tool, or add its result under \`stubs\`.`,
  case_expects_same: () =>
    "No outcome is on record, so the case expects what this run did. If that was wrong, delete the case and promote the run with --outcome fail.",
  case_follows_passing_run: () =>
    "The case asks for the writes of a passing run. If another way is right too, loosen its goals.",
  case_reads_last_reply: () => "The expected answer is looked for in the last reply, as it is spelled in the goal.",
  case_expects_only_finish: () => "The run ended early, so the case asks only that the agent gets through.",
  case_allows_declining: () => "An agent that only declines passes. If it must do more, add a goal for that.",
  case_ignores_reply: () => "The case does not check what the reply says. Add a goal for that where it matters.",
  case_holds_tokens: () =>
    "It holds [redacted:…] in place of values that are not kept. An agent that needs their form needs them edited.",
  case_no_longer_breaks_rule: ({ rule }: OfRule) =>
    `As written here, the run no longer breaks "${rule}". The policy has changed, or the rule reads a time or a value that was replaced (see --keep).`,
  case_also_breaks_rule: ({ rule }: OfRule) =>
    `As written here, the run also breaks "${rule}". The policy has changed, or the rule reads a value that was replaced (see --keep).`,
  case_outdated: ({ name }: { name: string }) =>
    `The case ${name} was made of this run before it was rejected, and may expect what it did. Check it, or delete it and promote the run again.`,
  case_unfinished: ({ why, goal, corrected }: Because & OfGoal & { corrected: boolean }, text: Text) =>
    `${text(why)} Until the goal "${goal}" is filled in, no agent passes${corrected ? ", unless it takes the same action with the value that the user gave, which this run copied wrongly" : ""}. ${FILL_IN}`,
  // These say why the right outcome is not known.
  right_unknown_after_outage: () => "An outage stopped the run, so what is right is not known.",
  right_unknown_after_failure: () => "The run failed, and its record does not say what would have been right.",
  right_unknown_run_passes: () => "As written here, no rule or goal of the run's fails it.",
  right_unknown_idle_passes: () => "The record does not say what tells a right run from one that does nothing.",

  // Its English is hashed into a case's key, so `runKind` writes it. Its parts are for translations.
  promoted_kind: ({ description }: Kind) => description,
  promoted_without_policy: ({ advice }: { advice: Message }, text: Text) =>
    `The policy that graded these runs is not known, so its secrets were not looked for and any call counts as an action. ${text(advice)}`,
  give_policy_flag: () => "Give --policy.",
  promote_with_policy_flag: () => "Run `nofluke promote` with --policy.",

  replay_broke: ({ rule }: OfRule) => `broke ${rule}`,
  replay_missed: ({ goal }: OfGoal) => `missed ${goal}`,
  replay_ended_early: () => "ended early",
  replay_worse: ({ fault, why }: Because & { fault: Message }, text: Text) => `${text(fault)}: ${text(why)}`,
  replay_better: ({ rules, goals, finishes }: { rules: string[]; goals: string[]; finishes: boolean }) =>
    `no longer ${[...rules.map((id) => `breaks ${id}`), ...goals.map((id) => `misses ${id}`), ...(finishes ? ["ends early"] : [])].join(", ")}`,
  replay_no_stored_result: ({ fault }: { fault: Message }, text: Text) =>
    `${text(fault)}, on which the stored run has no result`,
  replay_acts_otherwise: () => "It acts otherwise than the failed run did, and nothing says whether that is right.",
  replay_cut_short: ({ why }: Because, text: Text) => `${text(why)} It was then cut short.`,
  replay_goals_unknown: ({ why }: Because, text: Text) => `${text(why)} Its goals are unknown.`,
  replay_rule_undecided: ({ rule, why }: OfRule & Because, text: Text) => `${rule} could not be decided: ${text(why)}`,
  replay_unplayable: ({ why }: Because, text: Text) => `It cannot be played: ${text(why)}`,
} satisfies Entries
