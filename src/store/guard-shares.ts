import { amountText, toAmount } from "../policy/limits/amount.ts"
import { DamagedRecord } from "./codec.ts"
import { type Access, insertAll, type Queries } from "./database.ts"
import type { Schema } from "./schema/tables.ts"

export type GuardShare = Schema["guard_shares"]

/** The shares of one rule and key that are later than `after`. */
export interface Window {
  account: string
  after?: number
}

/** What one request to the guard does to the limits across conversations. */
export interface ShareChange {
  /** The totals that its answer rests on. */
  windows: Window[]
  /** Whether the answer is right, given these totals. They cannot grow until the change is stored. */
  stands(totals: string[]): boolean
  taken: GuardShare[]
  /** The ids of shares. */
  givenBack: string[]
}

/** A server whose clock is behind still counts a share that has just expired for the others. */
const KEPT_LONGER_MS = 3_600_000
const DELETED_AT_ONCE = 500

/** Locks the accounts for the rest of the transaction. */
export async function stillStands(
  transaction: Queries,
  { windows, stands }: ShareChange,
  holdNames: Access["holdNames"],
): Promise<boolean> {
  if (windows.length === 0) return true
  const accounts = windows.map(({ account }) => account)
  await holdNames?.(transaction, accounts)
  const totals: string[] = []
  for (const window of windows) totals.push(await totalOf(transaction, window))
  return stands(totals)
}

/** The database only counts, since SQLite cannot add decimals exactly. */
async function totalOf(transaction: Queries, { account, after }: Window): Promise<string> {
  const rows = await transaction
    .selectFrom("guard_shares")
    .select(({ fn }) => ["amount", fn.countAll().as("count")])
    .where("account", "=", account)
    .$if(after !== undefined, (query) => query.where("taken_at", ">", after as number))
    .groupBy("amount")
    .execute()
  return amountText(rows.reduce((total, { amount, count }) => total + storedAmount(amount) * BigInt(count), 0n))
}

export function storedAmount(text: string): bigint {
  const amount = toAmount(text)
  if (amount === undefined) throw new DamagedRecord("the amount that a call took of a limit is not a number")
  return amount
}

export async function writeShares(transaction: Queries, { taken, givenBack }: ShareChange): Promise<void> {
  await insertAll(transaction, "guard_shares", taken)
  if (givenBack.length > 0) await transaction.deleteFrom("guard_shares").where("id", "in", givenBack).execute()
}

/** Deletes some shares whose windows have passed, and says whether there may be more. */
export async function expireShares({ read, write }: Access, now: number): Promise<boolean> {
  const old = await read((queries) =>
    queries
      .selectFrom("guard_shares")
      .select("id")
      .where("expires_at", "<", now - KEPT_LONGER_MS)
      .limit(DELETED_AT_ONCE)
      .execute(),
  )
  const ids = old.map(({ id }) => id)
  if (ids.length > 0)
    await write((transaction) => transaction.deleteFrom("guard_shares").where("id", "in", ids).execute())
  return ids.length === DELETED_AT_ONCE
}
