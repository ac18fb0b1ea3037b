import { groupBy } from "../../base/collections.ts"
import { ifIntact, packJson, parse, unpackJson } from "../codec.ts"
import { inSlices, insertAll, type Partitions, type Queries } from "../database.ts"
import { orderJobs } from "../judge/jobs.ts"
import { judgementRows, keepJudgements } from "../judge/labels.ts"
import type { ServedBody } from "../runs/read.ts"
import { insertIndexed } from "../runs/write.ts"
import { insertShares, outdatedTraces, selectTaken, sharesOfRuns } from "./live-shares.ts"
import { selectHolders, selectNamesakes } from "./read-traces.ts"
import type { Publication, PublishedRun } from "./traffic.ts"

type Encoded = ReturnType<typeof encodeRun>

/** Done before the write lock is taken. */
export function encodeRun(run: PublishedRun) {
  const { key, json, digest, summary, text, columns, findings, measures, shares, job } = run
  const row = {
    ...columns,
    key: key ?? null,
    revision: summary.revision ?? 0,
    digest,
    summary: JSON.stringify(summary),
  }
  return { row, findings, body: packJson(json), text, measures: JSON.stringify(measures), shares, job }
}

export async function writePublication(
  transaction: Queries,
  publication: Publication,
  runs: readonly Encoded[],
  partitions?: Partitions,
): Promise<boolean> {
  if (!(await isCurrent(transaction, publication))) return false
  await rewritePieces(transaction, publication)
  const replaced = publication.replaces.map(({ stamp }) => stamp)
  const sharesBefore = await sharesOfRuns(transaction, replaced)
  await inSlices(replaced, (slice) => transaction.deleteFrom("runs").where("seq", "in", slice))
  const own = await ownTraces(transaction, publication)
  const sharesAfter = runs.flatMap(({ shares }) => shares)
  const outdated = await outdatedTraces(transaction, sharesBefore, sharesAfter)
  await partitions?.release(transaction, "runs", replaced)
  const placed = await insertIndexed(
    transaction,
    runs,
    ({ row }) => new Error(`Two served runs have the id ${row.id}.`),
  )
  const ids = new Set(runs.map(({ row }) => row.id))
  const bodies = placed.map(([run, { body }]) => ({ run, ...body }))
  const texts = placed.map(([run, { text }]) => ({ run, text }))
  const measured = placed.map(([run, { measures }]) => ({ run, measures }))
  await insertAll(transaction, "live_bodies", bodies)
  await insertAll(transaction, "live_texts", texts)
  await insertAll(transaction, "live_measures", measured)
  await insertShares(transaction, placed)
  const gone = publication.replaces.flatMap(({ id }) => (ids.has(id) ? [] : id))
  await moveLabels(transaction, publication, new Set(gone))
  for (const table of ["judge_jobs", "labels", "judgements"] as const)
    await inSlices(gone, (slice) => transaction.deleteFrom(table).where("run", "in", slice))
  const kept = publication.replaces.flatMap(({ id }) => (ids.has(id) ? id : []))
  const labels = await inSlices(kept, (slice) =>
    transaction.selectFrom("labels").select("run").where("run", "in", slice),
  )
  for (const { row, body } of runs.filter(({ row }) => labels.some(({ run }) => run === row.id))) {
    const whole = unpackJson<ServedBody>(body)
    await keepJudgements(transaction, row.id, judgementRows("", whole, whole.grade))
  }
  const orders = runs.flatMap(({ job }) => job ?? [])
  await orderJobs(transaction, orders, publication.now)

  // Every row exists, so this is an update of many. A trace that has grown since it was read stays due, behind the others.
  const unused = { has_root: 0, records: 0, bytes: 0, received_at: 0 }
  // In the order in which ingest locks them, so that neither waits for the other for ever.
  const traces = [...own, ...outdated].sort((a, b) => (a.was.id < b.was.id ? -1 : 1))
  await inSlices(traces, (slice) =>
    transaction
      .insertInto("traces")
      .values(
        slice.map(({ was: { id }, run, settled, dueAt, isArriving }) => ({
          ...unused,
          id,
          run: run ?? null,
          arrived: settled,
          settled: isArriving ? settled - 1 : settled,
          due_at: dueAt ?? null,
        })),
      )
      .onConflict((conflict) =>
        conflict.column("id").doUpdateSet((row) => ({
          run: row.ref("excluded.run"),
          settled: row.ref("excluded.settled"),
          due_at: row
            .case()
            .when("traces.arrived", "=", row.ref("excluded.arrived"))
            .then(row.ref("excluded.due_at"))
            .when(row("traces.settled", "<", row.ref("excluded.arrived")).and("traces.due_at", "<", publication.now))
            .then(publication.now)
            .else(row.ref("traces.due_at"))
            .end(),
        })),
      ),
  )
  return true
}

