import type { ColumnDefinitionBuilder, Kysely } from "kysely"
import type { Schema } from "./schema.ts"

export type Queries = Kysely<Schema>

/** All that differs from one database to the next. Queries and migrations are written once, against this. */
export interface Database {
  /** The store's name in messages. It never holds credentials. */
  name: string
  queries: Queries
  types: {
    bytes: "blob" | "bytea"
    serial: "integer" | "bigserial"
    /** Makes a `serial` column a primary key whose numbers only rise. */
    serialKey(column: ColumnDefinitionBuilder): ColumnDefinitionBuilder
  }
  hasTable(queries: Queries, table: string): Promise<boolean>
  /** Runs first in the transaction that migrates. No other process may migrate until that ends. */
  beginMigration(transaction: Queries): Promise<void>
  /** Removes the copies of deleted rows that the database still holds, as far as it can. */
  scrub(queries: Queries): Promise<void>
  /** An InputError for a fault that the user can mend, and otherwise the error itself. */
  explain(error: unknown): unknown
}

/** How a part of the store reaches the database. Errors come back explained. */
export interface Access {
  read<Result>(query: (queries: Queries) => Promise<Result>): Promise<Result>
  write<Result>(change: (transaction: Queries) => Promise<Result>): Promise<Result>
  scrub(): Promise<void>
}
