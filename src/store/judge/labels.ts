import { canonicalJson } from "../../base/json.ts"
import { type Item, type Label, makerKey } from "../../judge/calibration.ts"
import type { JudgeMemory } from "../../judge/memory.ts"
import type { Grade, Judgement } from "../../run/grade.ts"
import type { Run } from "../../run/run.ts"
import { digest, ifIntact, parse, toKey } from "../codec.ts"
import { type Access, countOf, inSlices, insertAll, type Queries } from "../database.ts"
import type { GradedRun } from "../runs/graded-run.ts"
import { servedRuns } from "../runs/read.ts"
import type { Schema } from "../schema/tables.ts"

/** Stored labels are found by these, so the list may never change. */
const SAID_AND_DONE = ["kind", "text", "tool", "args", "result", "status", "query", "documents"]

/** What a label is about. A suite gives each evaluation the same ids, so it takes the content too to name a run. */
export function subjectOf({ id, system, steps }: Run): string {
  const content = steps.map((step) => SAID_AND_DONE.map((key) => (step as unknown as Record<string, unknown>)[key]))
  return digest(canonicalJson([id, system, content]))
}

export type JudgementRow = Omit<Schema["judgements"], "seq" | "run">

/** Kept again beside the result, where a label on the same run can find them from any evaluation. */
export function judgementRows(evaluation: string, run: Run, { judgements }: Grade): JudgementRow[] {
  if (!judgements) return []
  const subject = subjectOf(run)
  return judgements
    .filter(({ status }) => status !== "skipped")
    .map(({ question, version, model, score, reason, repeats, passAt }) => ({
      subject,
      question: toKey(question),
      evaluation: toKey(evaluation),
      judgement: JSON.stringify({ version, model, score, reason, repeats, passAt }),
    }))
}

/** A served run is replaced whenever it changes, so what the judge said of the labelled content is copied out. */
export async function keepJudgements(transaction: Queries, id: string, said: readonly JudgementRow[]): Promise<void> {
  const run = toKey(id)
  const had = await transaction.selectFrom("judgements").selectAll().where("run", "=", run).execute()
  const fresh = said.filter(
    ({ subject, question, judgement }) =>
      !had.some((row) => row.subject === subject && row.question === question && row.judgement === judgement),
  )
  await inSlices(fresh, (rows) => transaction.insertInto("judgements").values(rows.map((row) => ({ ...row, run }))))
}

interface StoredLabel extends Label {
  run: string
  question: string
  /** ISO 8601. */
  createdAt: string
}

/** A label, with what finds its run. */
export interface PlacedLabel {
  subject: string
  label: StoredLabel
  /** For a served run, with which the label is deleted: what the judge said of this content. */
  served?: JudgementRow[]
}

export function labelOn({ run, result, evaluation }: GradedRun, label: Omit<StoredLabel, "run">): PlacedLabel {
  const served = evaluation ? undefined : judgementRows("", run, result)
  return { subject: subjectOf(run), label: { run: run.id, ...label }, served }
}

export function sqlLabels({ read, write }: Access) {
  return {
    /**
     * Stores all or none: false if one is of a served run that has since been deleted. A label takes the place of its
     * maker's earlier one for that run and question.
     */
    add: (labels: readonly PlacedLabel[]): Promise<boolean> =>
      write(async (transaction) => {
        const ids = [...new Set(labels.flatMap(({ label, served }) => (served ? toKey(label.run) : [])))]
        const held = await inSlices(ids, (slice) => servedRuns(transaction).select("id").where("id", "in", slice))
        if (held.length < ids.length) return false
        const rows = labels.map(({ subject, label, served }) => ({
          subject,
          question: toKey(label.question),
          label: JSON.stringify(label),
          run: served ? toKey(label.run) : null,
        }))
        await insertAll(transaction, "labels", rows)
        for (const { label, served } of labels) if (served) await keepJudgements(transaction, label.run, served)
        return true
      }),
    hasAny: (run: Run): Promise<boolean> =>
      read(async (queries) => (await countOf(queries.selectFrom("labels").where("subject", "=", subjectOf(run)))) > 0),
    /** Each labelled run and question, with every judgement of it. */
    items: (): Promise<(Item & { subject: string })[]> =>
      read(async (queries) => {
        const items = new Map<string, Item & { subject: string }>()
        for (const row of await queries.selectFrom("labels").selectAll().orderBy("seq").execute()) {
          const { run: id, question, ...label } = parse<StoredLabel>(row.label)
          const { subject } = row
          const item = items.get(subject + row.question) ?? { id, subject, question, labels: [], verdicts: [] }
          items.set(subject + row.question, item)
          const others = item.labels.filter(
            ({ by, kind }) => makerKey(by) !== makerKey(label.by) || kind !== label.kind,
          )
          item.labels = [...others, label]
        }
        const labelled = queries.selectFrom("labels").select("subject")
        const judged = await queries
          .selectFrom("judgements")
          .selectAll()
          .where("subject", "in", labelled)
          .orderBy("seq")
          .execute()
        for (const row of judged)
          items
            .get(row.subject + row.question)
            ?.verdicts.push({ ...parse<Judgement>(row.judgement), order: row.seq, evaluation: row.evaluation })
        return [...items.values()]
      }),
  }
}

export function sqlJudgeMemory({ read, write }: Access): JudgeMemory {
  return {
    recall: <Value>(key: string) =>
      read(async (queries) => {
        const row = await queries.selectFrom("judge_memory").select("value").where("key", "=", key).executeTakeFirst()
        return row && ifIntact(() => parse<Value>(row.value))
      }),
    async keep(key, value) {
      const row = { value: JSON.stringify(value), kept_at: Date.now() }
      await write((transaction) =>
        transaction
          .insertInto("judge_memory")
          .values({ key, ...row })
          .onConflict((conflict) => conflict.column("key").doUpdateSet(row))
          .execute(),
      )
    },
  }
}
