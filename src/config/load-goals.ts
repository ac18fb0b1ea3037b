import * as z from "zod"
import { InputError } from "../base/errors.ts"
import { type Locate, subjectIn } from "../base/mistakes.ts"
import { compileGoals } from "../grade/goals/compile-goals.ts"
import { type GoalDefinition, goalShape } from "../grade/goals/definition.ts"
import type { Standard } from "../grade/grade-run.ts"
import type { JudgeDefinition } from "../judge/judge-definition.ts"
import { compilerFor } from "../policy/compile-policy.ts"
import { NO_POLICY } from "../policy/policy.ts"
import type { Run } from "../run/run.ts"
import { checkPart, passAtShape, refuseSome } from "./shapes.ts"

const goalsFileShape = z.strictObject({
  $schema: z.string().optional(),
  goals: z.array(goalShape).min(1),
  passAt: passAtShape.optional(),
})

export interface RecordedGoals {
  /** The goals for a run, and the vars and `expected` of its case where the file has cases. */
  of(run: Run): Omit<Standard, "policy"> & Pick<Run, "vars" | "expected">
  checkedTools: Iterable<string>
  hasRubrics: boolean
  /** The suite's, where the file is one. */
  judge?: JudgeDefinition
}

/** Adds a goal for each `--ask`. It is named by its own words, so that labels for one question never measure another. */
export function withAsked(given: RecordedGoals | undefined, questions: readonly string[]): RecordedGoals {
  const texts = new Set(questions.map((text) => text.trim()))
  if (texts.has("")) throw new InputError("--ask needs a question, or the name of a shipped rubric.")
  const { goals = [] } = checkedGoals(
    [...texts].map((text) => ({ id: text, judge: text })),
    () => "--ask",
  )
  const of: RecordedGoals["of"] = (run) => {
    const own = given?.of(run)
    const twin = own?.goals?.find(({ id }) => texts.has(id))
    if (twin) throw new InputError(`--ask ${twin.id} has the id of a goal in --goals.`)
    return { ...own, goals: [...(own?.goals ?? []), ...goals] }
  }
  return { checkedTools: [], ...given, of, hasRubrics: true }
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
