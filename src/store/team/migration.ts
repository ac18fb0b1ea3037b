import type { ColumnDefinitionBuilder } from "kysely"
import type { Migration } from "../migrations.ts"

const required = (column: ColumnDefinitionBuilder): ColumnDefinitionBuilder => column.notNull()
const key = (column: ColumnDefinitionBuilder): ColumnDefinitionBuilder => column.primaryKey().notNull()

export const team: Migration = async ({ schema }, { bytes }) => {
  const statements = [
    schema.createTable("projects").addColumn("name", "text", key).addColumn("created_at", "bigint", required),
    schema
      .createTable("tokens")
      .addColumn("id", "text", key)
      .addColumn("hash", "text", required)
      .addColumn("record", "text", required)
      .addColumn("created_at", "bigint", required)
      .addColumn("revoked_at", "bigint"),
    schema.createTable("settings").addColumn("name", "text", key).addColumn("value", "text", required),
    schema
      .createTable("members")
      .addColumn("id", "text", key)
      .addColumn("record", "text", required)
      .addColumn("expires_at", "bigint", required),
    schema
      .createTable("trials")
      .addColumn("id", "text", key)
      .addColumn("owner", "text", required)
      .addColumn("given", "text", required)
      .addColumn("holder", "text")
      .addColumn("starts", "integer", required)
      .addColumn("encoding", "text")
      .addColumn("body", bytes),
    schema.createIndex("trials_by_owner").on("trials").columns(["owner", "encoding"]),
  ]
  for (const statement of statements) await statement.execute()
}
