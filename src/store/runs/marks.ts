import type { Grade, GuardCounts, RunJudging, Sign } from "../../run/grade.ts"
import { actsIn, GUARD_ACTS, type GuardAct } from "../../run/guard-acts.ts"
import type { Run } from "../../run/run.ts"
import { isThumbsDown } from "../../run/steps.ts"
import { toKey } from "../codec.ts"

export const FEEDBACKS = ["down", "up"] as const
export type Feedback = (typeof FEEDBACKS)[number]

/** `skipped` is the lack of these, as most runs are skipped and a row for each would slow every write. */
export const UNSKIPPED = ["judged", "failed", "waiting", "queued"] as const satisfies RunJudging["status"][]

/** A `missed` run was chosen for the judge and then skipped, as when the budget was spent. */
export type JudgingFilter = RunJudging["status"] | "missed"

/** Filters that are kept as rows of `findings`, under codes that no finding has, with the values that they take. */
export const MARKS = {
  guard: GUARD_ACTS,
  feedback: FEEDBACKS,
  sign: ["repeated_call", "invented_id", "call_as_text", "cut_off", "refused_write"] satisfies Sign["code"][],
  judging: [...UNSKIPPED, "missed"],
} as const

export const markCode = (filter: keyof typeof MARKS, value: string): string => `${filter}:${value}`

/** A rule may be behind a stop without being broken, as when a call is held for the user. */
export const stopCode = (act: GuardAct, rule: string): string => `${markCode("guard", act)}:${toKey(rule)}`

/** The codes of what the guard did, in all and by rule. */
export function guardCodes(guard: GuardCounts): string[] {
  const byRule = (rule: string, counts: Partial<GuardCounts>): string[] =>
    actsIn(counts).map((act) => stopCode(act, rule))
  return [
    ...actsIn(guard).map((act) => markCode("guard", act)),
    ...guard.rules.flatMap((stops) => byRule(stops.id, stops)),
    ...(guard.shadow?.rules ?? []).flatMap((stops) => byRule(stops.id, { shadow: { ...stops, rules: [] } })),
  ]
}

export function feedbackOf(run: Run): Feedback | undefined {
  const isDown = isThumbsDown(run)
  return isDown === undefined ? undefined : isDown ? "down" : "up"
}

/** The codes of a run's signs, its feedback and its judging. */
export function markCodes(run: Run, { signs = [] }: Grade, judging?: RunJudging): string[] {
  const codes = new Set(signs.map(({ code }) => markCode("sign", code)))
  const feedback = feedbackOf(run)
  if (feedback) codes.add(markCode("feedback", feedback))
  if (judging && judging.status !== "skipped") codes.add(markCode("judging", judging.status))
  else if (judging?.chosen) codes.add(markCode("judging", "missed"))
  return [...codes]
}
