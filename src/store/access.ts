import { DamagedRecord, damagedStore } from "./codec.ts"
import type { Access, Database } from "./database.ts"
import { checkVersion, migrate } from "./schema/migrate.ts"

export interface Opened extends Access {
  /** Throws the error, explained. */
  fail(error: unknown): never
  close(): Promise<void>
}

/** Brings the database up to date, and from then on owns it. */
export async function accessTo(database: Database): Promise<Opened> {
  const { name, queries, now, partitions, holdTraces, holdNames } = database
  const fail = (error: unknown): never => {
    throw error instanceof DamagedRecord ? damagedStore(name, error) : database.explain(error)
  }
  const read: Access["read"] = (query) => query(queries).catch(fail)
  const write: Access["write"] = (change, overlap = "in turn") =>
    queries
      .transaction()
      .execute(async (transaction) => {
        await database.beginWrite?.(transaction, overlap)
        // A newer release may have upgraded the store since it was opened.
        await checkVersion(transaction, name)
        return change(transaction)
      })
      .catch(fail)

  try {
    await migrate(database)
  } catch (error) {
    await queries.destroy()
    fail(error)
  }
  const close = (): Promise<void> => queries.destroy().catch(fail)
  return { read, write, fail, now, partitions, holdTraces, holdNames, scrub: () => read(database.scrub), close }
}
