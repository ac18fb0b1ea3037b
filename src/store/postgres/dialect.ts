import {
  type DatabaseConnection,
  type Driver,
  PostgresDialect,
  PostgresDriver,
  type PostgresPool,
  PostgresQueryCompiler,
  type QueryCompiler,
  type TransactionSettings,
} from "kysely"

class CommittedDriver extends PostgresDriver {
  /** What is read after a lock was won must be fresh, whatever the database's default. */
  override beginTransaction(connection: DatabaseConnection, settings: TransactionSettings): Promise<void> {
    return super.beginTransaction(connection, {
      ...settings,
      isolationLevel: settings.isolationLevel ?? "read committed",
    })
  }
}

class NumberCompiler extends PostgresQueryCompiler {
  /** A parameter takes the type of its column, and a bigint refuses a time with a fraction. */
  protected override appendValue(parameter: unknown): void {
    super.appendValue(parameter)
    if (typeof parameter === "number" && !Number.isSafeInteger(parameter)) this.append("::float8")
  }
}

/** Kysely's PostgreSQL dialect, made to read queries as SQLite does. */
export class StoreDialect extends PostgresDialect {
  readonly #pool: PostgresPool

  constructor(pool: PostgresPool) {
    super({ pool })
    this.#pool = pool
  }

  override createDriver(): Driver {
    return new CommittedDriver({ pool: this.#pool })
  }

  override createQueryCompiler(): QueryCompiler {
    return new NumberCompiler()
  }
}
