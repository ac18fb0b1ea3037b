import type { Kysely } from "kysely"
import type { Database } from "./database.ts"
import { judging, servedLabels } from "./judging/migration.ts"
import { team } from "./team/migration.ts"
import { traffic } from "./traffic/migration.ts"
import { watching } from "./watching/migration.ts"

export type Migration = (db: Kysely<unknown>, types: Database["types"]) => Promise<void>

/** Uniqueness is kept in named indexes, which a later migration can replace without copying a table. */
const evaluationsAndRuns: Migration = async ({ schema }, { bytes, serial, serialKey }) => {
  const statements = [
    schema
      .createTable("evaluations")
      .addColumn("seq", serial, serialKey)
      .addColumn("id", "text", (column) => column.notNull())
      .addColumn("created_at", "bigint", (column) => column.notNull())
      .addColumn("heading", "text", (column) => column.notNull())
      .addColumn("conclusion", "text"),
    schema.createIndex("evaluations_by_id").unique().on("evaluations").column("id"),
    schema.createIndex("evaluations_by_time").on("evaluations").columns(["created_at", "seq"]),
    schema
      .createTable("runs")
      .addColumn("seq", serial, serialKey)
      .addColumn("evaluation", "bigint", (column) => column.references("evaluations.seq"))
      .addColumn("id", "text", (column) => column.notNull())
      .addColumn("verdict", "text", (column) => column.notNull())
      .addColumn("result", "text", (column) => column.notNull()),
    // The evaluation comes first, so that adding to one does not rewrite index pages all over a large store.
    schema.createIndex("runs_by_id").unique().on("runs").columns(["evaluation", "id"]),
    schema.createIndex("runs_in_order").on("runs").columns(["evaluation", "seq"]),
    schema.createIndex("runs_by_verdict").on("runs").columns(["evaluation", "verdict", "seq"]),
    schema
      .createTable("prompts")
      .addColumn("hash", "text", (column) => column.primaryKey().notNull())
      .addColumn("encoding", "text", (column) => column.notNull())
      .addColumn("body", bytes, (column) => column.notNull()),
    schema
      .createTable("run_bodies")
      // Only a key declared "integer" is SQLite's row id, which needs no index beside it.
      .addColumn("run", serial === "integer" ? "integer" : "bigint", (column) =>
        column.primaryKey().references("runs.seq").onDelete("cascade"),
      )
      .addColumn("prompt", "text", (column) => column.references("prompts.hash"))
      .addColumn("encoding", "text", (column) => column.notNull())
      .addColumn("body", bytes, (column) => column.notNull()),
  ]
  for (const statement of statements) await statement.execute()
}

/** A store's version is how many of these it has had. Add to the end, and never change one that was released. */
export const MIGRATIONS: readonly Migration[] = [evaluationsAndRuns, traffic, judging, watching, servedLabels, team]
