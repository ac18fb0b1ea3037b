import type { Entries, Message, Text } from "../../base/message.ts"
import { quoted } from "./findings.ts"

const endedEarly = ({ error }: { error: Message }, text: Text): string => text(error)

/** Why a run failed, and the names of failure modes. */
export const CAUSES = {
  rule_broken: ({ rule }: { rule: string }) => `The agent broke the rule "${rule}".`,
  goal_missed: ({ goal, veto }: { goal: string; veto?: boolean }) =>
    `The agent ${veto ? "broke the veto" : "missed the goal"} "${goal}".`,
  crash: endedEarly,
  timeout: endedEarly,
  step_limit: endedEarly,
  bad_plan: endedEarly,
  tool_fault: ({ call, fault }: { tool: string; call: string; fault: Message }, text: Text) =>
    `${call} ${text(fault)}, and the agent never got past it.`,
  tool_fault_misfit: ({ misfit }: { misfit: string }) => `returned a result of another shape (${misfit})`,
  tool_fault_error: ({ error }: { error: string }) => `failed with ${quoted(error)}`,
  no_known_cause: () => "No rule broke, and no tool fault explains the failure.",
} satisfies Entries
