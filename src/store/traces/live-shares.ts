import { groupBy } from "../../base/collections.ts"
import { digest } from "../codec.ts"
import { inSlices, insertAll, type Queries } from "../database.ts"
import type { Schema } from "../schema/tables.ts"
import { stateOf } from "./read-traces.ts"
import type { LiveShare, Publication, ShareRange, SharesRead } from "./traffic.ts"

/** The amount of a call that was checked against a limit and took nothing, such as one that failed. */
export const ONLY_ASKED = "0"

async function selectShares(queries: Queries, { rule, keys, from, to }: ShareRange): Promise<Schema["live_shares"][]> {
  const all = queries.selectFrom("live_shares").selectAll().where("rule", "=", rule)
  let timed = all.where("taken_at", "is not", null)
  if (from !== undefined) timed = timed.where("taken_at", ">=", from)
  if (to !== undefined) timed = timed.where("taken_at", "<=", to)
  const known = keys?.filter((key) => key !== null)
  const found: Schema["live_shares"][][] = []
  // With `or`, the index would be read for all time.
  for (const some of [timed, all.where("taken_at", "is", null)]) {
    if (keys?.includes(null)) found.push(await some.where("key", "is", null).execute())
    if (known) found.push(await inSlices(known, (slice) => some.where("key", "in", slice)))
    else found.push(await some.where("key", "is not", null).execute())
  }
  return found.flat()
}

/** What other runs took in these ranges. */
export async function selectTaken(
  queries: Queries,
  { ranges, without }: Omit<SharesRead, "digest">,
): Promise<{ shares: LiveShare[]; digest: string }> {
  const own = new Set(without)
  const found: Schema["live_shares"][][] = []
  for (const range of ranges) found.push(await selectShares(queries, range))
  const shares = found.flat().filter(({ run, amount }) => amount !== ONLY_ASKED && !own.has(run))
  return { shares, digest: digest(shares.map(identityOf).sort().join()) }
}

export function sharesOfRuns(queries: Queries, runs: readonly number[]): Promise<LiveShare[]> {
  return inSlices(runs, (slice) => queries.selectFrom("live_shares").selectAll().where("run", "in", slice))
}

export function insertShares(transaction: Queries, runs: readonly [number, { shares: LiveShare[] }][]): Promise<void> {
  const rows = runs.flatMap(([run, { shares }]) => shares.map((share, place) => ({ ...share, run, place })))
  return insertAll(transaction, "live_shares", rows)
}

function identityOf({ rule, key, taken_at, amount, in_doubt }: LiveShare): string {
  return JSON.stringify([rule, key, taken_at, amount, in_doubt])
}

/** The shares that only one of the two lists has, or has more of. */
function difference(before: readonly LiveShare[], after: readonly LiveShare[]): LiveShare[] {
  const [one, other] = [groupBy(before, identityOf), groupBy(after, identityOf)]
  return [...new Map([...one, ...other])]
    .filter(([name]) => one.get(name)?.length !== other.get(name)?.length)
    .map(([, [share]]) => share as LiveShare)
    .filter(({ amount }) => amount !== ONLY_ASKED)
}

/** From the first of the shares until the last has expired. */
function periodOf(shares: readonly LiveShare[]): [from: number, to: number] {
  return [
    shares.reduce((first, { taken_at }) => Math.min(first, taken_at ?? -Infinity), Infinity),
    shares.reduce((last, { expires_at }) => Math.max(last, expires_at ?? Infinity), -Infinity),
  ]
}

export const finite = (time: number): number | undefined => (Number.isFinite(time) ? time : undefined)

/**
 * Has the stored runs graded again for which it matters that shares were `before` and are now `after`. A run's shares
 * depend on no other run, so grading it again sets off nothing more. Gives one trace of each, as it is to be.
 */
export async function outdatedTraces(
  transaction: Queries,
  before: readonly LiveShare[],
  after: readonly LiveShare[],
): Promise<Publication["traces"]> {
  const runs = new Set<number>()
  for (const [rule, changed] of groupBy(difference(before, after), ({ rule }) => rule)) {
    const periods = new Map([...groupBy(changed, ({ key }) => key)].map(([key, some]) => [key, periodOf(some)]))
    const [from, to] = periodOf(changed).map(finite)
    const keys = periods.has(null) ? undefined : [...periods.keys()]
    for (const { run, key, taken_at: time } of await selectShares(transaction, { rule, keys, from, to })) {
      const touches = (period?: [number, number]): boolean =>
        period !== undefined && (time === null || (time >= period[0] && time <= period[1]))
      if (touches(periods.get(key)) || touches(periods.get(null))) runs.add(run)
    }
  }
  const rows = await inSlices([...runs], (slice) =>
    transaction
      .selectFrom("runs")
      .innerJoin("traces", "traces.run", "runs.id")
      .selectAll("traces")
      .where("runs.seq", "in", slice),
  )
  const oneEach = new Map(rows.map((row) => [row.run, stateOf(row)]))
  return [...oneEach.values()].map((was) => ({ was, run: was.run, settled: was.settled, dueAt: 0 }))
}
