import { setImmediate } from "node:timers/promises"
import { type ExpressionBuilder, sql } from "kysely"
import { fold } from "../../policy/functions/states.ts"
import type { RunResult } from "../../run/grade.ts"
import type { Run } from "../../run/run.ts"
import { DamagedRecord, ifIntact, parse, searchable, toKey, unpackJson } from "../codec.ts"
import type { Queries } from "../database.ts"
import type { Schema } from "../schema/tables.ts"
import { evaluationRow, headingIn } from "./evaluations.ts"
import type { FindingFilter, Position, RunFilter, RunPage, RunSummary, RunView } from "./graded-run.ts"
import { damagedRun, NAMING, type Naming, servedRuns } from "./read.ts"
import { FILTERED_COLUMNS, guardCode, searchText, summarise } from "./summary.ts"

const OF_FINDINGS = ["rule", "code", "tool", "layer", "cause"] as const satisfies (keyof FindingFilter)[]

/** A search reads this many runs in one query, so that other queries get their turn. */
const SEARCHED_AT_ONCE = { texts: 1000, bodies: 100 }

interface Listed {
  summary: RunSummary
  position: Position
}

/** Served runs come newest first, and an evaluation's in the order graded. Each is the order of an index. */
export function matching(queries: Queries, filter: RunFilter, evaluation: number | undefined, after?: Position) {
  const { rule, from, to, guard } = filter
  const isByRule = evaluation === undefined && rule !== undefined
  const table = isByRule ? "findings" : "runs"
  const [start, id] = [sql.ref<number>(`${table}.started_at`), sql.ref<string>(`${table}.id`)]
  let runs =
    evaluation === undefined
      ? servedRuns(queries).orderBy(start, "desc").orderBy(id, "desc")
      : queries.selectFrom("runs").where("evaluation", "=", evaluation).where("retest", "is", null).orderBy("runs.seq")
  if (after && evaluation !== undefined) runs = runs.where("runs.seq", ">", after[0])
  else if (after) runs = runs.where(sql<boolean>`(${start}, ${id}) < (${after[0]}, ${toKey(after[1])})`)
  for (const [name, column] of Object.entries(FILTERED_COLUMNS)) {
    const value = filter[name as keyof typeof FILTERED_COLUMNS]
    if (value !== undefined) runs = runs.where(column, "=", toKey(value))
  }
  if (from !== undefined) runs = runs.where(start, ">=", from)
  if (to !== undefined) runs = runs.where(start, "<", to)
  if (guard !== undefined)
    runs = runs.where(({ exists, selectFrom }) =>
      exists(
        selectFrom("findings as act")
          .select("act.place")
          .whereRef("act.run", "=", "runs.seq")
          .where("act.code", "=", guardCode(guard)),
      ),
    )

  const asked = OF_FINDINGS.filter((name) => filter[name] !== undefined)
  const found = ({ selectFrom }: ExpressionBuilder<Schema, "runs">) =>
    asked.reduce(
      (rows, name) => rows.where(`found.${name}`, "=", toKey(filter[name] as string)),
      selectFrom("findings as found").select("found.place").whereRef("found.run", "=", "runs.seq"),
    )
  if (isByRule) {
    // A run may have several rows that fit, and is listed at the first.
    runs = runs
      .where((row) => row(sql.ref("findings.place"), "=", found(row).orderBy("found.place").limit(1)))
      .innerJoin("findings", "findings.run", "runs.seq")
      .where("findings.rule", "=", toKey(rule))
      .where("findings.started_at", "is not", null) as unknown as typeof runs
  } else if (asked.length > 0) runs = runs.where((row) => row.exists(found(row)))
  return runs.select(["runs.seq", "runs.started_at", "runs.id"])
}

export function positionAt(row: { seq: number; started_at: number; id: string }, evaluation?: number): Position {
  return evaluation === undefined ? [row.started_at, row.id] : [row.seq, "seq"]
}

