import type { Insertable } from "kysely"
import { InputError, messageOf } from "../../base/errors.ts"
import { digest, type Packed, packJson, toKey } from "../codec.ts"
import { inSlices, insertAll, type Queries } from "../database.ts"
import { type JudgementRow, judgementRows } from "../judge/labels.ts"
import type { Schema } from "../schema/tables.ts"
import type { GradedRun } from "./graded-run.ts"
import { type FindingRow, findingRows, runColumns } from "./summary.ts"

/** What every graded run has in the store, whichever table holds its body. */
interface IndexedRun {
  row: Insertable<Schema["runs"]>
  findings: FindingRow[]
}

/** Gives each run with its `seq`. A run whose id is taken is passed to `refuse`. */
export async function insertIndexed<Indexed extends IndexedRun>(
  transaction: Queries,
  runs: readonly Indexed[],
  refuse: (run: Indexed) => Error,
): Promise<[seq: number, run: Indexed][]> {
  // A repeated id is found by its missing row, which names it and needs no database's error codes.
  const inserted = await inSlices(runs, (slice) =>
    transaction
      .insertInto("runs")
      .values(slice.map(({ row }) => row))
      .onConflict((conflict) => conflict.doNothing())
      .returning(["id", "seq"]),
  )
  const unclaimed = new Map(inserted.map(({ id, seq }) => [id, seq]))
  const placed = runs.map((run): [number, Indexed] => {
    const seq = unclaimed.get(run.row.id)
    if (seq === undefined) throw refuse(run)
    unclaimed.delete(run.row.id)
    return [seq, run]
  })
  await insertFindings(transaction, placed)
  return placed
}

async function insertFindings(transaction: Queries, placed: readonly [number, IndexedRun][]): Promise<void> {
  const rows = placed.flatMap(([run, { row, findings }]) => {
    const order = row.evaluation ? undefined : { started_at: row.started_at, id: row.id }
    return findings.map((finding, place) => ({ run, place, ...finding, ...order }))
  })
  await insertAll(transaction, "findings", rows)
}

/** Runs of one evaluation. */
interface Batch {
  runs: (IndexedRun & { id: string; body: Packed & { prompt: string | null } })[]
  prompts: Schema["prompts"][]
  judgements: JudgementRow[]
}

/** The costly half of storing, kept apart so that it is done before the write lock is taken. */
export function encodeRuns(evaluation: { id: string; seq: number }, graded: readonly GradedRun[]): Batch {
  const now = Date.now()
  const prompts = new Map<string, Schema["prompts"]>()
  const hashOf = (system: string): string => {
    let prompt = prompts.get(system)
    if (!prompt) {
      const json = JSON.stringify(system)
      prompt = { hash: digest(json), ...packJson(json) }
      prompts.set(system, prompt)
    }
    return prompt.hash
  }
  const runs = graded.map((one) => {
    const { run, result } = one
    const prompt = run.system === undefined ? null : hashOf(run.system)
    try {
      const own = {
        ...{ evaluation: evaluation.seq, revision: 0, digest: "", summary: JSON.stringify(result) },
        case_id: run.case === undefined || run.variant !== undefined ? undefined : toKey(run.case),
        retest: result.retest && 1,
      }
      return {
        id: run.id,
        row: Object.assign(runColumns(one, now), own),
        findings: findingRows(run, result),
        body: { prompt, ...packJson(JSON.stringify(prompt === null ? run : { ...run, system: null })) },
      }
    } catch (cause) {
      const where = run.origin === undefined ? "" : ` (${run.origin})`
      const why = cause instanceof RangeError ? "it is too large or too deeply nested" : messageOf(cause)
      throw new InputError(`Run "${run.id}"${where} cannot be stored as JSON: ${why}.`, { cause })
    }
  })
  return {
    runs,
    prompts: [...prompts.values()],
    judgements: graded.flatMap(({ run, result }) => judgementRows(evaluation.id, run, result)),
  }
}

export async function insertRuns(transaction: Queries, batch: Batch): Promise<void> {
  await insertShared(transaction, batch)
  const placed = await insertIndexed(
    transaction,
    batch.runs,
    ({ id }) => new InputError(`Two runs of one evaluation have the id "${id}". Give each its own.`),
  )
  const bodies = placed.map(([run, { body }]) => ({ run, ...body }))
  await insertAll(transaction, "run_bodies", bodies)
}

export async function updateRuns(transaction: Queries, batch: Batch): Promise<void> {
  await insertShared(transaction, batch)
  for (const one of batch.runs) {
    const { evaluation, id, ...changed } = one.row
    const { seq } = await transaction
      .updateTable("runs")
      .set({ ...changed, mode: changed.mode ?? null })
      .where("evaluation", "=", evaluation as number)
      .where("id", "=", id)
      .returning("seq")
      .executeTakeFirstOrThrow()
    await transaction.updateTable("run_bodies").set(one.body).where("run", "=", seq).execute()
    await transaction.deleteFrom("findings").where("run", "=", seq).execute()
    await insertFindings(transaction, [[seq, one]])
  }
}

async function insertShared(transaction: Queries, { prompts, judgements }: Batch): Promise<void> {
  await inSlices(prompts, (slice) =>
    transaction
      .insertInto("prompts")
      .values(slice)
      .onConflict((conflict) => conflict.doNothing()),
  )
  await insertAll(transaction, "judgements", judgements)
}
