import type { Database as Connection } from "better-sqlite3"
import { type DatabaseConnection, type Driver, SqliteDialect, SqliteDriver, type TransactionSettings } from "kysely"
import { whenFree } from "./when-free.ts"

class ImmediateDriver extends SqliteDriver {
  readonly #connection: Connection

  constructor(connection: Connection) {
    super({ database: connection })
    this.#connection = connection
  }

  /** A plain BEGIN that reads and then writes fails at once if another process wrote in between. */
  override async beginTransaction(_: DatabaseConnection, settings?: TransactionSettings): Promise<void> {
    await whenFree(this.#connection, settings?.accessMode === "read only" ? "begin" : "begin immediate")
  }

  /** SQLite rolls back by itself on a full disk, and the error of a second rollback would hide that one. */
  override async rollbackTransaction(connection: DatabaseConnection): Promise<void> {
    if (this.#connection.inTransaction) await super.rollbackTransaction(connection)
  }
}

/** Kysely's SQLite dialect, with transactions that take the write lock as they begin. */
export class ImmediateDialect extends SqliteDialect {
  readonly #connection: Connection

  constructor(connection: Connection) {
    super({ database: connection })
    this.#connection = connection
  }

  override createDriver(): Driver {
    return new ImmediateDriver(this.#connection)
  }
}
