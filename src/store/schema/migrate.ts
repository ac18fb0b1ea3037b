import { InputError } from "../../base/errors.ts"
import type { Database, Queries } from "../database.ts"
import { createSchema } from "./create.ts"
import { toVersion7 } from "./version-7.ts"
import { toVersion8 } from "./version-8.ts"
import { toVersion9 } from "./version-9.ts"

type Migration = (transaction: Queries, ddl: Database["ddl"]) => Promise<void>

/** The version of the first release. */
const OLDEST = 6

/** Each makes the next version. Add to the end, and never change what a released one does. */
export const MIGRATIONS: readonly Migration[] = [toVersion7, toVersion8, toVersion9]

/** Makes the store, or brings it up to date, in one transaction, so that an interruption leaves it as it was. */
export async function migrate(database: Database, migrations = MIGRATIONS): Promise<void> {
  const latest = OLDEST + migrations.length
  const versionIn = async (queries: Queries): Promise<number> =>
    (await database.hasTable(queries, "migrations")) ? checkVersion(queries, database.name, latest) : 0

  // A store that is up to date opens without waiting for another process's write.
  if ((await versionIn(database.queries)) === latest) return
  await database.queries.transaction().execute(async (transaction) => {
    await database.beginMigration(transaction)
    // Another process may have migrated while this one waited for the lock.
    const version = await versionIn(transaction)
    if (version === latest) return
    if (version === 0) {
      await transaction.schema
        .createTable("migrations")
        .addColumn("version", "integer", (column) => column.primaryKey())
        .addColumn("applied_at", "text", (column) => column.notNull())
        .execute()
      await createSchema(transaction, database.ddl)
    } else for (const migration of migrations.slice(version - OLDEST)) await migration(transaction, database.ddl)
    await transaction
      .insertInto("migrations")
      .values({ version: latest, applied_at: new Date().toISOString() })
      .execute()
  })
}

/** The store's version, if this release can use it. */
export async function checkVersion(queries: Queries, name: string, latest?: number): Promise<number> {
  const row = await queries
    .selectFrom("migrations")
    .select(({ fn }) => fn.max("version").as("version"))
    .executeTakeFirst()
  const version = row?.version ?? 0
  refuseVersion(version, name, latest)
  return version
}

export function refuseVersion(version: number, name: string, latest = OLDEST + MIGRATIONS.length): void {
  if (version > latest)
    throw new InputError(
      `${name} was written by a newer nofluke (store version ${version}; this release reads up to ${latest}). ` +
        "Upgrade nofluke, or choose another store with --store.",
    )
  if (version < OLDEST)
    throw new InputError(
      `${name} was written before the first release of nofluke (store version ${version}; this release reads ${OLDEST} and later). ` +
        "Open it once with nofluke 0.1.0, which upgrades it, or choose another store with --store.",
    )
}