/**
 * Another process may have changed the shares that these runs were graded beside. They are then graded again, and are
 * stored meanwhile: to refuse them would let only one process at a time get on, where all runs share one limit.
 */
async function ownTraces(transaction: Queries, { traces, runs, beside }: Publication): Promise<Publication["traces"]> {
  if (!beside || (await selectTaken(transaction, beside)).digest === beside.digest) return traces
  const limited = new Set(runs.flatMap(({ summary, shares }) => (shares.length > 0 ? summary.id : [])))
  return traces.map((trace) => (limited.has(trace.run ?? "") && !trace.isArriving ? { ...trace, dueAt: 0 } : trace))
}

/** Whether no run was written, and no trace settled or deleted, since they were read. */
async function isCurrent(transaction: Queries, { replaces, runs, traces, namesakes }: Publication): Promise<boolean> {
  // Another process may have begun a run of the same conversation under another key, with or without the user.
  for (const [name, found] of await selectNamesakes(transaction, namesakes?.names ?? [])) {
    const known = new Set(namesakes?.runs.get(name)?.map(({ key }) => key))
    if (found.some(({ key }) => !known.has(key))) return false
  }
  const ids = [...replaces.map(({ id }) => id), ...runs.map(({ summary }) => summary.id)]
  const keys = runs.flatMap(({ key }) => key ?? [])
  const holders = await selectHolders(transaction, ids, keys)
  if (holders.size !== replaces.length || replaces.some(({ id, stamp }) => holders.get(id)?.stamp !== stamp))
    return false
  const seqs = traces.map(({ was }) => was.seq)
  const present = await inSlices(seqs, (slice) =>
    transaction.selectFrom("traces").select(["seq", "run", "settled"]).where("seq", "in", slice),
  )
  const bySeq = new Map(present.map((row) => [row.seq, row]))
  return traces.every(({ was }) => {
    const row = bySeq.get(was.seq)
    return row?.settled === was.settled && row.run === (was.run ?? null)
  })
}

/** The labels of a run that has joined another go with its traces. They stay labels of the content that was seen. */
async function moveLabels(transaction: Queries, { traces }: Publication, gone: ReadonlySet<string>): Promise<void> {
  const heirs = new Map(traces.flatMap(({ was, run }) => (run && was.run && gone.has(was.run) ? [[was.run, run]] : [])))
  const rows = await inSlices([...heirs.keys()], (ids) =>
    transaction.selectFrom("labels").selectAll().where("run", "in", ids),
  )
  for (const { seq, run: old, label } of rows) {
    const run = heirs.get(old as string)
    const moved = ifIntact(() => JSON.stringify({ ...parse<object>(label), run })) ?? label
    await transaction.updateTable("labels").set({ run, label: moved }).where("seq", "=", seq).execute()
    await transaction
      .updateTable("judgements")
      .set({ run })
      .where("run", "=", old as string)
      .execute()
  }
}

/** A piece keeps its digest, by which a retry of its request is known. */
async function rewritePieces(transaction: Queries, { runs }: Publication): Promise<void> {
  const rewritten = runs.flatMap((run) => run.rewritten ?? [])
  for (const [id, own] of groupBy(rewritten, ({ trace }) => trace)) {
    const replacements = new Map(own.map(({ was, json }) => [was, json]))
    const rows = await transaction
      .selectFrom("pieces")
      .innerJoin("traces", "traces.seq", "pieces.trace")
      .select(["pieces.trace", "pieces.digest", "pieces.encoding", "pieces.body"])
      .where("traces.id", "=", id)
      .execute()
    for (const row of rows) {
      const json = replacements.get(JSON.stringify(ifIntact(() => unpackJson(row))))
      if (json === undefined) continue
      const piece = transaction.updateTable("pieces").set(packJson(json))
      await piece.where("trace", "=", row.trace).where("digest", "=", row.digest).execute()
    }
  }
}
