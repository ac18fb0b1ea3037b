import type { ColumnDefinitionBuilder, Insertable, Kysely, RawBuilder, Selectable, SelectQueryBuilder } from "kysely"
import type { Schema } from "./schema/tables.ts"

export type Queries = Kysely<Schema>

/**
 * What a write may overlap with. One that is `beside` overlaps with all but `alone`, and must lock the rows that it
 * reads. Two that are `in turn` never overlap. A database may keep more apart than this asks.
 */
type Overlap = "beside" | "in turn" | "alone"

/** All that differs from one database to the next. Queries and migrations are written once, against this. */
export interface Database {
  /** The store's name in messages. It never holds credentials. */
  name: string
  queries: Queries
  /** For making and changing tables. */
  ddl: {
    types: { bytes: "blob" | "bytea"; serial: "integer" | "bigserial"; rowid: "integer" | "bigint" }
    /** Makes a `serial` column a primary key whose numbers only rise. */
    serialKey(column: ColumnDefinitionBuilder): ColumnDefinitionBuilder
    /** Makes the keys of traces and runs begin with their day. */
    dateKeys?(transaction: Queries): Promise<void>
    /** With all that the database named after it. */
    renameTable(transaction: Queries, from: string, to: string): Promise<void>
    /** Tells the planner of queries what these tables now hold. */
    analyse?(transaction: Queries, tables: readonly string[]): Promise<void>
  }
  /** Milliseconds since 1970, by a clock that all of the store's processes share. */
  now: RawBuilder<number>
  partitions?: Partitions
  hasTable(queries: Queries, table: string): Promise<boolean>
  /** Runs first in the transaction that migrates. No other process may migrate until that ends. */
  beginMigration(transaction: Queries): Promise<void>
  /** Runs first in every other transaction that writes. */
  beginWrite?(transaction: Queries, overlap: Overlap): Promise<void>
  /** Runs first in a transaction that must see the store as it was at one moment. */
  beginSnapshot?(transaction: Queries): Promise<void>
  /** Makes or locks the rows of these traces, in the order of their ids, and numbers new ones in the order given. */
  holdTraces?(transaction: Queries, ids: readonly string[], now: number): Promise<Selectable<Schema["traces"]>[]>
  /** Until the transaction ends, no other one that holds any of these names goes on. */
  holdNames?(transaction: Queries, names: readonly string[]): Promise<void>
  /** Lets the table's numbering go on from rows that came with their own `seq`. */
  resumeSerial?(transaction: Queries, table: string): Promise<void>
  /** Removes the copies of deleted rows that the database still holds, as far as it can. */
  scrub(queries: Queries): Promise<void>
  /** An InputError for a fault that the user can mend, and otherwise the error itself. */
  explain(error: unknown): unknown
}

/** The bulky tables of traffic, kept a day to a partition. No foreign key ties their rows to a trace or a run. */
export interface Partitions {
  /** Makes those that hold these keys, or else those that new keys will need. */
  prepare(keys?: readonly number[]): Promise<void>
  /** Deletes the bulky rows of deleted traces or runs, but for those that `sweep(before)` will take. */
  release(transaction: Queries, owner: "traces" | "runs", keys: readonly number[], before?: number): Promise<void>
  sweep(before: number): Promise<void>
}

/** How a part of the store reaches the database. Errors come back explained. */
export interface Access extends Pick<Database, "now" | "partitions" | "holdTraces" | "holdNames"> {
  read<Result>(query: (queries: Queries) => Promise<Result>): Promise<Result>
  /** `in turn`, unless it says otherwise. */
  write<Result>(change: (transaction: Queries) => Promise<Result>, overlap?: Overlap): Promise<Result>
  scrub(): Promise<void>
}

export async function countOf<Tables, From extends keyof Tables>(
  rows: SelectQueryBuilder<Tables, From, object>,
): Promise<number> {
  const counted = await rows.select(({ fn }) => fn.countAll().as("count")).executeTakeFirstOrThrow()
  return Number((counted as { count: unknown }).count)
}

/** Well within both databases' limits on the parameters of a statement. */
const ROWS_PER_STATEMENT = 500

export function* slices<Row>(rows: readonly Row[]): Generator<Row[]> {
  for (let start = 0; start < rows.length; start += ROWS_PER_STATEMENT)
    yield rows.slice(start, start + ROWS_PER_STATEMENT)
}

/** One query for each slice, and all of their rows. */
export async function inSlices<Item, Row>(
  items: readonly Item[],
  query: (slice: Item[]) => { execute(): Promise<Row[]> },
): Promise<Row[]> {
  const rows: Row[][] = []
  for (const slice of slices(items)) rows.push(await query(slice).execute())
  return rows.flat()
}

export async function insertAll<Table extends keyof Schema>(
  transaction: Queries,
  table: Table,
  rows: readonly Insertable<Schema[Table]>[],
): Promise<void> {
  for (const slice of slices(rows)) await transaction.insertInto(table).values(slice).execute()
}
