import { sql } from "kysely"
import { ifIntact, parse } from "../codec.ts"
import type { Queries } from "../database.ts"
import { CLOCK_SKEW_MS, type RunSummary } from "./traffic.ts"

const AT_ONCE = 200

/** Some of the runs that claim to start after now, and after they arrived. */
export function selectAhead(queries: Queries, now: number) {
  return queries
    .selectFrom("live_runs")
    .select(["seq", "received_at", "summary"])
    .where("started_at", ">", now + CLOCK_SKEW_MS)
    .where("started_at", ">", sql<number>`received_at + ${sql.lit(CLOCK_SKEW_MS)}`)
    .limit(AT_ONCE)
    .execute()
}

export async function redateSome(transaction: Queries, now: number): Promise<void> {
  for (const { seq, received_at: start, summary: was } of await selectAhead(transaction, now)) {
    const summary = ifIntact(() => JSON.stringify({ ...parse<RunSummary>(was), start })) ?? was
    await transaction.updateTable("live_runs").set({ started_at: start, summary }).where("seq", "=", seq).execute()
    await transaction.updateTable("live_findings").set({ started_at: start }).where("run", "=", seq).execute()
  }
}
