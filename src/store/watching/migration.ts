import { type ColumnDefinitionBuilder, sql } from "kysely"
import type { Migration } from "../migrations.ts"

const required = (column: ColumnDefinitionBuilder): ColumnDefinitionBuilder => column.notNull()

export const watching: Migration = async ({ schema }, { serial, serialKey }) => {
  const index = (table: string, name: string, ...columns: string[]) =>
    schema.createIndex(`${table}_by_${name}`).on(table).columns(columns)
  const statements = [
    schema
      .createTable("live_measures")
      .addColumn("run", serial === "integer" ? "integer" : "bigint", (column) =>
        column.primaryKey().notNull().references("live_runs.seq").onDelete("cascade"),
      )
      .addColumn("measures", "text", required),
    schema
      .createTable("judge_jobs")
      .addColumn("run", "text", (column) => column.primaryKey().notNull())
      .addColumn("subject", "text", required)
      .addColumn("sampled", "integer", required)
      .addColumn("status", "text", required)
      .addColumn("attempts", "integer", required)
      .addColumn("queued_at", "bigint", required)
      .addColumn("judged_at", "bigint")
      .addColumn("due_at", "bigint")
      .addColumn("record", "text", required),
    index("judge_jobs", "due", "sampled", "due_at").where(sql.ref("due_at"), "is not", null),
    index("judge_jobs", "age", "queued_at"),
    index("judge_jobs", "answer", "judged_at"),
    schema
      .createTable("judge_spending")
      .addColumn("day", "text", required)
      .addColumn("currency", "text", required)
      .addColumn("amount", "double precision", required)
      .addColumn("calls", "integer", required)
      .addColumn("input", "bigint", required)
      .addColumn("output", "bigint", required),
    index("judge_spending", "day", "day", "currency").unique(),
    schema
      .createTable("incidents")
      .addColumn("seq", serial, serialKey)
      .addColumn("open_key", "text")
      .addColumn("incident", "text", required),
    index("incidents", "key", "open_key").unique(),
    schema
      .createTable("outbox")
      .addColumn("seq", serial, serialKey)
      .addColumn("destination", "text", required)
      .addColumn("run", "text")
      .addColumn("message", "text", required)
      .addColumn("attempts", "integer", required)
      .addColumn("created_at", "bigint", required)
      .addColumn("due_at", "bigint")
      .addColumn("error", "text"),
    index("outbox", "destination", "destination", "seq"),
    index("outbox", "run", "run"),
  ]
  for (const statement of statements) await statement.execute()
}
