import { hash } from "node:crypto"
import { sql } from "kysely"
import type { Queries } from "../database.ts"
import { LOCK_TIMEOUT_SECONDS } from "./errors.ts"

/** Every write passes the gate, and one that is alone shuts it. */
const [GATE, TURN, PARTITIONS] = [0, 1, 2]
const LOCKS = {
  beside: [["pg_advisory_xact_lock_shared", GATE]],
  "in turn": [
    ["pg_advisory_xact_lock_shared", GATE],
    ["pg_advisory_xact_lock", TURN],
  ],
  alone: [["pg_advisory_xact_lock", GATE]],
  partitions: [["pg_advisory_xact_lock", PARTITIONS]],
} as const

/** Holds until the transaction ends, and nothing of it stays on the connection. */
export async function lock(transaction: Queries, schema: string, kind: keyof typeof LOCKS): Promise<void> {
  const space = hash("sha256", schema, "buffer").readInt32BE()
  const timeout = sql.lit(`${LOCK_TIMEOUT_SECONDS}s`)
  const locks = LOCKS[kind].map(([take, key]) => sql`${sql.raw(take)}(${space}::int, ${sql.lit(key)})`)
  await sql`select
    set_config('lock_timeout', ${timeout}, true),
    set_config('idle_in_transaction_session_timeout', ${timeout}, true),
    case current_setting('synchronous_commit') when 'off' then set_config('synchronous_commit', 'on', true) end,
    ${sql.join(locks)}`.execute(transaction)
}

/** Always in one order, so that two transactions never wait for each other. Two names may share a lock. */
export async function lockNames(transaction: Queries, schema: string, names: readonly string[]): Promise<void> {
  const keys = names.map((name) => String(hash("sha256", `${schema} ${name}`, "buffer").readBigInt64BE()))
  for (const key of keys.sort()) await sql`select pg_advisory_xact_lock(${key}::bigint)`.execute(transaction)
}
