import { randomInt } from "node:crypto"
import { type Packed, toKey, toKeyOrNull } from "./codec.ts"
import type { Access } from "./database.ts"
import { expireShares, type ShareChange, stillStands, writeShares } from "./guard-shares.ts"
import { encodeArrivals, insertArrivals } from "./traces/receive.ts"
import type { Arrival, ArrivalTerms } from "./traces/traffic.ts"

/** The latest entry of a session. */
export interface SessionHead extends Packed {
  revision: number
}

/** All that one request stores. */
export interface SessionAddition {
  /** The head that it follows, and the place at which that is kept from now on. */
  after: SessionHead & { place: number }
  entry: Packed
  shares: ShareChange
  telemetry?: { arrival: Arrival; terms: ArrivalTerms }
}

/** Sessions of the guard over HTTP, each a list of entries that only grows. The store cannot read them. */
export function sqlGuardSessions(access: Access) {
  const { read, write, holdNames, holdTraces, partitions } = access
  return {
    head: (id: string): Promise<SessionHead | undefined> =>
      read((queries) =>
        queries
          .selectFrom("guard_sessions")
          .select(["revision", "encoding", "body"])
          .where("id", "=", id)
          .executeTakeFirst(),
      ),
    /** In order, from the place `from` to the one before `to`. */
    entries: (id: string, from: number, to: number): Promise<Packed[]> =>
      read((queries) =>
        queries
          .selectFrom("guard_entries")
          .select(["encoding", "body"])
          .where("session", "=", id)
          .where("place", ">=", from)
          .where("place", "<", to)
          .orderBy("place")
          .execute(),
      ),
    /** Durable on return. False when the id is taken. `conversation` and `user` are what a deletion will name. */
    async create(
      id: string,
      session: Packed,
      { conversation, user }: { conversation: string; user?: string },
    ): Promise<boolean> {
      const owner = { conversation: toKey(conversation), person: toKeyOrNull(user) }
      // Random, so that a copy of a deleted session cannot replace a new one of the same id.
      const revision = randomInt(2 ** 30)
      const { numInsertedOrUpdatedRows } = await write(
        (transaction) =>
          transaction
            .insertInto("guard_sessions")
            .values({ id, ...owner, ...session, revision, updated_at: Date.now() })
            .onConflict((conflict) => conflict.doNothing())
            .executeTakeFirstOrThrow(),
        "beside",
      )
      return numInsertedOrUpdatedRows === 1n
    },
    /**
     * Stores all of it, or nothing. Durable on return. False when the session has another head by now, or the change of
     * the shares no longer stands.
     */
    async append(id: string, { after, entry, shares, telemetry }: SessionAddition): Promise<boolean> {
      const { revision, place, encoding, body } = after
      const arrivals = encodeArrivals(telemetry ? [telemetry.arrival] : [])
      if (telemetry) await partitions?.prepare()
      return write(async (transaction) => {
        if (!(await stillStands(transaction, shares, holdNames))) return false
        const { numUpdatedRows } = await transaction
          .updateTable("guard_sessions")
          .set({ ...entry, revision: revision + 1, updated_at: Date.now() })
          .where("id", "=", id)
          .where("revision", "=", revision)
          .executeTakeFirstOrThrow()
        if (numUpdatedRows !== 1n) return false
        await transaction.insertInto("guard_entries").values({ session: id, place, encoding, body }).execute()
        await writeShares(transaction, shares)
        if (telemetry) await insertArrivals(transaction, arrivals, telemetry.terms, holdTraces)
        return true
      }, "beside")
    },
    expireShares: (now: number): Promise<boolean> => expireShares(access, now),
  }
}
