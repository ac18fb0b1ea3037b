import type { Message } from "../../base/message.ts"
import { hasCode, message, messageIn } from "../../messages/message.ts"
import { messageKey } from "../../messages/values.ts"
import type { RunResult } from "../../run/grade.ts"

/** One thing that keeps a run from being scored, with the ids of the rules or goals that it leaves open. */
export interface Missing {
  half: "outcome" | "process"
  ids: string[]
  reason: Message
}

/** Each reason once. Nothing for a run that was scored. */
export function missingIn({ verdict, outcome, process }: RunResult): Missing[] | undefined {
  if (verdict !== "unscored") return undefined
  const found = new Map<string, Missing>()
  const add = (half: Missing["half"], reason: Message, id?: string): void => {
    const key = half + messageKey(reason)
    const one = found.get(key) ?? { half, ids: [], reason }
    found.set(key, one)
    if (id !== undefined && !one.ids.includes(id)) one.ids.push(id)
  }
  if (outcome.status === "unknown") {
    // A goal that only waits for another is mended with that one.
    const goals = (outcome.goals ?? []).filter(({ status, code }) => status === "unknown" && code !== "goal_needs")
    for (const goal of goals) if (goal.message) add("outcome", messageIn(goal, goal.message), goal.id)
    if (found.size === 0)
      add("outcome", outcome.reason ? messageIn(outcome, outcome.reason) : message("no_recorded_outcome"))
  }
  if (process.status === "unknown") {
    for (const finding of process.undecided ?? []) {
      const whole = messageIn(finding, finding.message)
      // The rule's own message is for a run that broke it.
      add(
        "process",
        hasCode(whole, "finding") ? message("finding", { evidence: whole.values.evidence }) : whole,
        finding.rule,
      )
    }
  }
  return [...found.values()]
}

/** Why the judge gave no verdict on a question of this run, whether or not that left the run unscored. */
export function unansweredIn({ judgements }: RunResult): Message | undefined {
  const open = judgements?.find(({ status, reason }) => status === "unknown" && reason)
  return open && messageIn(open, open.reason ?? "")
}
