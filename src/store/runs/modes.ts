import type { Cause } from "../../run/grade.ts"
import { ifIntact, parse } from "../codec.ts"
import type { Queries } from "../database.ts"
import type { RunFilter, RunSummary } from "./graded-run.ts"
import { matching } from "./list.ts"

export type ModeFilter = Omit<RunFilter, "evaluation" | "text" | "q">

export interface ModeCounts {
  /** The largest, each with its newest runs. */
  largest: { runs: number; newest: { id: string; cause: Cause }[] }[]
  /** These two count every mode. */
  modes: number
  runs: number
}

const NEWEST = 20

/** The indexes that it reads hold only the runs that have a mode. */
export function runsByMode(queries: Queries, filter: ModeFilter) {
  return matching(queries, filter, undefined)
    .clearSelect()
    .clearOrderBy()
    .where("runs.mode", "is not", null)
    .select(({ fn }) => ["runs.mode", fn.countAll().as("runs")])
    .groupBy("runs.mode")
}

export async function selectModes(queries: Queries, filter: ModeFilter, count: number): Promise<ModeCounts> {
  const all = (await runsByMode(queries, filter).execute())
    .map(({ mode, runs }) => ({ key: mode as string, runs: Number(runs) }))
    .sort((one, other) => other.runs - one.runs || (one.key < other.key ? -1 : 1))
  const largest: ModeCounts["largest"] = []
  for (const { key, runs } of all.slice(0, count)) {
    const ofMode = matching(queries, filter, undefined).where("runs.mode", "=", key)
    const newest = (await ofMode.select("summary").limit(NEWEST).execute()).flatMap(({ summary }) => {
      const { id, cause } = ifIntact(() => parse<RunSummary>(summary), "id") ?? {}
      return id !== undefined && cause ? { id, cause } : []
    })
    largest.push({ runs, newest })
  }
  return { largest, modes: all.length, runs: all.reduce((sum, { runs }) => sum + runs, 0) }
}
