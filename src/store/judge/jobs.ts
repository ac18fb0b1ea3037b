import type { Selectable } from "kysely"
import type { Message } from "../../base/message.ts"
import type { JudgeAnswer } from "../../grade/judging/question.ts"
import { hasCode, message } from "../../messages/message.ts"
import { insertMessages, type Outgoing } from "../alerts/outbox.ts"
import { ifIntact, parse } from "../codec.ts"
import { type Access, countOf, inSlices, type Queries } from "../database.ts"
import type { Schema } from "../schema/tables.ts"

/** A run that is to be judged. `subject` changes with what the run holds and with what is asked of it. */
export interface JobOrder {
  run: string
  subject: string
  sampled: boolean
}

export interface JobResult {
  status: "judged" | "skipped" | "failed"
  /** It may quote the run. */
  reason?: Message
  /** Its kind, in words that quote nothing. */
  fault?: Message
  /** By the key of the question. They are kept when the job is ordered again. */
  answers: Record<string, JudgeAnswer>
  /** When a failed job is tried again. */
  retryAt?: number
}

export interface JudgeJob extends JobOrder, Omit<JobResult, "status" | "retryAt"> {
  status: JobResult["status"] | "queued"
  attempts: number
}

/** What keeps the judge from its work now. */
export interface Setbacks {
  /** The runs that were skipped today, as what was left of this `budget` did not cover them. */
  overBudget?: { runs: number; budget: number }
  /** The runs that failed since it last answered, and why the latest did. */
  failing?: { runs: number; reason?: Message }
}

export type JudgeJobs = ReturnType<typeof sqlJudgeJobs>

type JobRow = Selectable<Schema["judge_jobs"]>

function jobOf({ run, subject, sampled, status, attempts, record }: JobRow): JudgeJob {
  const kept = ifIntact(() => parse<Pick<JudgeJob, "reason" | "fault" | "answers">>(record), "answers")
  // Release 0.1.0 stored sentences.
  const [reason, fault] = [kept ? kept.reason : message("judging_answers_damaged"), kept?.fault].map((said) =>
    typeof said === "string" ? message("text", { text: said }) : said,
  )
  const order = { run, subject, sampled: sampled === 1 }
  return { ...order, status: status as JudgeJob["status"], attempts, reason, fault, answers: kept?.answers ?? {} }
}

/** A job for the same subject stays as it is. */
export async function orderJobs(transaction: Queries, orders: readonly JobOrder[], now: number): Promise<void> {
  const fresh = { status: "queued", attempts: 0, queued_at: now, due_at: now }
  await inSlices(orders, (slice) =>
    transaction
      .insertInto("judge_jobs")
      .values(slice.map((order) => ({ ...order, sampled: Number(order.sampled), ...fresh, record: '{"answers":{}}' })))
      .onConflict((conflict) =>
        conflict
          .column("run")
          .doUpdateSet(({ ref }) => ({ ...fresh, subject: ref("excluded.subject"), sampled: ref("excluded.sampled") }))
          .whereRef("judge_jobs.subject", "!=", "excluded.subject"),
      ),
  )
}

