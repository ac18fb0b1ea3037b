import { randomInt } from "node:crypto"
import { type Packed, toKey, toKeyOrNull } from "./codec.ts"
import type { Access } from "./database.ts"
import { expireShares, type ShareChange, stillStands, writeShares } from "./guard-shares.ts"

/** Sessions of the guard over HTTP. The store cannot read them. */
export function sqlGuardSessions(access: Access) {
  const { read, write, holdNames } = access
  return {
    get: (id: string): Promise<(Packed & { revision: number }) | undefined> =>
      read((queries) =>
        queries
          .selectFrom("guard_sessions")
          .select(["revision", "encoding", "body"])
          .where("id", "=", id)
          .executeTakeFirst(),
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
     * Stores the session and its change of the shares, or neither. Durable on return. False when the stored revision is
     * no longer this one, or the change no longer stands.
     */
    replace: (id: string, session: Packed, revision: number, shares: ShareChange): Promise<boolean> =>
      write(async (transaction) => {
        if (!(await stillStands(transaction, shares, holdNames))) return false
        const { numUpdatedRows } = await transaction
          .updateTable("guard_sessions")
          .set({ ...session, revision: revision + 1, updated_at: Date.now() })
          .where("id", "=", id)
          .where("revision", "=", revision)
          .executeTakeFirstOrThrow()
        if (numUpdatedRows === 1n) await writeShares(transaction, shares)
        return numUpdatedRows === 1n
      }, "beside"),
    expireShares: (now: number): Promise<boolean> => expireShares(access, now),
  }
}
