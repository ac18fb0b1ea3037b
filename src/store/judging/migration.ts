import { type ColumnDefinitionBuilder, sql } from "kysely"
import type { Migration } from "../migrations.ts"

const required = (column: ColumnDefinitionBuilder): ColumnDefinitionBuilder => column.notNull()

export const judging: Migration = async ({ schema }, { serial, serialKey }) => {
  const statements = [
    schema
      .createTable("judge_memory")
      .addColumn("key", "text", (column) => column.primaryKey().notNull())
      .addColumn("value", "text", required)
      .addColumn("kept_at", "bigint", required),
    schema
      .createTable("judgements")
      .addColumn("seq", serial, serialKey)
      .addColumn("subject", "text", required)
      .addColumn("question", "text", required)
      .addColumn("evaluation", "text", required)
      .addColumn("judgement", "text", required),
    schema.createIndex("judgements_by_subject").on("judgements").columns(["subject", "question"]),
    schema
      .createTable("labels")
      .addColumn("seq", serial, serialKey)
      .addColumn("subject", "text", required)
      .addColumn("question", "text", required)
      .addColumn("label", "text", required),
    schema.createIndex("labels_by_subject").on("labels").columns(["subject", "question"]),
  ]
  for (const statement of statements) await statement.execute()
}

export const servedLabels: Migration = async ({ schema }) => {
  for (const table of ["labels", "judgements"]) {
    await schema.alterTable(table).addColumn("run", "text").execute()
    await schema.createIndex(`${table}_by_run`).on(table).column("run").where(sql.ref("run"), "is not", null).execute()
  }
}
