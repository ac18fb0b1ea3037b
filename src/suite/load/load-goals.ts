import { isRecord } from "../../base/json.ts"
import { checkedGoals, type RecordedGoals } from "../../config/load-goals.ts"
import type { ProjectConfig } from "../../config/project-config.ts"
import type { GoalDefinition } from "../../grade/goals/definition.ts"
import { rubricsOf } from "../../grade/judging/check-plan.ts"
import { NO_POLICY } from "../../policy/policy.ts"
import { readSuiteDocument } from "../python/suite-document.ts"

/** Reads a list of goals, `{ goals, passAt }`, or a suite, of which only the goals, the vars and `expected` are used. */
export async function loadGoals(file: string | GoalDefinition[]): Promise<RecordedGoals> {
  const document = typeof file === "string" ? await readSuiteDocument(file) : { value: file, locate: () => "goals" }
  if (typeof file !== "string" || !isRecord(document.value) || !("agents" in document.value)) {
    const { checkedTools, ...standard } = checkedGoals(document.value, document.locate)
    return { of: () => standard, checkedTools, hasRubrics: rubricsOf({ ...standard, policy: NO_POLICY }).length > 0 }
  }
  const suite = await (await import("./load-suite.ts")).loadSuite(file, document)
  const cases = new Map(suite.cases.map((one) => [one.id, one]))
  const of: RecordedGoals["of"] = (run) => {
    const own = cases.get(run.case ?? run.id)
    const { goals, passAt, requirements, tools } = own?.standard ?? suite.standard
    return {
      goals,
      passAt,
      requirements,
      tools,
      vars: own?.scenario.vars,
      expected: run.variant === undefined ? own?.expected : undefined,
    }
  }
  return { of, checkedTools: suite.wholePolicy.checkedTools ?? [], hasRubrics: suite.hasRubrics, judge: suite.judge }
}
/** The goals of a file such as `grade --goals` takes, and then the monitor's, as they are written. */
export async function writtenGoals(file: string | undefined, { monitor }: ProjectConfig): Promise<GoalDefinition[]> {
  const watched = monitor?.judging?.goals ?? []
  if (file === undefined) return watched as GoalDefinition[]
  await loadGoals(file)
  const { value } = await readSuiteDocument(file)
  return [...((isRecord(value) ? (value.goals ?? []) : value) as unknown[]), ...watched] as GoalDefinition[]
}
