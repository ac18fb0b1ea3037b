import type { RunResult } from "../../grade/grade.ts"
import { maskSecrets } from "../../policy/evidence/quote.ts"
import type { Run, Step } from "../../run/run.ts"

/** Replaces credentials, wherever in the value they stand. */
export type Redact = <Value>(value: Value) => Value

interface Graded {
  run: Run
  result: RunResult
}

/** The fields that hold what was said and done. A secret such as "user" or "1" must not change a kind or an id. */
const RUN_CONTENT = ["input", "output", "system", "context", "metadata", "vars", "renames"]
const STEP_CONTENT = ["text", "reasoning", "args", "result", "error", "query", "documents", "input", "output"]

/** The fields of a grade, a summary or a comparison that may quote a run. */
const QUOTING = new Set(["message", "reason", "reasons", "why", "call", "text", "value", "warnings", "requires"])

/** A report is passed around, so the run goes without credentials and the secrets that policies and goals guard. */
export function shareable({ run: stored, result }: Graded, pooled: readonly string[], redact: Redact): Graded {
  const { secrets: own = [], ...whole } = stored
  const secrets = [...new Set([...own, ...pooled])]
  const [run, knowledge] = redact([secrets.length > 0 ? maskRun(whole, secrets) : whole, result.knowledge] as const)
  return { run: { ...run, id: stored.id }, result: shareableWords({ ...result, knowledge }, secrets, redact) }
}

/** The same for what grading said of runs. Ids stay, as the pages find one thing by another. */
export function shareableWords<Value>(said: Value, secrets: readonly string[], redact: Redact): Value {
  const within = (value: unknown, quotes: boolean): unknown => {
    if (typeof value === "string") return quotes ? redact(maskSecrets(value, secrets)) : value
    if (typeof value !== "object" || value === null) return value
    if (Array.isArray(value)) return value.map((inner) => within(inner, quotes))
    return Object.fromEntries(
      Object.entries(value).map(([name, inner]) => [name, within(inner, quotes || QUOTING.has(name))]),
    )
  }
  return within(said, false) as Value
}

function maskRun(run: Run, secrets: readonly string[]): Run {
  const masked = (value: unknown): unknown => {
    if (typeof value === "string") return maskSecrets(value, secrets)
    if (typeof value === "number") return masked(String(value)) === String(value) ? value : masked(String(value))
    if (typeof value !== "object" || value === null) return value
    if (Array.isArray(value)) return value.map(masked)
    return Object.fromEntries(Object.entries(value).map(([name, inner]) => [masked(name), masked(inner)]))
  }
  const within = <Part extends object | undefined>(part: Part, names: readonly string[]): Part =>
    part &&
    (Object.fromEntries(
      Object.entries(part).map(([name, inner]) => [name, names.includes(name) ? masked(inner) : inner]),
    ) as Part)
  const maskStep = (step: Step): Step => ({
    ...within(step, STEP_CONTENT),
    ...(step.kind === "tool" && { guard: within(step.guard, ["retried", "idempotencyKey"]) }),
    ...(step.kind === "guard" && { settles: within(step.settles, ["result"]) }),
  })
  return {
    ...within(run, RUN_CONTENT),
    steps: run.steps.map(maskStep),
    world: within(run.world, ["before", "after"]),
    error: within(run.error, ["message"]),
    scores: run.scores?.map((score) => within(score, ["label", "comment"])),
  }
}
