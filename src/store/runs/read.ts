import type { Selectable } from "kysely"
import { guardCountsOf } from "../../grade/guard-counts.ts"
import { message, text, worded } from "../../messages/message.ts"
import type { Grade, RunJudging, RunResult, Verdict } from "../../run/grade.ts"
import type { Run } from "../../run/run.ts"
import { DamagedRecord, fromKey, ifIntact, parse, toKey, unpackJson } from "../codec.ts"
import { type Queries, slices } from "../database.ts"
import type { Schema } from "../schema/tables.ts"
import { evaluationRow, headingIn } from "./evaluations.ts"
import { type GradedRun, type RunSummary, SERVED } from "./graded-run.ts"

export const PAGE_SIZE = 500

export interface ResultFilter {
  verdict?: Verdict
  /** The retests, in place of the planned runs. */
  retests?: boolean
  /** How many to pass over. */
  offset?: number
}

/** Their indexes are partial, so a query must say this in order to use them. */
export function servedRuns(queries: Queries) {
  return queries.selectFrom("runs").where("runs.evaluation", "is", null)
}

/** Paged by key: an offset would read again all the rows before it. */
export function resultPage(queries: Queries, evaluation: number, { verdict, retests }: ResultFilter, after: number) {
  const page = queries
    .selectFrom("runs")
    .select(["seq", "summary"])
    .where("evaluation", "=", evaluation)
    .where("retest", retests ? "is not" : "is", null)
    .where("seq", ">", after)
    .orderBy("seq")
    .limit(PAGE_SIZE)
  return verdict === undefined ? page : page.where("verdict", "=", verdict)
}

export async function* selectResults(queries: Queries, id: string, filter: ResultFilter): AsyncGenerator<RunResult> {
  const evaluation = await evaluationRow(queries, id)
  for (let after = 0; ; ) {
    const page = resultPage(queries, evaluation.seq, filter, after)
    const rows = await (after === 0 && filter.offset ? page.offset(filter.offset) : page).execute()
    for (const row of rows) {
      after = row.seq
      yield parse<RunResult>(row.summary)
    }
    if (rows.length < PAGE_SIZE) return
  }
}

export async function selectRun(
  queries: Queries,
  id: string,
  from?: string | typeof SERVED,
): Promise<GradedRun | undefined> {
  const holder = from === SERVED ? undefined : await newestHolder(queries, id, from).executeTakeFirst()
  if (!holder) return typeof from === "string" ? undefined : selectServed(queries, id)
  const row = await bodiesIn(queries, holder.seq)
    .select("summary")
    .where("id", "=", toKey(id))
    .executeTakeFirstOrThrow(() => new DamagedRecord(`the steps of run "${id}" are missing`))
  const run = unpackJson<Run>(row)
  if (row.prompt !== null) run.system = await selectPrompt(queries, row.prompt, id)
  return { evaluation: headingIn(holder), run, result: parse<RunResult>(row.summary) }
}

/** One look in the index for each evaluation, newest first. */
export function newestHolder(queries: Queries, id: string, evaluation?: string) {
  const holders = queries
    .selectFrom("evaluations")
    .select(["seq", "heading"])
    .where(({ exists, selectFrom }) =>
      exists(
        selectFrom("runs")
          .select("runs.seq")
          .whereRef("runs.evaluation", "=", "evaluations.seq")
          .where("runs.id", "=", toKey(id)),
      ),
    )
    .orderBy("created_at", "desc")
    .orderBy("seq", "desc")
    .limit(1)
  return evaluation === undefined ? holders : holders.where("evaluations.id", "=", toKey(evaluation))
}

export async function* selectRuns(queries: Queries, id: string, ids: readonly string[]): AsyncGenerator<Run> {
  const bodies = bodiesIn(queries, (await evaluationRow(queries, id)).seq)
  let prompt: { hash: string; text: string } | undefined
  for (const some of slices(ids)) {
    const rows = await bodies.where("id", "in", some.map(toKey)).execute()
    for (const { prompt: hash, ...packed } of rows) {
      const run = unpackJson<Run>(packed)
      if (hash !== null) {
        if (prompt?.hash !== hash) prompt = { hash, text: await selectPrompt(queries, hash, run.id) }
        run.system = prompt.text
      }
      yield run
    }
  }
}

function bodiesIn(queries: Queries, evaluation: number) {
  const bodies = queries.selectFrom("runs").innerJoin("run_bodies", "run_bodies.run", "runs.seq")
  return bodies.select(["prompt", "encoding", "body"]).where("evaluation", "=", evaluation)
}

async function selectPrompt(queries: Queries, hash: string, run: string): Promise<string> {
  const prompt = await queries
    .selectFrom("prompts")
    .select(["encoding", "body"])
    .where("hash", "=", hash)
    .executeTakeFirstOrThrow(() => new DamagedRecord(`the system prompt of run "${run}" is missing`))
  return unpackJson<string>(prompt)
}

/** What `live_bodies` holds. */
export type ServedBody = Run & { grade: Grade; judging: RunJudging }

export function fromServedBody({ grade, judging, ...run }: ServedBody, revision: number): GradedRun {
  const guard = guardCountsOf(run, grade)
  return { run, result: { id: run.id, ...grade, ...(guard && { guard }) }, revision, judging }
}

export const NAMING = ["runs.id", "revision", "service", "person", "conversation"] as const
export type Naming = Pick<Selectable<Schema["runs"]>, "id" | "revision" | "service" | "person" | "conversation">

async function selectServed(queries: Queries, id: string): Promise<GradedRun | undefined> {
  const runs = servedRuns(queries).select(["seq", "summary", ...NAMING])
  const ofTrace = queries.selectFrom("traces").select("traces.run").where("traces.id", "=", toKey(id.toLowerCase()))
  // The body is asked for by its key, so that only its own partition is opened. The run may be replaced in between.
  for (let tried: number | undefined; ; ) {
    const row =
      (await runs.where("id", "=", toKey(id)).executeTakeFirst()) ??
      (await runs.where("id", "=", ofTrace).executeTakeFirst())
    if (!row) return undefined
    if (row.seq === tried) return damagedRun(row)
    const body = await queries.selectFrom("live_bodies").selectAll().where("run", "=", row.seq).executeTakeFirst()
    const whole = body && ifIntact(() => unpackJson<ServedBody>(body), "id", "steps", "grade")
    const cause = ifIntact(() => parse<RunSummary>(row.summary), "id")?.cause
    if (body) return whole ? { ...fromServedBody(whole, row.revision), cause } : damagedRun(row)
    tried = row.seq
  }
}

/** What the columns still tell of a served run whose record is damaged. */
export function damagedRun({ id, revision, service, person, conversation }: Naming): GradedRun {
  const why = message("run_damaged")
  const names = { id, service: fromKey(service), user: fromKey(person), conversationId: fromKey(conversation) }
  return {
    run: { ...names, steps: [], gaps: [{ ...worded(why), steps: true }] },
    result: {
      id,
      verdict: "unscored",
      outcome: { status: "unknown", reason: text(why), ...why },
      process: { status: "unknown", findings: [], applied: {} },
    },
    revision,
    judging: { status: "skipped", reason: text(why), ...why },
    damaged: true,
  }
}
