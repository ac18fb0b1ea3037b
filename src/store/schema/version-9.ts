import type { Database, Queries } from "../database.ts"
import { createTable } from "./create.ts"

/** Lets a guard session grow by entries. The body of an earlier one is its first entry, as it stands. */
export async function toVersion9(transaction: Queries, ddl: Database["ddl"]): Promise<void> {
  await createTable(transaction, ddl, "guard_entries", {
    columns: { session: "text", place: "integer", encoding: "text", body: "bytes" },
    key: ["session", "place"],
    owner: "guard_sessions",
    indexes: { session: { on: ["session", "place"], unique: true } },
  })
}
