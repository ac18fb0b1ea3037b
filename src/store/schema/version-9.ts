import type { RunResult } from "../../run/grade.ts"
import type { Run } from "../../run/run.ts"
import { ifIntact, parse, unpackJson } from "../codec.ts"
import { type Database, insertAll, type Queries } from "../database.ts"
import { feedbackOf, markCodes } from "../runs/marks.ts"
import type { ServedBody } from "../runs/read.ts"
import { createIndexes, createTable } from "./create.ts"

const AT_ONCE = 100

/**
 * Lets a guard session grow by entries: the body of an earlier one is its first entry, as it stands. Lets runs be found
 * by their signs, their feedback and their judging.
 */
export async function toVersion9(transaction: Queries, ddl: Database["ddl"]): Promise<void> {
  await createTable(transaction, ddl, "guard_entries", {
    columns: { session: "text", place: "integer", encoding: "text", body: "bytes" },
    key: ["session", "place"],
    owner: "guard_sessions",
    indexes: { session: { on: ["session", "place"], unique: true } },
  })
  await markRuns(transaction)
  await createIndexes(transaction, "findings", { mark: { on: ["code", "run", "rule"], where: "rule is null" } })
  await ddl.analyse?.(transaction, ["findings"])
}

/** A run whose record is damaged gets no mark. */
async function markRuns(transaction: Queries): Promise<void> {
  for (let after = 0; ; ) {
    const rows = await transaction
      .selectFrom("runs")
      .select(["seq", "id", "started_at", "evaluation", "summary"])
      .where("seq", ">", after)
      .orderBy("seq")
      .limit(AT_ONCE)
      .execute()
    if (rows.length === 0) return
    const seqs = rows.map(({ seq }) => seq)
    const bodiesIn = (table: "live_bodies" | "run_bodies") =>
      transaction.selectFrom(table).select(["run", "encoding", "body"]).where("run", "in", seqs).execute()
    const bodies = [...(await bodiesIn("live_bodies")), ...(await bodiesIn("run_bodies"))]
    const known = await transaction.selectFrom("findings").select(["run", "code"]).where("run", "in", seqs).execute()
    const added = []
    for (const { seq, id, started_at, evaluation, summary } of rows) {
      after = seq
      const body = bodies.find(({ run }) => run === seq)
      const run = body && ifIntact(() => unpackJson<Run & Partial<ServedBody>>(body), "steps")
      const stored = ifIntact(() => parse<RunResult>(summary), "process")
      const grade = evaluation === null ? run?.grade : stored
      if (!run || !grade) continue
      // The upgrade to version 7 writes some of them itself.
      const had = known.filter((row) => row.run === seq).map(({ code }) => code)
      const codes = markCodes(run, grade, evaluation === null ? run.judging : undefined)
      const order = evaluation === null ? { started_at, id } : undefined
      for (const [at, code] of codes.filter((code) => !had.includes(code)).entries())
        added.push({ run: seq, place: had.length + at, code, ...order })
      const feedback = order && stored && feedbackOf(run)
      if (!feedback) continue
      const listed = { summary: JSON.stringify({ ...stored, feedback }) }
      await transaction.updateTable("runs").set(listed).where("seq", "=", seq).execute()
    }
    await insertAll(transaction, "findings", added)
  }
}
