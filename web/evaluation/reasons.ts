import type { Message } from "../../src/base/message.ts"
import type { Code } from "../../src/messages/message.ts"
import { messagesIn } from "../../src/messages/values.ts"
import type { RunRow } from "../../src/server/contract.ts"
import type { remedies } from "./words.ts"

/** The runs that lack the same thing. */
export interface Reason {
  key: string
  /** As the first of its runs has it. */
  reason: Message
  rules: Set<string>
  goals: Set<string>
  rows: Set<RunRow>
}

interface Given {
  reason: Message
  half?: "outcome" | "process"
  ids?: string[]
}

/** What is wrong here is in one rule or goal, or has no code to tell it by. */
const OF_ITS_OWN = new Set<string>(["not_evaluated", "goal_not_evaluated", "placeholder_unfilled"] satisfies Code[])

/** Leaves out the steps, places and ids in which runs that lack the same thing differ. */
function keyOf({ reason, ids }: Given): string {
  if (reason.code === "text") return String(reason.values?.text).replace(/\d+/g, "")
  const parts = messagesIn(reason)
  const codes = new Set(parts.map(({ code, values }) => `${code} ${values?.tool ?? ""}`))
  return JSON.stringify([...codes, parts.some(({ code }) => OF_ITS_OWN.has(code)) && ids])
}

/** The largest group first. A run may be in several. */
export function reasonsIn(rows: readonly RunRow[], reasonsOf: (row: RunRow) => Given[]): Reason[] {
  const groups = new Map<string, Reason>()
  for (const row of rows) {
    for (const given of reasonsOf(row)) {
      const { reason, half, ids = [] } = given
      const key = keyOf(given)
      const group = groups.get(key) ?? { key, reason, rules: new Set(), goals: new Set(), rows: new Set() }
      groups.set(key, group)
      group.rows.add(row)
      for (const id of ids) group[half === "process" ? "rules" : "goals"].add(id)
    }
  }
  return [...groups.values()].sort((one, other) => other.rows.size - one.rows.size)
}

type Remedy = keyof typeof remedies

/** For the reasons whose own text does not say what to do. */
const REMEDIES: Partial<Record<string, Remedy>> = {
  no_recorded_outcome: "giveOutcome",
  no_goal_applied: "addGoal",
  rule_awaits_judge: "nameJudge",
  model_failed: "reachJudge",
  judge_gave_no_answer: "reachJudge",
  judge_no_longer_asked: "reachJudge",
  judge_found_unclear: "sharpenQuestion",
  not_evaluated: "mendExpression",
  goal_not_evaluated: "mendExpression",
  placeholder_unfilled: "mendExpression",
  cut_short_by_outage: "runAgain",
  world_unreached: "runAgain",
  world_unrecorded: "useSuite",
  run_without_steps: "recordMessages",
  run_without_agent: "recordMessages",
  reply_unrecorded: "recordMessages",
  user_message_unrecorded: "recordMessages",
  judge_lacks_text: "recordMessages",
  no_step_to_judge: "recordMessages",
  arguments_unrecorded: "recordCalls",
  arguments_not_json: "recordCalls",
  some_arguments_in_part: "recordCalls",
  result_unrecorded: "recordCalls",
  success_unknown: "recordCalls",
  ending_unrecorded: "recordCalls",
  ending_without_result: "recordCalls",
} satisfies Partial<Record<Code, Remedy>>

/** Goes by the innermost message, which is the root of the trouble. */
export function remedyFor(reason: Message): Remedy | undefined {
  return messagesIn(reason)
    .flatMap(({ code }) => REMEDIES[code] ?? [])
    .at(-1)
}
