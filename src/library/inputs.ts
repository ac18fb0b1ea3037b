import * as z from "zod"
import { checkShape } from "../base/check-shape.ts"
import { InputError } from "../base/errors.ts"
import { isRecord } from "../base/json.ts"
import type { RecordedGoals } from "../config/load-goals.ts"
import { loadPolicy } from "../config/policy-file.ts"
import { loadPrices } from "../config/price-file.ts"
import { passAtShape, someText } from "../config/shapes.ts"
import type { RecordedJob } from "../evaluation/grade-recorded.ts"
import type { JudgeFlags } from "../evaluation/judges.ts"
import type { ReadEvent, ReadOptions } from "../formats/read-runs.ts"
import { STANDARD_INPUT } from "../grade/doubts.ts"
import { grade } from "../grade/grade-run.ts"
import { judgeShape } from "../judge/judge-definition.ts"
import type { PolicyDefinition } from "../policy/definition.ts"
import { NO_POLICY, type Policy } from "../policy/policy.ts"
import { withSecrets } from "../redaction/secrets.ts"
import type { Grade } from "../run/grade.ts"
import type { Run } from "../run/run.ts"
import type { FullGradeOptions, RunsOptions } from "./options.ts"

export const gradeOptionsShape = z.strictObject({
  policy: z.union([someText, z.looseObject({})], "must be a file, or the policy itself.").optional(),
  goals: z.union([someText, z.array(z.unknown())], "must be a file, or a list of goals.").optional(),
  judge: z.union([someText, judgeShape], "must be a model's name, or a map with `model`.").optional(),
  passAt: passAtShape.optional(),
})

/** An option that is misspelt would otherwise be passed over, and the runs held to less than was meant. */
export function checkOptions(shape: z.ZodType, options: unknown, whose: string): void {
  const mistakes = checkShape(shape, options, (at) => (at.length > 0 ? `"${at.join(".")}"` : "the argument"))
  if (mistakes.length > 0) throw new InputError(mistakes.map(({ message }) => `${whose}: ${message}`).join("\n"))
}

export async function policyFrom(given: FullGradeOptions["policy"] = NO_POLICY): Promise<Policy> {
  return isRecord(given) && "toolNames" in given ? (given as unknown as Policy) : loadPolicy(given as PolicyDefinition)
}

async function goalsFrom(
  given: FullGradeOptions["goals"],
  ask?: readonly string[],
): Promise<RecordedGoals | undefined> {
  const goals = given === undefined ? undefined : await (await import("../suite/load/load-goals.ts")).loadGoals(given)
  return ask ? (await import("../config/load-goals.ts")).withAsked(goals, ask) : goals
}

/** `marked` is the run with the guarded secrets that it holds, by which to mask what is shown of it. */
export async function gradeInFull(
  run: Run,
  options: FullGradeOptions,
  whose = "gradeRun",
): Promise<{ grade: Grade; marked: Run }> {
  checkOptions(gradeOptionsShape, options, whose)
  const policy = await policyFrom(options.policy)
  const { vars, expected, ...own }: ReturnType<RecordedGoals["of"]> = (await goalsFrom(options.goals))?.of(run) ?? {}
  const definition = typeof options.judge === "string" ? { model: options.judge } : options.judge
  const session = definition && (await (await import("../judge/session.ts")).loneSession(definition))
  const how = { ...own, policy, passAt: options.passAt ?? own.passAt, judge: session?.asker(false) }
  const { grade: graded, played } = await grade({ ...run, ...(vars && { vars }), ...(expected && { expected }) }, how)
  const marked = withSecrets(run, played.state)
  if (!session || definition?.explain === false || !graded.cause || graded.cause.basis) return { grade: graded, marked }
  const cause = await session.causeOf({ run: marked, grade: graded })
  return { grade: cause ? { ...graded, cause } : graded, marked }
}

/** Loads all that `grade` and `evaluate` are given for recorded runs, so that a mistake in it makes no store. */
export async function recordedJob(
  source: readonly string[] | readonly Run[],
  options: Omit<RunsOptions, "runs"> & JudgeFlags & Pick<ReadOptions, "onBytes"> & { ask?: readonly string[] },
): Promise<RecordedJob> {
  const { format, map, encoding, onBytes, passAt, gate, baseline, label, ask } = options
  const policy = await policyFrom(options.policy)
  const goals = await goalsFrom(options.goals, ask)
  const prices = await loadPrices(options.prices)
  const outcomes =
    options.outcomes === undefined
      ? undefined
      : await (await import("../formats/outcomes.ts")).readOutcomes(options.outcomes, { encoding, map })
  const paths = source.filter((one) => typeof one === "string")
  async function* events(): AsyncIterable<ReadEvent> {
    for (const problem of outcomes?.problems ?? []) yield { problem }
    for (const warning of outcomes?.warnings ?? []) yield { warning }
    if (paths.length > 0)
      yield* (await import("../formats/read-runs.ts")).readRunEvents(paths, { format, map, encoding, onBytes })
    // Grading may give a run another id, an outcome and prices.
    for (const run of source) if (typeof run !== "string") yield { run: structuredClone(run) }
  }
  return {
    ...{ policy, goals, prices, passAt, gate, baseline, label, judge: options, needsJudge: ask !== undefined },
    name: paths.map((path) => (path === "-" ? STANDARD_INPUT : path)).join(", ") || "runs",
    policyFile: typeof options.policy === "string" ? options.policy : undefined,
    events: events(),
    outcomes: { scores: outcomes?.scores, all: options.outcome },
  }
}
