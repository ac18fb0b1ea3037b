import type { Verdict } from "../../grade/grade.ts"

/** Times are milliseconds since 1970. */
export interface Trends {
  from: number
  to: number
  bucketMs: number
  runs: number
  /** Every service in the period, whatever the filter. */
  services: string[]
  /** Oldest first, the empty ones too. */
  buckets: TrendBucket[]
  total: TrendBucket
}

export interface TrendBucket {
  start: number
  runs: number
  verdicts: Partial<Record<Verdict, number>>
  /** The unscored runs whose process failed. */
  brokeUnscored: number
  /** Runs that broke a rule, of those whose process is known. */
  broke: { hits: number; runs: number }
  scores: Record<string, { mean: number; runs: number }>
  /** In US dollars. */
  cost?: { total: number; runs: number }
  /** In milliseconds. */
  latency?: { median: number; p95: number; runs: number }
}
