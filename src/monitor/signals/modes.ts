import { message } from "../../messages/message.ts"
import { type Counted, rateOf, riseScore } from "../../stats/rise.ts"
import type { Incident } from "../../store/alerts/incidents.ts"
import { DAY_HOURS, type Past, type RunCounts, WEEK_HOURS } from "../measures/history.ts"
import type { Detection, Detector } from "./detector.ts"

/** Higher than for a rule or a tool, as there may be hundreds of modes. */
const SURE = 5
const SURE_OF_FALL = 2
/** In a short window, two or three runs of one unlucky user would be beyond chance. */
const LEAST_HITS = 5

/** A common mode must be 1.5 times its earlier share. A rare one drifts more, and must triple or gain a point. */
const leastRise = (before: Counted): number => Math.max(rateOf(before) / 2, Math.min(0.01, 2 * rateOf(before)))

function hasGrown(recent: Counted, before: Counted, minRuns: number): boolean {
  if (recent.hits < LEAST_HITS || Math.min(recent.runs, before.runs) < minRuns) return false
  return rateOf(recent) - rateOf(before) >= leastRise(before) && riseScore(recent, before) >= SURE
}

const counted = (counts: RunCounts): number => counts.at("modes", "").runs
const shareOf = (counts: RunCounts, mode: string): Counted => ({
  hits: counts.at("modes", mode).runs,
  runs: counted(counts),
})

/**
 * Each mode's share of the runs in the last `hours`, against the week before them. `isReported` tells what another
 * signal already says, so that one fault sends one alert.
 */
export function risingModes(
  past: Past,
  hours: number,
  isReported: (signal: Incident["signal"], subject: string) => boolean,
  { minRuns = 30 }: { minRuns?: number },
): Detector {
  const [lately, earlier] = [past(hours), past(hours + WEEK_HOURS, hours)]
  // The first few hours, often a trial or a night, do not show which modes are usual.
  const hasHistory = counted(past(hours + WEEK_HOURS, hours + DAY_HOURS)) > 0 || counted(earlier) >= counted(lately) / 2
  const detections = [...(hasHistory ? lately.of("modes").keys() : [])].flatMap((subject): Detection[] => {
    const [recent, before] = [shareOf(lately, subject), shareOf(earlier, subject)]
    const mode = hasGrown(recent, before, minRuns) && lately.modeOf(subject)
    if (!mode) return []
    if (mode.rule !== undefined && isReported("rule_violations", mode.rule)) return []
    if (mode.failedTool !== undefined && isReported("tool_failures", mode.failedTool)) return []
    return [
      {
        subject,
        kind: "regression",
        title: message(before.hits === 0 ? "failure_mode_new" : "failure_mode_up", { name: mode.name }),
        detail: message("share_rose", { signal: "failure_mode", hours, recent, before }),
        recent,
        before,
        supersedes: (_, hoursOpen) =>
          hoursOpen > 2 * hours + 1 && hasGrown(recent, shareOf(past(2 * hours, hours), subject), minRuns),
        examples: { hours, shows: (run) => run.mode?.id === subject },
      },
    ]
  })
  return {
    signal: "failure_mode",
    detections,
    recovery({ subject, before, recent: opened }) {
      const recent = shareOf(lately, subject)
      if (!before || !opened || recent.runs < minRuns) return undefined
      const isBack = rateOf(recent) - rateOf(before) <= (rateOf(opened) - rateOf(before)) / 4
      // A rare mode is absent from a quiet day by chance.
      const isOver = isBack && riseScore(opened, recent) >= SURE_OF_FALL
      return isOver ? message("share_recovered", { signal: "failure_mode", hours, recent }) : undefined
    },
  }
}
