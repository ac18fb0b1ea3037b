import { randomBytes, randomUUID } from "node:crypto"
import { setTimeout } from "node:timers/promises"
import { sql } from "kysely"
import { DamagedStore, ifIntact, parse } from "../codec.ts"
import type { Access, Queries } from "../database.ts"
import { deleteSome, selectOwned } from "../runs/forget.ts"
import { forgetCopies } from "../runs/forget-copies.ts"
import type { RunSummary } from "../runs/graded-run.ts"
import { servedRuns } from "../runs/read.ts"
import { CLOCK_SKEW_MS } from "../runs/summary.ts"
import { selectTaken } from "./live-shares.ts"
import { encodeRun, writePublication } from "./publish.ts"
import {
  countPending,
  dueRows,
  selectClaims,
  selectLatestTrace,
  selectNamesakes,
  selectPieces,
  stateOf,
} from "./read-traces.ts"
import { encodeArrivals, insertArrivals } from "./receive.ts"
import type {
  Arrival,
  ArrivalTerms,
  Forgetting,
  Namesake,
  Publication,
  RunClaim,
  SharesRead,
  TraceState,
} from "./traffic.ts"

/** Longer than another writer sleeps between its tries for the lock. */
const PAUSE_MS = 15
const REDATED_AT_ONCE = 200

export type Traffic = ReturnType<typeof sqlTraffic>

/** Telemetry as it was received, and the runs that were made of it. */
export function sqlTraffic(access: Access) {
  const { read, write, scrub, partitions, holdTraces } = access
  // A damaged page of the database fails the whole query, so the traces are then read one by one.
  async function pieces<Piece>(traces: readonly TraceState[]): Promise<Map<string, (Piece | null)[]>> {
    try {
      return await read((queries) => selectPieces<Piece>(queries, traces))
    } catch (error) {
      if (!(error instanceof DamagedStore)) throw error
      const found = new Map(traces.map(({ id }): [string, (Piece | null)[]] => [id, [null]]))
      for (const trace of traces.length > 1 ? traces : [])
        for (const [id, own] of await pieces<Piece>([trace])) found.set(id, own)
      return found
    }
  }
  return {
    /** Durable on return. Gives the arrivals that were refused, as their trace would have grown past `limit`. */
    async receive(arrivals: readonly Arrival[], terms: ArrivalTerms): Promise<Arrival[]> {
      const encoded = encodeArrivals(arrivals)
      await partitions?.prepare()
      return write((transaction) => insertArrivals(transaction, encoded, terms, holdTraces), "beside")
    },
    /** Writes this many bytes as an arrival would, and keeps nothing. */
    async probe(bytes: number): Promise<void> {
      const trace = `probe ${randomUUID()}`
      const encoded = encodeArrivals([
        { trace, json: randomBytes(bytes).toString("base64"), records: 0, hasRoot: true },
      ])
      const terms = { now: 0, wait: { withRoot: 0, withoutRoot: 0 }, limit: { records: Infinity, bytes: Infinity } }
      await partitions?.prepare()
      await write(async (transaction) => {
        await insertArrivals(transaction, encoded, terms, holdTraces)
        const deleting = transaction.deleteFrom("traces").where("id", "=", trace).returning("seq")
        const { seq } = await deleting.executeTakeFirstOrThrow()
        await partitions?.release(transaction, "traces", [seq])
      }, "beside")
    },
    /** Dates by their arrival the runs that an earlier release stored with a start in the future. */
    async redate(now: number): Promise<void> {
      while ((await read((queries) => selectAhead(queries, now))).length > 0)
        await write((transaction) => redateSome(transaction, now))
    },
    /** The longest overdue first, and last those that are only to be read again. `among` names traces by their id. */
    due: (now: number, count: number, among?: readonly string[]): Promise<TraceState[]> =>
      read(async (queries) => (await dueRows(queries, now, count, among)).map(stateOf)),
    /** The same traces, each with a text that those of one conversation share. */
    async backlog(now: number, count: number): Promise<{ id: string; group: string }[]> {
      const rows = await read((queries) => dueRows(queries, now, count))
      return rows.map(({ id, conversation }) => ({ id, group: conversation ?? id }))
    },
    /** By trace, what `receive` was given as JSON. A damaged piece is null. */
    pieces,
    /** The runs that have one of these ids or keys, with their traces. */
    claims: (ids: readonly string[], keys: readonly string[]): Promise<RunClaim[]> =>
      read((queries) => selectClaims(queries, ids, keys)),
    /** The runs that have these conversation ids, by the `toKey` of each id. */
    namesakes: (conversations: readonly string[]): Promise<Map<string, Namesake[]>> =>
      read((queries) => selectNamesakes(queries, conversations)),
    /** What served runs took of limits across conversations. */
    taken: (wanted: Omit<SharesRead, "digest">) => read((queries) => selectTaken(queries, wanted)),
    /** All or nothing. False when another process has changed what it was made from. */
    async publish(publication: Publication): Promise<boolean> {
      const runs = publication.runs.map(encodeRun)
      await partitions?.prepare()
      const isWritten = await write((transaction) => writePublication(transaction, publication, runs, partitions))
      if (isWritten && publication.runs.some(({ rewritten }) => rewritten?.length)) await scrub()
      return isWritten
    },
    /** Makes every trace due, and lets the judge try each question again that has no verdict. */
    async reread(): Promise<void> {
      await write(async (transaction) => {
        await transaction.updateTable("traces").set({ due_at: 0 }).whereRef("arrived", "=", "settled").execute()
        await transaction.updateTable("judge_jobs").set({ subject: "", due_at: null }).execute()
      }, "alone")
    },
    /** How many traces hold something that no run shows yet. */
    pending: (): Promise<number> => read(countPending),
    /** The id of the conversation's latest trace. */
    latestTrace: (conversation: string): Promise<string | undefined> =>
      read((queries) => selectLatestTrace(queries, conversation)),
    /** Deletes runs with their telemetry, judgements, labels and guard sessions, and an owner's copies in evaluations. Says how many runs. */
    async forget(what: Forgetting): Promise<number> {
      // First, since only the served runs lead to some of them.
      if (!("before" in what)) await forgetCopies(access, what, await read((queries) => selectOwned(queries, what)))
      for (let runs = 0; ; await setTimeout(PAUSE_MS)) {
        const deleted = await write((transaction) => deleteSome(transaction, what, partitions), "alone")
        runs += deleted ?? 0
        if (deleted !== undefined) continue
        await ("before" in what ? partitions?.sweep(what.before) : scrub())
        return runs
      }
    },
  }
}

/** Some of the runs that claim to start after now, and after they arrived. */
function selectAhead(queries: Queries, now: number) {
  return servedRuns(queries)
    .select(["seq", "received_at", "summary"])
    .where("started_at", ">", now + CLOCK_SKEW_MS)
    .where("started_at", ">", sql<number>`received_at + ${sql.lit(CLOCK_SKEW_MS)}`)
    .limit(REDATED_AT_ONCE)
    .execute()
}

async function redateSome(transaction: Queries, now: number): Promise<void> {
  for (const { seq, received_at: start, summary: was } of await selectAhead(transaction, now)) {
    const summary = ifIntact(() => JSON.stringify({ ...parse<RunSummary>(was), start })) ?? was
    await transaction.updateTable("runs").set({ started_at: start, summary }).where("seq", "=", seq).execute()
    await transaction.updateTable("findings").set({ started_at: start }).where("run", "=", seq).execute()
  }
}
