import { type ColumnDefinitionBuilder, type CreateTableBuilder, sql } from "kysely"
import type { Migration } from "../migrations.ts"

const required = (column: ColumnDefinitionBuilder): ColumnDefinitionBuilder => column.notNull()

export const traffic: Migration = async (db, { bytes, serial, serialKey, dateKeys }) => {
  const { schema } = db
  const rowId = serial === "integer" ? "integer" : "bigint"
  const ofRun = (column: ColumnDefinitionBuilder): ColumnDefinitionBuilder =>
    column.notNull().references("live_runs.seq").onDelete("cascade")
  // A foreign key would delete row by row what dropping a partition takes at once.
  const bulkyOf = (owner: string, column: ColumnDefinitionBuilder): ColumnDefinitionBuilder =>
    dateKeys ? column.notNull() : column.notNull().references(`${owner}.seq`).onDelete("cascade")
  const byDay = (key: string) => (table: CreateTableBuilder<string, string>) =>
    dateKeys ? table.modifyEnd(sql`partition by range (${sql.ref(key)})`) : table
  const index = (table: string, name: string, ...columns: string[]) =>
    schema.createIndex(`${table}_by_${name}`).on(table).columns(columns)
  const statements = [
    schema
      .createTable("traces")
      .addColumn("seq", serial, serialKey)
      .addColumn("id", "text", required)
      .addColumn("run", "text")
      .addColumn("conversation", "text")
      .addColumn("person", "text")
      .addColumn("has_root", "integer", required)
      .addColumn("records", "integer", required)
      .addColumn("bytes", "bigint", required)
      .addColumn("arrived", "integer", required)
      .addColumn("settled", "integer", required)
      .addColumn("received_at", "bigint", required)
      .addColumn("due_at", "bigint"),
    index("traces", "id", "id").unique(),
    index("traces", "run", "run", "received_at"),
    index("traces", "due", "due_at").where(sql.ref("due_at"), "is not", null),
    schema
      .createTable("pieces")
      .addColumn("trace", "bigint", (column) => bulkyOf("traces", column))
      .addColumn("digest", "text", required)
      .addColumn("encoding", "text", required)
      .addColumn("body", bytes, required)
      .$call(byDay("trace")),
    index("pieces", "trace", "trace", "digest").unique(),
    schema
      .createTable("live_runs")
      .addColumn("seq", serial, serialKey)
      .addColumn("id", "text", required)
      .addColumn("key", "text")
      .addColumn("service", "text")
      .addColumn("agent", "text")
      .addColumn("version", "text")
      .addColumn("person", "text")
      .addColumn("conversation", "text")
      .addColumn("verdict", "text", required)
      .addColumn("process", "text", required)
      .addColumn("started_at", "bigint", required)
      .addColumn("received_at", "bigint", required)
      .addColumn("revision", "integer", required)
      .addColumn("digest", "text", required)
      .addColumn("summary", "text", required),
    index("live_runs", "id", "id").unique(),
    index("live_runs", "key", "key").unique(),
    index("live_runs", "time", "started_at", "id"),
    index("live_runs", "arrival", "received_at"),
    ...["service", "agent", "version", "verdict", "process", "person", "conversation"].map((column) =>
      index("live_runs", column, column, "started_at", "id"),
    ),
    schema
      .createTable("live_bodies")
      .addColumn("run", rowId, (column) => bulkyOf("live_runs", column.primaryKey()))
      .addColumn("encoding", "text", required)
      .addColumn("body", bytes, required)
      .$call(byDay("run")),
    schema
      .createTable("live_texts")
      .addColumn("run", rowId, (column) => bulkyOf("live_runs", column.primaryKey()))
      .addColumn("text", "text", required)
      .$call(byDay("run")),
    schema
      .createTable("live_findings")
      .addColumn("run", "bigint", ofRun)
      .addColumn("rule", "text", required)
      .addColumn("started_at", "bigint", required)
      .addColumn("id", "text", required),
    index("live_findings", "run", "run"),
    index("live_findings", "rule", "rule", "started_at", "id"),
    schema
      .createTable("guard_sessions")
      .addColumn("id", "text", (column) => column.primaryKey().notNull())
      .addColumn("conversation", "text", required)
      .addColumn("person", "text")
      .addColumn("revision", "integer", required)
      .addColumn("updated_at", "bigint", required)
      .addColumn("encoding", "text", required)
      .addColumn("body", bytes, required),
    ...["conversation", "person", "updated_at"].map((column) => index("guard_sessions", column, column)),
  ]
  for (const statement of statements) await statement.execute()
  await dateKeys?.(db)
}
