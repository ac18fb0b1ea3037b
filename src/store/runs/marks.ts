import { GUARD_ACTS } from "../../grade/guard-counts.ts"
import type { Grade, RunJudging, Sign } from "../../run/grade.ts"
import type { Run } from "../../run/run.ts"
import { isThumbsDown } from "../../run/steps.ts"

export const FEEDBACKS = ["down", "up"] as const
export type Feedback = (typeof FEEDBACKS)[number]

/** Filters that are kept as rows of `findings`, under codes that no finding has, with the values that they take. */
export const MARKS = {
  guard: GUARD_ACTS,
  feedback: FEEDBACKS,
  sign: ["repeated_call", "invented_id", "call_as_text", "cut_off", "refused_write"] satisfies Sign["code"][],
  /** `skipped` is the lack of these, as most runs are skipped and a row for each would slow every write. */
  judging: ["judged", "failed", "waiting", "queued"] satisfies RunJudging["status"][],
} as const

export const markCode = (filter: keyof typeof MARKS, value: string): string => `${filter}:${value}`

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
  return [...codes]
}
