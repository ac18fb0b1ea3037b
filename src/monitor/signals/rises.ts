import { formatDuration, HOUR } from "../../base/duration.ts"
import { parseShare } from "../../base/share.ts"
import { percent } from "../../report/content/words.ts"
import { type Counted, rateOf, riseScore } from "../../stats/rise.ts"
import { type Past, WEEK_HOURS } from "../measures/history.ts"
import { type Detector, type Sign, shareText } from "./detector.ts"

/** A chance of 3 in a million, as every rule and tool is looked at every minute. */
const SURE = 4.5
const MIN_RUNS = 30
/** A new rule or tool has no past to rise from, and above this share it needs none. */
const MOSTLY = 0.5

/** Real traffic drifts from day to day, so a small rise is no news however certain it is. */
const leastRise = (before: Counted): number => Math.max(0.01, rateOf(before) / 2)

export function hasRisen(recent: Counted, before: Counted, minRuns: number): boolean {
  if (Math.min(recent.runs, before.runs) < minRuns) return false
  return rateOf(recent) - rateOf(before) >= leastRise(before) && riseScore(recent, before) >= SURE
}

function isBack(recent: Counted, before: Counted): boolean {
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
    const isOverLimit = recent.runs >= minRuns && rateOf(recent) > limit
    const isBadFromStart =
      recent.runs >= minRuns && before.runs < minRuns && written === undefined && rateOf(recent) > MOSTLY
    if (!isRise && !isOverLimit && !isBadFromStart) return []
    const otherwise = isOverLimit ? `over the limit of ${percent(limit)}` : "with no history to compare"
    const sign: Sign = {
      subject,
      kind: "regression",
      title: title(subject),
      message: `${lately(recent)}, ${isRise ? `against ${shareText(before)} in the week before` : otherwise}.`,
      recent,
      before: isRise ? before : undefined,
      // For two windows, the rise that opened the incident is itself still filling them.
      supersedes: (_, hoursOpen) =>
        hoursOpen > 2 * hours + 1 && hasRisen(recent, past(2 * hours, hours).at(family, subject), minRuns),
      examples: { hours, shows: shows(subject) },
    }
    return [sign]
  })
  return {
    signal,
    signs,
    recovery({ subject, before }) {
      const recent = past(hours).at(family, subject)
      const most = before || written !== undefined ? limit : MOSTLY
      // Well under the limit, so that a rate which hovers about it is one incident.
      const isOver = recent.runs >= minRuns && rateOf(recent) <= 0.8 * most && (!before || isBack(recent, before))
      return isOver ? `${lately(recent)}.` : undefined
    },
  }
}
