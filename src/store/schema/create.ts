import { type ColumnDataType, type ColumnDefinitionBuilder, sql } from "kysely"
import type { Database, Queries } from "../database.ts"
import { type ColumnType, type IndexDefinition, TABLES, type TableDefinition } from "./tables.ts"

/** Makes a new store at the current version. */
export async function createSchema(transaction: Queries, ddl: Database["ddl"]): Promise<void> {
  for (const [name, table] of Object.entries(TABLES)) await createTable(transaction, ddl, name, table)
  await ddl.dateKeys?.(transaction)
}

export async function createTable(
  transaction: Queries,
  ddl: Database["ddl"],
  name: string,
  { columns, key, references = {}, owner, bulky, indexes = {} }: TableDefinition,
): Promise<void> {
  const types: Record<ColumnType, ColumnDataType> = {
    ...ddl.types,
    integer: "integer",
    bigint: "bigint",
    real: "double precision",
    text: "text",
  }
  const isPartitioned = bulky && ddl.dateKeys
  let table = transaction.schema.createTable(name)
  for (const [column, type] of Object.entries(columns)) {
    const constrain = (plain: ColumnDefinitionBuilder): ColumnDefinitionBuilder => {
      if (type === "serial") return ddl.serialKey(plain)
      let made = type.endsWith("?") ? plain : plain.notNull()
      if (key.length === 1 && column === key[0]) made = made.primaryKey()
      // A foreign key would delete row by row what dropping a partition takes at once.
      if (owner && column === key[0] && !isPartitioned)
        return made.references(`${owner}.${TABLES[owner].key[0]}`).onDelete("cascade")
      return references[column] ? made.references(references[column]) : made
    }
    table = table.addColumn(column, types[type.replace("?", "") as ColumnType], constrain)
  }
  await (isPartitioned ? table.modifyEnd(sql`partition by range (${sql.ref(key[0] as string)})`) : table).execute()
  await createIndexes(transaction, name, indexes)
}

export async function createIndexes(
  transaction: Queries,
  table: string,
  indexes: Record<string, IndexDefinition>,
): Promise<void> {
  for (const [name, { on, unique, where }] of Object.entries(indexes)) {
    const plain = transaction.schema
      .createIndex(`${table}_by_${name}`)
      .on(table)
      .columns([...on])
    const index = unique ? plain.unique() : plain
    await (where ? index.where(sql.raw<boolean>(where)) : index).execute()
  }
}
