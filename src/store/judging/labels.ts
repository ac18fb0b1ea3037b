import type { Item, Label } from "../../grade/judging/calibration.ts"
import type { Judgement } from "../../grade/judging/question.ts"
import type { JudgeMemory } from "../../judge/memory.ts"
import type { Run } from "../../run/run.ts"
import { keyOf, parse } from "../codec.ts"
import type { Access } from "../database.ts"
import { slices } from "../slices.ts"
import { subjectOf } from "./subject.ts"

export interface StoredLabel extends Label {
  run: string
  question: string
  /** ISO 8601. */
  createdAt: string
}

export interface Labels {
  /** Stores all or none. A label takes the place of its maker's earlier one for that run and question. */
  add(labels: readonly { subject: string; label: StoredLabel }[]): Promise<void>
  hasAny(run: Run): Promise<boolean>
  /** Each labelled run and question, with every judgement of it. */
  items(): Promise<Item[]>
}

export function sqlLabels({ read, write }: Access): Labels {
  return {
    add: (labels) =>
      write(async (transaction) => {
        const rows = labels.map(({ subject, label }) => ({
          subject,
          question: keyOf(label.question),
          label: JSON.stringify(label),
        }))
        for (const slice of slices(rows)) await transaction.insertInto("labels").values(slice).execute()
      }),
    hasAny: (run) =>
      read(async (queries) => {
        const row = await queries
          .selectFrom("labels")
          .select("seq")
          .where("subject", "=", subjectOf(run))
          .limit(1)
          .executeTakeFirst()
        return row !== undefined
      }),
    items: () =>
      read(async (queries) => {
        const items = new Map<string, Item>()
        for (const row of await queries.selectFrom("labels").selectAll().orderBy("seq").execute()) {
          const { run: id, question, ...label } = parse<StoredLabel>(row.label)
          const item = items.get(row.subject + row.question) ?? { id, question, labels: [], verdicts: [] }
          items.set(row.subject + row.question, item)
          item.labels = [...item.labels.filter(({ by, kind }) => by !== label.by || kind !== label.kind), label]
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
        return row && parse<Value>(row.value)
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
