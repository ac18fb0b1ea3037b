import { keyOf } from "../codec.ts"
import type { Queries } from "../database.ts"
import type { Forgetting } from "./traffic.ts"

/** So that ingest never waits long for the lock. */
const AT_ONCE = 200

/** Deletes some of what is named. Gives how many runs went, or nothing once there was nothing left. */
export async function deleteSome(transaction: Queries, what: Forgetting): Promise<number | undefined> {
  const { runs, traces, sessions } = named(transaction, what)
  const loose = await traces.limit(AT_ONCE).execute()
  const ids = [...(await runs.limit(AT_ONCE).execute()).map(({ id }) => id), ...loose.flatMap(({ run }) => run ?? [])]
  if (ids.length + loose.length === 0) {
    await sessions.execute()
    return undefined
  }
  if (loose.length > 0)
    await transaction
      .deleteFrom("traces")
      .where(
        "seq",
        "in",
        loose.map(({ seq }) => seq),
      )
      .execute()
  if (ids.length === 0) return 0
  for (const table of ["traces", "judge_jobs", "outbox", "labels", "judgements"] as const)
    await transaction.deleteFrom(table).where("run", "in", ids).execute()
  const { numDeletedRows } = await transaction.deleteFrom("live_runs").where("id", "in", ids).executeTakeFirstOrThrow()
  return Number(numDeletedRows)
}

function named(transaction: Queries, what: Forgetting) {
  const runs = transaction.selectFrom("live_runs").select("id")
  const traces = transaction.selectFrom("traces").select(["seq", "run"])
  const sessions = transaction.deleteFrom("guard_sessions")
  if ("before" in what) {
    return {
      // What has just arrived for an old run must not go with it.
      runs: runs
        .where("received_at", "<", what.before)
        .where(({ not, exists, selectFrom }) =>
          not(
            exists(
              selectFrom("traces")
                .select("traces.seq")
                .whereRef("traces.run", "=", "live_runs.id")
                .where("traces.received_at", ">=", what.before),
            ),
          ),
        ),
      traces: traces.where("run", "is", null).where("received_at", "<", what.before),
      sessions: sessions.where("updated_at", "<", what.before),
    }
  }
  const [column, value] =
    "user" in what ? (["person", what.user] as const) : (["conversation", what.conversation] as const)
  return {
    runs: runs.where(column, "=", keyOf(value)),
    traces: traces.where(column, "=", keyOf(value)),
    sessions: sessions.where(column, "=", keyOf(value)),
  }
}