export async function selectRunPage(
  queries: Queries,
  filter: RunFilter,
  count: number,
  after?: Position,
  view: RunView = async (stored) => stored,
): Promise<RunPage> {
  const wanted = { ...filter, text: filter.text && searchable(fold(filter.text)) }
  const rows: Listed[] = []
  const all =
    filter.evaluation === undefined
      ? served(queries, wanted, count + 1, after)
      : evaluated(queries, wanted, count + 1, after, view)
  for await (const row of all) if (rows.push(row) > count) break
  const next = rows.length > count ? rows[count - 1]?.position : undefined
  return { runs: rows.slice(0, count).map(({ summary }) => summary), next }
}

/** A search reads the text itself: an index of trigrams cannot find a Chinese word of two characters. */
async function* served(queries: Queries, filter: RunFilter, count: number, first?: Position): AsyncGenerator<Listed> {
  if (filter.text === undefined) {
    const page = matching(queries, filter, undefined, first).select(["revision", "service", "person", "conversation"])
    return yield* (await page.select("summary").limit(count).execute()).map(servedRow)
  }
  const pattern = `%${filter.text.replace(/[!%_]/g, "!$&")}%`
  for (let after = first; ; await setImmediate()) {
    const candidates = await matching(queries, filter, undefined, after).limit(SEARCHED_AT_ONCE.texts).execute()
    const last = candidates.at(-1)
    if (!last) return
    const seqs = candidates.map(({ seq }) => seq)
    const hits = await queries
      .selectFrom("live_texts")
      .innerJoin("runs", "runs.seq", "live_texts.run")
      .select(["seq", "started_at", "summary", ...NAMING])
      .where("run", "in", seqs)
      .where(sql<boolean>`text like ${pattern} escape '!'`)
      .execute()
    const bySeq = new Map(hits.map((hit) => [hit.seq, hit]))
    for (const hit of seqs.flatMap((seq) => bySeq.get(seq) ?? [])) yield servedRow(hit)
    after = positionAt(last)
  }
}

function servedRow(row: Naming & { seq: number; started_at: number; summary: string }): Listed {
  const intact = ifIntact(() => parse<RunSummary>(row.summary), "id", "start", "verdict", "outcome", "process")
  return { summary: intact ?? summarise(damagedRun(row), row.started_at), position: positionAt(row) }
}

/**
 * Text and previews come from the bodies. Stored, the text would be three times the size of the body, and every
 * `grade` would pay for it. A row's body must be read anyway, to find the secrets that its preview may quote.
 */
async function* evaluated(
  queries: Queries,
  filter: RunFilter,
  count: number,
  first: Position | undefined,
  view: RunView,
): AsyncGenerator<Listed> {
  const holder = await evaluationRow(queries, filter.evaluation as string)
  const evaluation = headingIn(holder)
  const holdsText = (run: Run): boolean => filter.text === undefined || searchText(run).includes(filter.text)
  const size = Math.min(filter.text === undefined ? count : Infinity, SEARCHED_AT_ONCE.bodies)
  for (let after = first; ; await setImmediate()) {
    const rows = await matching(queries, filter, holder.seq, after)
      .leftJoin("run_bodies", "run_bodies.run", "runs.seq")
      .select(["summary", "received_at", "encoding", "body"])
      .limit(size)
      .execute()
    for (const { encoding, body, ...row } of rows) {
      if (encoding === null || body === null) throw new DamagedRecord(`the steps of run "${row.id}" are missing`)
      after = positionAt(row, holder.seq)
      const run = { ...unpackJson<Run>({ encoding, body }), system: undefined }
      const shown = holdsText(run) && (await view({ evaluation, run, result: parse<RunResult>(row.summary) }))
      // Sought again in what may be shown, or else a secret could be guessed one letter at a time.
      if (shown && holdsText(shown.run)) yield { summary: summarise(shown, row.received_at), position: after }
    }
    if (rows.length < size) return
  }
}
