import { causeOf } from "../../grade/causes/cause.ts"
import type { Graded } from "../../grade/grade-run.ts"
import type { Cause } from "../../run/grade.ts"
import { isThumbsDown } from "../../run/steps.ts"

/** Why a served run went wrong: it has a low score, a broken rule or a thumbs-down. Nothing for any other run. */
export function servedCause({ played, grade }: Graded): Cause | undefined {
  const { outcome, process, cause } = grade
  // A judge's low score counts even where another question, left unanswered, keeps the outcome unknown.
  const isLow = outcome.status !== "pass" && outcome.goals?.some(({ status }) => status === "missed")
  const wentWrong = outcome.status === "fail" || isLow || process.findings.length > 0 || isThumbsDown(played.run)
  return wentWrong ? (cause?.mode === undefined ? causeOf(played, grade) : cause) : undefined
}