export function sqlJudgeJobs({ read, write }: Access) {
  const unchanged = (queries: Queries, { run, subject, attempts }: JudgeJob) =>
    queries
      .updateTable("judge_jobs")
      .where("run", "=", run)
      .where("subject", "=", subject)
      .where("attempts", "=", attempts)
  const due = async (queries: Queries, now: number, count: number): Promise<JobRow[]> => {
    const rows: JobRow[] = []
    for (const sampled of [1, 0]) {
      const query = queries.selectFrom("judge_jobs").selectAll().where("sampled", "=", sampled)
      rows.push(...(await query.where("due_at", "<=", now).orderBy("due_at").limit(count).execute()))
    }
    return rows.slice(0, count)
  }
  return {
    async of(runs: readonly string[]): Promise<Map<string, JudgeJob>> {
      const rows = await read((queries) =>
        inSlices(runs, (slice) => queries.selectFrom("judge_jobs").selectAll().where("run", "in", slice)),
      )
      return new Map(rows.map((row) => [row.run, jobOf(row)]))
    },
    /** How many `take` would give. */
    due: async (now: number, count: number): Promise<number> =>
      (await read((queries) => due(queries, now, count))).length,
    /** Those of the sample first. Nobody else is given them before `until`. */
    async take(now: number, count: number, until: number): Promise<JudgeJob[]> {
      // Looking takes no lock, and mostly there is nothing.
      if ((await read((queries) => due(queries, now, 1))).length === 0) return []
      return write(async (transaction) => {
        const jobs = (await due(transaction, now, count)).map(jobOf)
        for (const job of jobs) await unchanged(transaction, job).set({ due_at: until }).execute()
        return jobs
      })
    },
    /** Extends the hold on those of these jobs that are as they were taken. */
    hold: (jobs: readonly JudgeJob[], until: number): Promise<void> =>
      write(async (transaction) => {
        for (const job of jobs) await unchanged(transaction, job).set({ due_at: until }).execute()
      }),
    /** Saves the answers so far, so that a restart does not pay for them again. */
    async keep(job: JudgeJob, answers: JobResult["answers"]): Promise<void> {
      const record = JSON.stringify({ reason: job.reason, fault: job.fault, answers })
      await write((transaction) => unchanged(transaction, job).set({ record }).execute())
    },
    /** Also has the run graded again, and sends `messages`. It does nothing if the job has changed since it was taken. */
    finish: (
      job: JudgeJob,
      { status, retryAt, ...record }: JobResult,
      messages: readonly Outgoing[],
      now: number,
    ): Promise<void> =>
      write(async (transaction) => {
        const { numUpdatedRows } = await unchanged(transaction, job)
          .set({
            status,
            attempts: job.attempts + 1,
            due_at: retryAt ?? null,
            record: JSON.stringify(record),
            ...(status === "judged" && { judged_at: now }),
          })
          .executeTakeFirstOrThrow()
        if (numUpdatedRows === 0n) return
        await insertMessages(transaction, messages, now)
        // As an arrival, so that a settling which has already read the job leaves the trace due.
        const traces = transaction.selectFrom("traces").where("run", "=", job.run)
        const newest = traces.select(({ fn }) => fn.max("seq").as("seq"))
        await transaction
          .updateTable("traces")
          .set((row) => ({ arrived: row("arrived", "+", 1), due_at: row.fn.coalesce("due_at", row.val(now)) }))
          .where("seq", "=", newest)
          .execute()
      }),
    /** Removes a job whose run no longer waits for it. */
    async drop({ run, subject }: JudgeJob): Promise<void> {
      await write((transaction) =>
        transaction.deleteFrom("judge_jobs").where("run", "=", run).where("subject", "=", subject).execute(),
      )
    },
    /** How many are to be tried. */
    waiting: (): Promise<number> =>
      read((queries) => countOf(queries.selectFrom("judge_jobs").where("due_at", "is not", null))),
    setbacks: (today: string): Promise<Setbacks> =>
      read(async (queries) => {
        const all = queries.selectFrom("judge_jobs")
        const { last } = await all.select(({ fn }) => fn.max("judged_at").as("last")).executeTakeFirstOrThrow()
        const latestOf = async (jobs: typeof all): Promise<{ runs: number; reason?: Message } | undefined> => {
          const row = await jobs.selectAll().orderBy("queued_at", "desc").limit(1).executeTakeFirst()
          return row && { runs: await countOf(jobs), reason: jobOf(row).reason }
        }
        const skipped = await latestOf(
          all.where("status", "=", "skipped").where("record", "like", `%"day":"${today}"%`),
        )
        const { runs = 0, reason } = skipped ?? {}
        return {
          overBudget: hasCode(reason, "judging_budget_spent") ? { runs, budget: reason.values.amount } : undefined,
          failing: await latestOf(all.where("status", "=", "failed").where("queued_at", ">", last ?? 0)),
        }
      }),
    /** The jobs that were ordered since a judge last answered, and why the latest finished one got no answer. */
    unanswered: (): Promise<{ jobs: number; since?: number; fault?: Message; lastJudged?: number }> =>
      read(async (queries) => {
        const all = queries.selectFrom("judge_jobs")
        const { last } = await all.select(({ fn }) => fn.max("judged_at").as("last")).executeTakeFirstOrThrow()
        const later = all.where("queued_at", ">", last ?? 0)
        const { jobs, since } = await later
          .select(({ fn }) => [fn.countAll().as("jobs"), fn.min("queued_at").as("since")])
          .executeTakeFirstOrThrow()
        const latest = await later
          .selectAll()
          .where("status", "!=", "queued")
          .orderBy("queued_at", "desc")
          .limit(1)
          .executeTakeFirst()
        return {
          jobs: Number(jobs),
          since: since ?? undefined,
          fault: latest && jobOf(latest).fault,
          lastJudged: last ?? undefined,
        }
      }),
  }
}
