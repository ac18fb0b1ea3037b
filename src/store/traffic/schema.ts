import type { Generated } from "kysely"

/** The tables that hold nearly all of the bytes, each with its column that names a trace's or a run's `seq`. */
export const BULKY = [
  { table: "pieces", key: "trace", owner: "traces" },
  { table: "live_bodies", key: "run", owner: "live_runs" },
  { table: "live_texts", key: "run", owner: "live_runs" },
] as const

export interface TrafficSchema {
  /** Also the queue of work: a trace is settled once `due_at` has passed. */
  traces: {
    seq: Generated<number>
    id: string
    /** The id of its run. */
    run: string | null
    conversation: string | null
    person: string | null
    has_root: number
    records: number
    bytes: number
    arrived: number
    settled: number
    received_at: number
    /** 0 for one that is only to be read again. */
    due_at: number | null
  }
  pieces: { trace: number; digest: string; encoding: string; body: Uint8Array }
  /** A run is replaced whole when it changes, and so gets a new `seq`. */
  live_runs: {
    seq: Generated<number>
    id: string
    key: string | null
    service: string | null
    agent: string | null
    version: string | null
    person: string | null
    conversation: string | null
    verdict: string
    process: string
    started_at: number
    received_at: number
    revision: number
    digest: string
    /** JSON: the RunSummary. */
    summary: string
  }
  live_bodies: { run: number; encoding: string; body: Uint8Array }
  live_texts: { run: number; text: string }
  /** The rules that each run broke. */
  live_findings: { run: number; rule: string; started_at: number; id: string }
  /** Sessions of the guard over HTTP, encrypted. */
  guard_sessions: {
    id: string
    conversation: string
    person: string | null
    revision: number
    updated_at: number
    encoding: string
    body: Uint8Array
  }
}
