import { setTimeout } from "node:timers/promises"
import type { Access } from "../database.ts"
import { deleteSome } from "./forget.ts"
import { listRuns, selectLiveRun } from "./list-runs.ts"
import { encodeRun, writePublication } from "./publish.ts"
import {
  countPending,
  selectBacklog,
  selectClaims,
  selectDue,
  selectLatestTrace,
  selectNamesakes,
  selectPieces,
} from "./read-traces.ts"
import { encodeArrivals, insertArrivals } from "./receive.ts"
import type { Traffic } from "./traffic.ts"

/** Longer than another writer sleeps between its tries for the lock. */
const PAUSE_MS = 15

export function sqlTraffic({ read, write, scrub, partitions, holdTraces }: Access): Traffic {
  return {
    async receive(arrivals, terms) {
      const encoded = encodeArrivals(arrivals)
      await partitions?.prepare()
      return write((transaction) => insertArrivals(transaction, encoded, terms, holdTraces), "beside")
    },
    due: (now, count, among) => read((queries) => selectDue(queries, now, count, among)),
    backlog: (now, count) => read((queries) => selectBacklog(queries, now, count)),
    pieces: (traces) => read((queries) => selectPieces(queries, traces)),
    claims: (ids, keys) => read((queries) => selectClaims(queries, ids, keys)),
    namesakes: (conversations) => read((queries) => selectNamesakes(queries, conversations)),
    async publish(publication) {
      const runs = publication.runs.map(encodeRun)
      await partitions?.prepare()
      return write((transaction) => writePublication(transaction, publication, runs, partitions))
    },
    async reread() {
      await write(async (transaction) => {
        await transaction.updateTable("traces").set({ due_at: 0 }).whereRef("arrived", "=", "settled").execute()
        await transaction.updateTable("judge_jobs").set({ subject: "", due_at: null }).execute()
      }, "alone")
    },
    pending: () => read(countPending),
    latestTrace: (conversation) => read((queries) => selectLatestTrace(queries, conversation)),
    list: (filter, count, after) => read((queries) => listRuns(queries, filter, count, after)),
    get: (id) => read((queries) => selectLiveRun(queries, id)),
    async forget(what) {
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
