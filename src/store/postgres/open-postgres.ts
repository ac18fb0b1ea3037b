import { Kysely, type Selectable, sql } from "kysely"
import { InputError } from "../../base/errors.ts"
import { NoStore } from "../codec.ts"
import type { Database } from "../database.ts"
import { DEFAULT_PROJECT } from "../projects/project-name.ts"
import { BULKY, type Schema } from "../schema/tables.ts"
import { lock, lockNames } from "./locks.ts"
import { dateKeys, dayPartitions, KEYS_PER_DAY } from "./partitions.ts"
import { sharedPool, storeDialect } from "./pool.ts"

/** Each project has a schema of its own, so that no query can forget to name the project. */
export async function openPostgres(url: string, name: string, project: string, create: boolean): Promise<Database> {
  const schema = project === DEFAULT_PROJECT ? "nofluke" : `nofluke_project_${project}`
  const queries = new Kysely<Schema>({ dialect: storeDialect(sharedPool(url.trim(), name)) }).withSchema(schema)
  const database: Database = {
    name,
    queries,
    ddl: {
      types: { bytes: "bytea", serial: "bigserial", rowid: "bigint" },
      serialKey: (column) => column.primaryKey(),
      dateKeys: (transaction) => dateKeys(transaction, schema),
      async renameTable(transaction, from, to) {
        const table = sql.id(schema, to)
        await sql`alter table ${sql.id(schema, from)} rename to ${sql.id(to)}`.execute(transaction)
        const counter = sql.id(schema, `${from}_seq_seq`)
        await sql`alter sequence if exists ${counter} rename to ${sql.id(`${to}_seq_seq`)}`.execute(transaction)
        const { rows } = await sql<{ name: string }>`select conname as name from pg_constraint
          where conrelid = ${`"${schema}".${to}`}::regclass and starts_with(conname, ${from})`.execute(transaction)
        for (const { name } of rows) {
          const renamed = sql.id(to + name.slice(from.length))
          await sql`alter table ${table} rename constraint ${sql.id(name)} to ${renamed}`.execute(transaction)
        }
      },
      async analyse(transaction, tables) {
        await sql`analyze ${sql.join(tables.map((table) => sql.id(schema, table)))}`.execute(transaction)
      },
    },
    now: sql`(extract(epoch from clock_timestamp()) * 1000)::bigint`,
    partitions: dayPartitions(queries, schema),
    async hasTable(within, table) {
      const found = sql`select from pg_tables where schemaname = ${schema} and tablename = ${table}`
      return (await found.execute(within)).rows.length > 0
    },
    async beginMigration(transaction) {
      await lock(transaction, schema, "alone")
      // Even "if not exists" needs the right to create schemas.
      const { rows } = await sql`select from pg_namespace where nspname = ${schema}`.execute(transaction)
      if (rows.length === 0) await transaction.schema.createSchema(schema).execute()
    },
    beginWrite: (transaction, overlap) => lock(transaction, schema, overlap),
    async beginSnapshot(transaction) {
      // No snapshot outlasts the dropping of a partition, so that has to wait.
      const tables = BULKY.map(({ table }) => sql.id(schema, table))
      await sql`lock table ${sql.join(tables)} in access share mode`.execute(transaction)
    },
    async holdTraces(transaction, ids, now) {
      const next = sql`${sql.id(schema, "today")}() * ${sql.lit(KEYS_PER_DAY)}
        + nextval(${`"${schema}".traces_seq_seq`}::regclass)`
      const held = sql<Selectable<Schema["traces"]>>`
        with given as materialized (select id, ${next} as seq from unnest(${ids}::text[]) as id)
        insert into ${sql.id(schema, "traces")} (seq, id, has_root, records, bytes, arrived, settled, received_at)
        select seq, id, 0, 0, 0, 0, 0, ${now} from given order by id collate "C"
        on conflict (id) do update set arrived = traces.arrived returning *`
      return (await held.execute(transaction)).rows
    },
    holdNames: (transaction, names) => lockNames(transaction, schema, names),
    async resumeSerial(transaction, table) {
      await sql`select setval(${`"${schema}".${table}_seq_seq`}::regclass, greatest(1, max(seq % ${sql.lit(KEYS_PER_DAY)})))
        from ${sql.id(schema, table)}`.execute(transaction)
    },
    // PostgreSQL reuses the space when it vacuums, and overwrites nothing before.
    scrub: async () => {},
    explain: (error) => error,
  }
  try {
    const { rows } = await sql<{ server_encoding: string }>`show server_encoding`.execute(queries)
    const encoding = rows[0]?.server_encoding
    if (encoding !== "UTF8")
      throw new InputError(`${name} has the encoding ${encoding}, and cannot keep all text. Create it with UTF8.`)
    if (!create && !(await database.hasTable(queries, "migrations"))) throw new NoStore(name)
    return database
  } catch (error) {
    await queries.destroy()
    throw error
  }
}
