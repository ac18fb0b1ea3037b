import { inject } from "vitest"
import { createDatabase } from "./services.ts"

export const KEY = "0123456789abcdef".repeat(4)

/** Whether these tests run in the project that starts PostgreSQL. */
export const onPostgres = () => inject("postgres") !== undefined

export const newDatabase = (clauses) => createDatabase(inject("postgres"), clauses)

/** Runs one statement, and gives its rows. */
export async function query(url, text, values) {
  const { Client } = (await import("pg")).default
  const client = new Client(url)
  await client.connect()
  return (await client.query(text, values).finally(() => client.end())).rows
}
