import { type Counted, rateOf, riseScore } from "../../stats/rise.ts"
import { DAY_HOURS, type Past, WEEK_HOURS } from "../measures/history.ts"
import { isHalfRight } from "../measures/tally.ts"
import { type Detector, type Sign, shareText } from "./detector.ts"

/** Lower than for the other rises: there are few questions, and their shares move slowly. */
const SURE = 3.3
/** A rise that took some days shows in full only at the week's end, and a slight one only in all of its runs. */
const DAYS = [7, 3]

const pointsOver = (recent: Counted, before: Counted): number => 100 * (rateOf(recent) - rateOf(before))

/** The share of scores between 0 and 1, against the week before this one. */
export function halfRight(past: Past, { minRuns = 100, points = 5 }: { minRuns?: number; points?: number }): Detector {
  const lately = (subject: string): { days: number; recent: Counted }[] =>
    DAYS.map((days) => ({ days, recent: past(days * DAY_HOURS).at("halfRight", subject) })).filter(
      ({ recent }) => recent.runs >= minRuns,
    )
  const signs = [...past(2 * WEEK_HOURS, WEEK_HOURS).of("halfRight")].flatMap(([subject, before]): Sign[] => {
    const risen = lately(subject).find(
      ({ recent }) => pointsOver(recent, before) >= points - 1e-9 && riseScore(recent, before) >= SURE,
    )
    if (!risen || before.runs < minRuns) return []
    const { days, recent } = risen
    return [
      {
        subject,
        kind: "regression",
        title: `Half-right scores of ${subject} are up`,
        message: `They are ${shareText(recent)} over ${days} days, against ${shareText(before)} in the week before this one. Users may be asking for something near to what the agent knows.`,
        recent,
        before,
        examples: { hours: days * DAY_HOURS, shows: ({ scores }) => isHalfRight(scores[subject]) },
      },
    ]
  })
  return {
    signal: "half_right",
    signs,
    recovery({ subject, before }) {
      const spans = lately(subject)
      const isOver = before && spans.every(({ recent }) => pointsOver(recent, before) <= points / 2)
      return isOver && spans[0] ? `They are ${shareText(spans[0].recent)} this week.` : undefined
    },
  }
}
