import { rateOf, riseScore } from "../../stats/rise.ts"
import { type Past, WEEK_HOURS } from "../measures/history.ts"
import { isHalfRight } from "../measures/tally.ts"
import { type Detector, type Sign, shareText } from "./detector.ts"

/** Lower than for the other rises: there are few questions, and a week's share moves slowly. */
const SURE = 3.3

/** The share of scores between 0 and 1, this week against the one before. */
export function halfRight(past: Past, { minRuns = 100, points = 5 }: { minRuns?: number; points?: number }): Detector {
  const signs = [...past(WEEK_HOURS).of("halfRight")].flatMap(([subject, recent]): Sign[] => {
    const before = past(2 * WEEK_HOURS, WEEK_HOURS).at("halfRight", subject)
    const rise = 100 * (rateOf(recent) - rateOf(before))
    if (Math.min(recent.runs, before.runs) < minRuns || rise < points - 1e-9 || riseScore(recent, before) < SURE)
      return []
    return [
      {
        subject,
        kind: "regression",
        title: `Half-right scores of ${subject} are up`,
        message: `They are ${shareText(recent)} this week, against ${shareText(before)} the week before. Users may be asking for something near to what the agent knows.`,
        recent,
        before,
        examples: { hours: WEEK_HOURS, shows: ({ scores }) => isHalfRight(scores[subject]) },
      },
    ]
  })
  return {
    signal: "half_right",
    signs,
    recovery({ subject, before }) {
      const recent = past(WEEK_HOURS).at("halfRight", subject)
      const isOver = before && recent.runs >= minRuns && 100 * (rateOf(recent) - rateOf(before)) <= points / 2
      return isOver ? `They are ${shareText(recent)} this week.` : undefined
    },
  }
}
