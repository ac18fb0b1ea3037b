import { type Kysely, sql } from "kysely"
import type { Queries } from "../database.ts"
import type { Schema } from "../schema.ts"
import { BULKY } from "../traffic/schema.ts"

export type Row = Record<string, unknown>
/** The rest belong to one database, or to the processes that now use it. */
export type Copied = Exclude<keyof Schema, "migrations" | "settings" | "members" | "trials">

/** Each table with the columns that tell its rows apart. One that is referred to comes first. */
const KEYS: Record<Copied, string[]> = {
  projects: ["name"],
  tokens: ["id"],
  evaluations: ["seq"],
  runs: ["seq"],
  prompts: ["hash"],
  run_bodies: ["run"],
  judge_memory: ["key"],
  judgements: ["seq"],
  labels: ["seq"],
  traces: ["seq"],
  pieces: ["trace", "digest"],
  live_runs: ["seq"],
  live_bodies: ["run"],
  live_texts: ["run"],
  live_findings: ["run", "rule"],
  live_measures: ["run"],
  guard_sessions: ["id"],
  judge_jobs: ["run"],
  judge_spending: ["day", "currency"],
  incidents: ["seq"],
  outbox: ["seq"],
}

export const TABLES = Object.keys(KEYS) as Copied[]
export const SERIAL = TABLES.filter((table) => KEYS[table][0] === "seq")

/** A row may be a whole transcript. */
const ROWS_PER_PAGE = 200

export const untyped = (queries: Queries) => queries as unknown as Kysely<Record<string, Row>>

/** Without the bulky rows of deleted runs, which wait for their partition to be dropped. */
function rowsOf(queries: Queries, table: Copied) {
  const rows = untyped(queries).selectFrom(table)
  const bulky = BULKY.find((one) => one.table === table)
  if (!bulky) return rows
  const owner = untyped(queries).selectFrom(bulky.owner).select("seq")
  return rows.where(({ exists }) => exists(owner.where("seq", "=", sql.ref(`${table}.${bulky.key}`))))
}

export async function countRows(queries: Queries, table: Copied): Promise<number> {
  const counted = rowsOf(queries, table).select(({ fn }) => fn.countAll().as("count"))
  return Number((await counted.executeTakeFirstOrThrow()).count)
}

/** Every row, always in the same order. */
export async function* pagesOf(queries: Queries): AsyncGenerator<{ table: Copied; rows: Row[] }> {
  for (const table of TABLES) {
    const key = KEYS[table]
    const first = key.reduce((query, column) => query.orderBy(column), rowsOf(queries, table).selectAll())
    for (let query = first; ; ) {
      const rows: Row[] = await query.limit(ROWS_PER_PAGE).execute()
      if (rows.length > 0) yield { table, rows }
      const last = rows[ROWS_PER_PAGE - 1]
      if (!last) break
      const [columns, values] = [key.map((column) => sql.ref(column)), key.map((column) => last[column])]
      query = first.where(sql<boolean>`(${sql.join(columns)}) > (${sql.join(values)})`)
    }
  }
}
