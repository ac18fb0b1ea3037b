import type { RunResult } from "../../run/grade.ts"
import { ifIntact, parse, toKeyOrNull } from "../codec.ts"
import type { Database, Queries } from "../database.ts"
import { createIndexes } from "./create.ts"

const AT_ONCE = 100
const where = "evaluation is null and mode is not null"

/** Gives each run that went wrong its failure mode. */
export async function toVersion8(transaction: Queries, ddl: Database["ddl"]): Promise<void> {
  await transaction.schema.alterTable("runs").addColumn("mode", "text").execute()
  await indexEvaluatedRuns(transaction)
  await createIndexes(transaction, "runs", {
    mode: { on: ["mode", "started_at", "id"], where },
    mode_time: { on: ["started_at", "mode"], where },
    mode_service: { on: ["service", "started_at", "mode"], where },
  })
  await ddl.analyse?.(transaction, ["runs"])
}

/** An evaluation is a record of what was reported, so its runs get only the modes that they were graded with. */
async function indexEvaluatedRuns(transaction: Queries): Promise<void> {
  for (let after = 0; ; ) {
    const rows = await transaction
      .selectFrom("runs")
      .select(["seq", "summary"])
      .where("seq", ">", after)
      .where("revision", "=", 0)
      .where("summary", "like", '%"mode":"%')
      .orderBy("seq")
      .limit(AT_ONCE)
      .execute()
    if (rows.length === 0) return
    for (const { seq, summary } of rows) {
      after = seq
      const mode = toKeyOrNull(ifIntact(() => parse<RunResult>(summary))?.cause?.mode)
      await transaction.updateTable("runs").set({ mode }).where("seq", "=", seq).execute()
    }
  }
}
