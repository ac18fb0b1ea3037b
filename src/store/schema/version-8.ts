import { NO_POLICY } from "../../policy/policy.ts"
import type { RunResult } from "../../run/grade.ts"
import { ifIntact, parse, toKeyOrNull, unpackJson } from "../codec.ts"
import type { Database, Queries } from "../database.ts"
import { fromServedBody, type ServedBody } from "../runs/read.ts"
import { summarise } from "../runs/summary.ts"
import { createIndexes, createTable } from "./create.ts"

const AT_ONCE = 100
const where = "evaluation is null and mode is not null"

/** Gives each run that went wrong its failure mode, and adds the tables for limits across conversations. */
export async function toVersion8(transaction: Queries, ddl: Database["ddl"]): Promise<void> {
  await transaction.schema.alterTable("runs").addColumn("mode", "text").execute()
  await indexEvaluatedRuns(transaction)
  await explainServedRuns(transaction)
  await createIndexes(transaction, "runs", {
    mode: { on: ["mode", "started_at", "id"], where },
    mode_time: { on: ["started_at", "mode", "evaluation"], where },
    mode_service: { on: ["service", "started_at", "mode", "evaluation"], where },
  })
  await ddl.analyse?.(transaction, ["runs"])
  await createTable(transaction, ddl, "live_shares", {
    columns: {
      run: "bigint",
      place: "integer",
      rule: "text",
      key: "text?",
      amount: "text?",
      in_doubt: "integer",
      taken_at: "real?",
      expires_at: "real?",
    },
    key: ["run", "place"],
    owner: "runs",
    indexes: { run: { on: ["run", "place"], unique: true }, time: { on: ["rule", "key", "taken_at"] } },
  })
  await createTable(transaction, ddl, "guard_shares", {
    columns: { id: "text", account: "text", amount: "text", taken_at: "real", expires_at: "real?" },
    key: ["id"],
    indexes: { account: { on: ["account", "taken_at", "amount"] }, expiry: { on: ["expires_at"] } },
  })
}

/** From their stored grades, since the policy is not at hand. A run whose body is damaged gets no mode. */
async function explainServedRuns(transaction: Queries): Promise<void> {
  for (let after = 0; ; ) {
    const rows = await transaction
      .selectFrom("runs")
      .leftJoin("live_measures", "live_measures.run", "runs.seq")
      .select(["seq", "revision", "received_at"])
      .where("seq", ">", after)
      .where("evaluation", "is", null)
      .where(({ or, eb }) =>
        or([
          eb("process", "=", "fail"),
          eb("summary", "like", '%"outcome":{"status":"fail"%'),
          eb("summary", "like", '%"outcome":{"status":"unknown"%').and("measures", "like", '%"judging":"judged"%'),
          eb("measures", "like", '%"thumbsDown":true%'),
        ]),
      )
      .orderBy("seq")
      .limit(AT_ONCE)
      .execute()
    if (rows.length === 0) return
    // Most commands that open a store grade nothing.
    const [{ playRun }, { servedCause }] = await Promise.all([
      import("../../grade/play.ts"),
      import("../runs/served-cause.ts"),
    ])
    const seqs = rows.map(({ seq }) => seq)
    const bodies = await transaction.selectFrom("live_bodies").selectAll().where("run", "in", seqs).execute()
    for (const { seq, revision, received_at } of rows) {
      after = seq
      const body = bodies.find(({ run }) => run === seq)
      const whole = body && ifIntact(() => unpackJson<ServedBody>(body), "id", "steps", "grade")
      if (!whole) continue
      const served = fromServedBody(whole, revision)
      const cause = servedCause({ played: playRun(served.run, NO_POLICY), grade: whole.grade })
      if (!cause) continue
      const summary = JSON.stringify(summarise({ ...served, cause }, received_at))
      await transaction
        .updateTable("runs")
        .set({ mode: toKeyOrNull(cause.mode), summary })
        .where("seq", "=", seq)
        .execute()
    }
  }
}

/** An evaluation is a record of what was reported, so its runs get only the modes that they were graded with. */
async function indexEvaluatedRuns(transaction: Queries): Promise<void> {
  for (let after = 0; ; ) {
    const rows = await transaction
      .selectFrom("runs")
      .select(["seq", "summary"])
      .where("seq", ">", after)
      .where("evaluation", "is not", null)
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
