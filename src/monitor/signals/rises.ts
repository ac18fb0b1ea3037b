import { formatDuration } from "../../base/duration.ts"
import { parseShare } from "../../base/share.ts"
import { percent } from "../../report/content/words.ts"
import { type Counted, rateOf, riseScore } from "../../stats/rise.ts"
import { HOUR } from "../../store/watching/measures.ts"
import { type Past, WEEK_HOURS } from "../measures/history.ts"
import { type Detector, type Sign, shareText } from "./detector.ts"

/** A chance of 3 in a million, as every rule and tool is looked at every minute. */
const SURE = 4.5
const MIN_RUNS = 30

/** Real traffic drifts from day to day, so a small rise is no news however certain it is. */
const leastRise = (before: Counted): number => Math.max(0.01, rateOf(before) / 2)

export function hasRisen(recent: Counted, before: Counted, minRuns: number): boolean {
  if (Math.min(recent.runs, before.runs) < minRuns) return false
  return rateOf(recent) - rateOf(before) >= leastRise(before) && riseScore(recent, before) >= SURE
}

export function isBack(recent: Counted, before: Counted): boolean {
  return rateOf(recent) - rateOf(before) <= leastRise(before) / 2
}

interface Kind {
  family: "lucky" | "rules" | "tools"
  title(subject: string): string
  among: string
  shows(subject: string): Sign["examples"]["shows"]
}

const KINDS = {
  lucky_passes: {
    family: "lucky",
    title: () => "Lucky passes are up",
    among: "scored runs were lucky passes",
    shows: () => (run) => run.verdict === "lucky_pass",
  },
  rule_violations: {
    family: "rules",
    title: (rule) => `Violations of the rule "${rule}" are up`,
    among: "the runs to which it applied broke it",
    shows: (rule) => (run) => run.rules[rule] === true,
  },
  tool_failures: {
    family: "tools",
    title: (tool) => `Failures of the tool "${tool}" are up`,
    among: "the runs that called it saw it fail",
    shows: (tool) => (run) => run.tools[tool] === true,
  },
} satisfies Record<string, Kind>

/** The last `hours` against the week before them. */
export function rises(
  signal: keyof typeof KINDS,
  past: Past,
  hours: number,
  { minRuns = MIN_RUNS, limit: written }: { minRuns?: number; limit?: number | string },
): Detector {
  const { family, title, among, shows }: Kind = KINDS[signal]
  const limit = written === undefined ? Infinity : parseShare(written)
  const lately = (recent: Counted): string =>
    `In the last ${formatDuration(hours * HOUR)}, ${shareText(recent)} of ${among}`
  const signs = [...past(hours).of(family)].flatMap(([subject, recent]): Sign[] => {
    const before = past(hours + WEEK_HOURS, hours).at(family, subject)
    const isRise = hasRisen(recent, before, minRuns)
    if (!isRise && !(recent.runs >= minRuns && rateOf(recent) > limit)) return []
    const against = isRise ? `against ${shareText(before)} in the week before` : `over the limit of ${percent(limit)}`
    const message = `${lately(recent)}, ${against}.`
    const examples = { hours, shows: shows(subject) }
    return [
      {
        subject,
        kind: "regression",
        title: title(subject),
        message,
        recent,
        before: isRise ? before : undefined,
        examples,
      },
    ]
  })
  return {
    signal,
    signs,
    recovery({ subject, before }) {
      const recent = past(hours).at(family, subject)
      // Well under the limit, so that a rate which hovers about it is one incident.
      const isOver = recent.runs >= minRuns && rateOf(recent) <= 0.8 * limit && (!before || isBack(recent, before))
      return isOver ? `${lately(recent)}.` : undefined
    },
  }
}
