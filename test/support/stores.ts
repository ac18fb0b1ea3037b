import { readdirSync, readFileSync } from "node:fs"
import { join } from "node:path"
import { inject } from "vitest"
import { createDatabase } from "./services.ts"

export const KEY = "0123456789abcdef".repeat(4)

/** Whether these tests run in the project that starts PostgreSQL. */
export const onPostgres = () => inject("postgres") !== undefined

export const newDatabase = (clauses) => createDatabase(inject("postgres"), clauses)

const isUrl = (store) => store.startsWith("postgres:")

/** Runs one statement on the default project's tables, behind the product's back, and gives its rows. */
export async function query(store, text) {
  if (!isUrl(store)) {
    const database = new (await import("better-sqlite3")).default(join(store, "store.db"))
    const statement = database.prepare(text)
    const rows = statement.reader ? statement.all() : statement.run()
    database.close()
    return rows
  }
  const client = new (await import("pg")).default.Client({ connectionString: store, options: "-c search_path=nofluke" })
  await client.connect()
  return (await client.query(text).finally(() => client.end())).rows
}

/** All that a store holds: every byte of a folder's files, or every value in a database. */
export async function bytesIn(store) {
  if (!isUrl(store)) {
    const files = readdirSync(store, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile())
    return Buffer.concat(files.map(({ parentPath, name }) => readFileSync(join(parentPath, name))))
  }
  const values = []
  const tables = await query(store, "select schemaname, tablename from pg_tables where schemaname like 'nofluke%'")
  for (const { schemaname, tablename } of tables)
    values.push(...(await query(store, `select * from "${schemaname}"."${tablename}"`)).flatMap(Object.values))
  return Buffer.concat(values.map((value) => (Buffer.isBuffer(value) ? value : Buffer.from(JSON.stringify(value)))))
}
