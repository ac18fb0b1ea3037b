import * as z from "zod"
import { isRecord } from "../../base/json.ts"
import type { Locate } from "../../base/mistakes.ts"
import { subjectIn } from "../../base/subject.ts"
import { compileGoals } from "../../grade/goals/compile-goals.ts"
import { type GoalDefinition, goalShape } from "../../grade/goals/definition.ts"
import type { Standard } from "../../grade/grade-against.ts"
import { compilerFor } from "../../policy/compile-policy.ts"
import { NO_POLICY } from "../../policy/policy.ts"
import type { Run } from "../../run/run.ts"
import { readDocument } from "../../sources/read-document.ts"
import { passAtShape } from "../definition.ts"
import { checkPart, refuseSome } from "./check-part.ts"

export const goalsFileShape = z.strictObject({
  $schema: z.string().optional(),
  goals: z.array(goalShape).min(1),
  passAt: passAtShape.optional(),
})

export interface RecordedGoals {
  /** The goals for a run, and the vars of its case where the file has cases. */
  of(run: Run): Pick<Standard, "goals" | "passAt"> & Pick<Run, "vars">
  checkedTools: Iterable<string>
}

/** Reads a list of goals, `{ goals, passAt }`, or a suite, of which only the goals and the vars are used. */
export async function loadGoals(file: string): Promise<RecordedGoals> {
  const document = await readDocument(file)
  if (!isRecord(document.value) || !("agents" in document.value)) {
    const { checkedTools, ...standard } = checkedGoals(document.value, document.locate)
    return { of: () => standard, checkedTools }
  }
  const suite = await (await import("./load-suite.ts")).loadSuite(file, document)
  const cases = new Map(suite.cases.map((one) => [one.id, one]))
  const of: RecordedGoals["of"] = (run) => {
    const own = cases.get(run.case ?? run.id)
    const { goals, passAt } = own?.standard ?? suite.standard
    return { goals, passAt, vars: own?.scenario.vars }
  }
  return { of, checkedTools: suite.wholePolicy.checkedTools ?? [] }
}

export function checkedGoals(
  written: unknown,
  locateWritten: Locate,
): Pick<Standard, "goals" | "passAt"> & { checkedTools: string[] } {
  const isList = Array.isArray(written)
  const value = (isList ? { goals: written } : written) as { goals: GoalDefinition[]; passAt?: number }
  const locate: Locate = (path) => locateWritten(isList ? path.slice(1) : path)
  const subject = subjectIn(value, "the goals file")
  refuseSome(checkPart(goalsFileShape, value, [], subject), locate)
  const compiler = compilerFor(NO_POLICY, subject)
  const goals = compileGoals(compiler, ["goals"], value.goals)
  refuseSome(compiler.mistakes, locate)
  return { goals, passAt: value.passAt, checkedTools: [...compiler.checkedTools.keys()] }
}
