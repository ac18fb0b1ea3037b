import { toKey } from "../codec.ts"
import { inSlices, type Partitions, type Queries } from "../database.ts"
import { outdatedTraces, sharesOfRuns } from "../traces/live-shares.ts"
import type { Forgetting, Owner } from "../traces/traffic.ts"
import { servedRuns } from "./read.ts"

/** So that ingest never waits long for the lock. */
const AT_ONCE = 200

/** The ids of an owner's runs, and of all their traces, each of which may once have been a run. */
export async function selectOwned(queries: Queries, owner: Owner): Promise<string[]> {
  const { runs, traces } = named(queries, owner)
  const anonymous = "user" in owner ? await anonymousTurns(queries, owner.user).execute() : []
  const loose = [...anonymous, ...(await traces.execute())].flatMap(({ run }) => run ?? [])
  const ids = [...new Set([...(await runs.execute()).map(({ id }) => id), ...loose])]
  const held = await inSlices(ids, (slice) => queries.selectFrom("traces").select("id").where("run", "in", slice))
  return [...ids, ...held.map(({ id }) => id)]
}

/** Deletes some of what is named. Gives how many runs went, or nothing once there was nothing left. */
export async function deleteSome(
  transaction: Queries,
  what: Forgetting,
  partitions?: Partitions,
): Promise<number | undefined> {
  const { runs, traces, sessions } = named(transaction, what)
  // These go first, since only the user's own rows lead to them.
  if ("user" in what)
    await transaction
      .deleteFrom("guard_sessions")
      .where("person", "is", null)
      .where("conversation", "in", soleConversations(transaction, what.user))
      .execute()
  const anonymous = "user" in what ? await anonymousTurns(transaction, what.user).limit(AT_ONCE).execute() : []
  const loose = anonymous.length > 0 ? anonymous : await traces.limit(AT_ONCE).execute()
  const own = anonymous.length > 0 ? [] : await runs.limit(AT_ONCE).execute()
  const ids = [...own.map(({ id }) => id), ...loose.flatMap(({ run }) => run ?? [])]
  if (ids.length + loose.length === 0) {
    const { numDeletedRows } = await transaction
      .deleteFrom("guard_sessions")
      .where("id", "in", sessions.limit(AT_ONCE))
      .executeTakeFirstOrThrow()
    return numDeletedRows < AT_ONCE ? undefined : 0
  }
  const deleting = transaction.deleteFrom("traces").returning(["seq", "id"])
  const tracesGone = [
    ...(await inSlices(loose, (slice) => deleting.where("seq", "in", seqsOf(slice)))),
    ...(await inSlices(ids, (slice) => deleting.where("run", "in", slice))),
  ]
  // A score that waits to be sent may name a run that has since joined this one.
  const names = [...ids, ...tracesGone.map(({ id }) => id)]
  await inSlices(names, (slice) => transaction.deleteFrom("outbox").where("run", "in", slice))
  for (const table of ["judge_jobs", "labels", "judgements"] as const)
    await inSlices(ids, (slice) => transaction.deleteFrom(table).where("run", "in", slice))
  // A run that expires leaves the verdicts of later ones as they are, or each would be graded again as it grew old.
  const freed = "before" in what ? [] : await sharesOfRuns(transaction, await servedSeqs(transaction, ids))
  const runsGone = await inSlices(ids, (slice) =>
    transaction.deleteFrom("runs").where("evaluation", "is", null).where("id", "in", slice).returning("seq"),
  )
  await inSlices(await outdatedTraces(transaction, freed, []), (slice) =>
    transaction
      .updateTable("traces")
      .set({ due_at: 0 })
      .where("seq", "in", seqsOf(slice.map(({ was }) => was)))
      .whereRef("arrived", "=", "settled"),
  )
  const before = "before" in what ? what.before : undefined
  await partitions?.release(transaction, "traces", seqsOf(tracesGone), before)
  await partitions?.release(transaction, "runs", seqsOf(runsGone), before)
  return runsGone.length
}

const seqsOf = (rows: readonly { seq: number }[]): number[] => rows.map(({ seq }) => seq)

async function servedSeqs(queries: Queries, ids: readonly string[]): Promise<number[]> {
  return seqsOf(await inSlices(ids, (slice) => servedRuns(queries).select("seq").where("id", "in", slice)))
}

/** A trace that has not settled has no service on record, so a conversation id that any other user has is left out. */
function soleConversations(transaction: Queries, user: string) {
  const conversations = transaction.selectFrom("traces").select("conversation").where("conversation", "is not", null)
  const own = conversations.where("person", "=", toKey(user))
  return own.where(
    "conversation",
    "not in",
    conversations.where("person", "!=", toKey(user)).where("conversation", "in", own),
  )
}

/** The turns with no user that have yet to join a user's run, because they or the user's own have not settled. */
function anonymousTurns(transaction: Queries, user: string) {
  const person = toKey(user)
  return transaction
    .selectFrom("traces")
    .leftJoin("runs", (join) => join.onRef("runs.id", "=", "traces.run").on("runs.evaluation", "is", null))
    .select(["traces.seq", "traces.run"])
    .where("traces.person", "is", null)
    .where("runs.person", "is", null)
    .where("traces.conversation", "in", soleConversations(transaction, user))
    .where(({ not, exists, selectFrom }) =>
      not(
        exists(
          selectFrom("runs as named")
            .select("named.id")
            .where("named.evaluation", "is", null)
            .whereRef("named.conversation", "=", "runs.conversation")
            .where("named.person", "=", person)
            .whereRef("named.service", "is distinct from", "runs.service"),
        ),
      ),
    )
}

function named(transaction: Queries, what: Forgetting) {
  const runs = servedRuns(transaction).select("id")
  const traces = transaction.selectFrom("traces").select(["seq", "run"])
  const sessions = transaction.selectFrom("guard_sessions").select("id")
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
                .whereRef("traces.run", "=", "runs.id")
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
    runs: runs.where(column, "=", toKey(value)),
    traces: traces.where(column, "=", toKey(value)),
    sessions: sessions.where(column, "=", toKey(value)),
  }
}
