import type { Generated } from "kysely"

export interface WatchingSchema {
  /** JSON: the Measures, which signals and comparisons read in place of the run. */
  live_measures: { run: number; measures: string }
  /** The queue of the judge, and afterwards its answers. A run has at most one. */
  judge_jobs: {
    /** The run's id, which outlives its `seq`. */
    run: string
    subject: string
    sampled: number
    status: string
    attempts: number
    queued_at: number
    judged_at: number | null
    /** When it may next be taken. Null once it is finished. */
    due_at: number | null
    /** JSON: its reason and its answers. */
    record: string
  }
  /** What the judge has spent, with what is set aside for calls under way. */
  judge_spending: { day: string; currency: string; amount: number; calls: number; input: number; output: number }
  incidents: {
    seq: Generated<number>
    /** Null once it has ended, so that a key has at most one open incident. */
    open_key: string | null
    /** JSON. */
    incident: string
  }
  /** Alerts and scores that have yet to be delivered. */
  outbox: {
    seq: Generated<number>
    destination: string
    /** The run that it tells of, with which it is deleted. */
    run: string | null
    /** JSON. */
    message: string
    attempts: number
    created_at: number
    /** Null once it was given up. */
    due_at: number | null
    /** JSON. */
    error: string | null
  }
}
