import type { JobOrder } from "../judge/jobs.ts"
import type { RunSummary } from "../runs/graded-run.ts"
import type { Measures } from "../runs/measures.ts"
import type { FindingRow, runColumns } from "../runs/summary.ts"
import type { Schema } from "../schema/tables.ts"

// Times are milliseconds since 1970.

export interface TraceSize {
  records: number
  /** Characters of JSON. */
  bytes: number
}

export interface Arrival {
  trace: string
  json: string
  /** Keyed, so that it gives away no value that is redacted later. By default, the hash of `json`. */
  digest?: string
  records: number
  hasRoot: boolean
  /** The conversation has not gone on, so the time of its last arrival stays. */
  onlyScores?: boolean
  /** As far as this piece shows, so that a deletion finds a trace that has not settled. */
  conversation?: string
  user?: string
}

export interface ArrivalTerms {
  now: number
  /** How long a trace must be quiet before it is due. */
  wait: { withRoot: number; withoutRoot: number }
  limit: TraceSize
}

export interface TraceState extends TraceSize {
  seq: number
  id: string
  run?: string
  hasRoot: boolean
  /** How many pieces and judge's answers have arrived, and how many of them its run shows. */
  arrived: number
  settled: number
  receivedAt: number
  /** As they were noted on arrival. */
  conversation?: string
  user?: string
}

/** A run's hold on its traces. */
export interface RunClaim {
  id: string
  /** Names the conversation. Absent for a trace that is part of none. */
  key?: string
  /** Changes each time that the run is written. */
  stamp: number
  revision: number
  digest: string
  traces: TraceState[]
}

/** One of the runs that have a conversation id. Its `service` is a `toKey`. */
export interface Namesake {
  id: string
  key: string | null
  service: string | null
}

/** What a served run's call took of a limit across conversations, or only asked of it. */
export type LiveShare = Omit<Schema["live_shares"], "run" | "place">

/** Shares of one rule in a period, with those that have no time. */
export interface ShareRange {
  rule: string
  /** Null stands for the shares whose key is not known. Without any, it is all whose key is. */
  keys?: (string | null)[]
  from?: number
  to?: number
}

/** What some runs were graded beside. */
export interface SharesRead {
  ranges: ShareRange[]
  /** The stamps of the stored runs that they replace. */
  without: number[]
  digest: string
}

export interface Publication {
  now: number
  /** The conversation ids that were looked up, and what was found. */
  namesakes?: { names: readonly string[]; runs: ReadonlyMap<string, readonly Namesake[]> }
  /** Each is removed, unless `runs` has its id. */
  replaces: RunClaim[]
  runs: PublishedRun[]
  /** What other runs had taken of the limits that these were checked against. */
  beside?: SharesRead
  /**
   * Each as it was read, and as it is to be. `dueAt` is when to look again, even if nothing arrives. One that `isArriving`
   * keeps its last piece unsettled, and so is still pending.
   */
  traces: { was: TraceState; run?: string; settled: number; dueAt?: number; isArriving?: boolean }[]
}

export interface PublishedRun {
  key?: string
  /** Of the run with its grade, as JSON. */
  json: string
  digest: string
  summary: RunSummary
  /** What a search looks in, folded. */
  text: string
  columns: ReturnType<typeof runColumns>
  findings: FindingRow[]
  measures: Measures
  shares: LiveShare[]
  job?: JobOrder
  rewritten?: Rewritten[]
}

/** A stored piece, and what is to take its place: another request of its run gave away a credential that it holds. */
export interface Rewritten {
  trace: string
  was: string
  json: string
}

export type Owner = { conversation: string } | { user: string }

export type Forgetting = Owner | { before: number }
