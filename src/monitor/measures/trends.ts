import { DAY, HOUR } from "../../base/duration.ts"
import type { Message } from "../../base/message.ts"
import { addGuardCounts, noGuardCounts } from "../../grade/guard-counts.ts"
import type { GuardCounts, Verdict } from "../../run/grade.ts"
import { stopsIn } from "../../run/guard-acts.ts"
import { quantileEstimate } from "../../stats/estimates.ts"
import type { GradedMeasures, Period, RunMeasures } from "../../store/runs/measures.ts"
import { type Breakdown, BreakdownTally } from "./breakdown.ts"
import { seriesName } from "./history.ts"

/** Times are milliseconds since 1970. */
export interface Trends extends Breakdown {
  from: number
  to: number
  bucketMs: number
  runs: number
  /** Every service in the period, whatever the filter. */
  services: string[]
  /** Oldest first, the empty ones too. */
  buckets: TrendBucket[]
  total: TrendBucket
  /** The name of each series in `scores`. */
  series: Record<string, Message>
}

export interface TrendBucket {
  start: number
  runs: number
  verdicts: Partial<Record<Verdict, number>>
  /** The unscored runs whose process failed. */
  brokeUnscored: number
  /** Runs that broke a rule that needs no judge, of those for which that is known. */
  broke: { hits: number; runs: number }
  /** Runs with a thumbs-down, of those with a thumb either way. */
  thumbsDown?: { hits: number; runs: number }
  scores: Record<string, { mean: number; runs: number }>
  /** In US dollars. */
  cost?: { total: number; runs: number }
  /** In milliseconds. */
  latency?: { median: number; p95: number; runs: number }
  /** `runs` went through a guard, and in `stoppedRuns` of them it denied, held or withheld something. */
  guard?: GuardCounts & { runs: number; stoppedRuns: number }
}

export const SHORTEST_PERIOD_MS = 60_000
export const LONGEST_PERIOD_MS = 3650 * DAY

const MOST_BUCKETS = 60
/** None is over twice the one before, so a period always has 24 buckets or more. */
const BUCKET_SIZES = [
  ...[1000, 60_000].flatMap((unit) => [1, 2, 3, 5, 10, 15, 30].map((count) => count * unit)),
  ...[1, 2, 3, 6, 12].map((hours) => hours * HOUR),
  ...[1, 2, 4, 7, 14, 28, 56, 112].map((days) => days * DAY),
]

/** Buckets start at round times in UTC, so the first and the last may lie partly outside the period. */
export async function trendsOf(measures: RunMeasures, period: Period): Promise<Trends> {
  const { from, to } = period
  const countOf = (size: number): number => Math.ceil(to / size) - Math.floor(from / size)
  const bucketMs = BUCKET_SIZES.find((size) => countOf(size) <= MOST_BUCKETS) ?? LONGEST_PERIOD_MS
  const first = Math.floor(from / bucketMs) * bucketMs
  const buckets = Array.from({ length: countOf(bucketMs) }, (_, at) => new Bucket(first + at * bucketMs))
  const whole = new Bucket(from)
  const breakdown = new BreakdownTally()
  const named: GradedMeasures["series"] = {}
  for await (const page of measures.graded(period))
    for (const run of page) {
      buckets[Math.floor((run.start - first) / bucketMs)]?.add(run)
      whole.add(run)
      breakdown.add(run)
      Object.assign(named, run.series)
    }
  const total = whole.figures()
  const services = await measures.services({ from, to, evaluation: period.evaluation })
  const series = Object.fromEntries(Object.keys(total.scores).map((id) => [id, seriesName(id, named[id])]))
  return {
    from,
    to,
    bucketMs,
    runs: total.runs,
    services,
    buckets: buckets.map((one) => one.figures()),
    total,
    series,
    ...breakdown.figures(),
  }
}

class Bucket {
  readonly #counts: Omit<TrendBucket, "scores" | "cost" | "latency">
  readonly #scores = new Map<string, { total: number; runs: number }>()
  readonly #cost = { total: 0, runs: 0 }
  readonly #durations: number[] = []

  constructor(start: number) {
    this.#counts = { start, runs: 0, verdicts: {}, brokeUnscored: 0, broke: { hits: 0, runs: 0 } }
  }

  add({ verdict, process, broke, thumbsDown, scores = {}, cost, duration, guard }: GradedMeasures): void {
    const counts = this.#counts
    counts.runs++
    counts.verdicts[verdict] = (counts.verdicts[verdict] ?? 0) + 1
    if (verdict === "unscored" && process === "fail") counts.brokeUnscored++
    if (broke !== undefined) counts.broke.runs++
    if (broke) counts.broke.hits++
    if (thumbsDown !== undefined) {
      counts.thumbsDown ??= { hits: 0, runs: 0 }
      counts.thumbsDown.runs++
      if (thumbsDown) counts.thumbsDown.hits++
    }
    for (const [series, score] of Object.entries(scores)) {
      const { total = 0, runs = 0 } = this.#scores.get(series) ?? {}
      this.#scores.set(series, { total: total + score, runs: runs + 1 })
    }
    if (guard) {
      counts.guard ??= { runs: 0, stoppedRuns: 0, ...noGuardCounts() }
      counts.guard.runs++
      if (stopsIn(guard) > 0) counts.guard.stoppedRuns++
      addGuardCounts(counts.guard, guard)
    }
    if (duration !== undefined) this.#durations.push(duration)
    if (cost === undefined) return
    this.#cost.total += cost
    this.#cost.runs++
  }

  figures(): TrendBucket {
    const durations = this.#durations
    const at = (quantile: number): number => quantileEstimate(durations, quantile).value
    const means = [...this.#scores].map(([series, { total, runs }]) => [series, { mean: total / runs, runs }])
    return {
      ...this.#counts,
      scores: Object.fromEntries(means),
      ...(this.#cost.runs > 0 && { cost: this.#cost }),
      ...(durations.length > 0 && { latency: { median: at(0.5), p95: at(0.95), runs: durations.length } }),
    }
  }
}
