import type { Status, Verdict } from "../../run/grade.ts"
import { fromKey } from "../codec.ts"
import type { Queries } from "../database.ts"
import { evaluationRow } from "./evaluations.ts"
import type { RunFilter } from "./graded-run.ts"
import { matching } from "./list.ts"
import { type JudgingFilter, MARKS } from "./marks.ts"

type Closed = "verdict" | "process" | keyof typeof MARKS

/** For each filter, the values with which it keeps some run. */
export type FilterValues = { [Name in Closed | "rule"]: NonNullable<RunFilter[Name]>[] }

const VERDICTS: Verdict[] = [
  "clean_pass",
  "pass",
  "lucky_pass",
  "valuable_failure",
  "clear_failure",
  "failure",
  "unscored",
]
const STATUSES: Status[] = ["pass", "fail", "unknown"]
const JUDGING: JudgingFilter[] = [...MARKS.judging, "skipped"]

export async function selectFilterValues(queries: Queries, id: string | undefined): Promise<FilterValues> {
  const evaluation = id === undefined ? undefined : (await evaluationRow(queries, id)).seq
  const runs = (filter: RunFilter) => matching(queries, filter, evaluation).clearOrderBy()
  async function existing<Value>(name: Closed, values: readonly Value[]): Promise<Value[]> {
    const found: Value[] = []
    for (const value of values) {
      const one = runs({ [name]: value }).limit(1)
      if (await one.executeTakeFirst()) found.push(value)
    }
    return found
  }
  const broken = queries.selectFrom("findings").select("rule").distinct().where("rule", "is not", null)
  const rules = await (evaluation === undefined
    ? broken.where("started_at", "is not", null)
    : broken.where("run", "in", runs({}).clearSelect().select("runs.seq"))
  ).execute()
  return {
    verdict: await existing("verdict", VERDICTS),
    process: await existing("process", STATUSES),
    rule: rules.flatMap(({ rule }) => fromKey(rule) ?? []).sort(),
    sign: await existing("sign", MARKS.sign),
    feedback: await existing("feedback", MARKS.feedback),
    judging: await existing("judging", JUDGING),
    guard: await existing("guard", MARKS.guard),
  }
}
