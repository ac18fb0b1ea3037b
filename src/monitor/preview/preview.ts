import { groupBy } from "../../base/collections.ts"
import { InputError } from "../../base/errors.ts"
import type { Worded } from "../../base/message.ts"
import { MistakesError } from "../../base/mistakes.ts"
import { parseYaml } from "../../base/parse-yaml.ts"
import { excerpt } from "../../base/wording.ts"
import { warningFields } from "../../grade/conclude.ts"
import type { RuleSummary } from "../../grade/evaluation.ts"
import { grade } from "../../grade/grade-run.ts"
import { message, worded } from "../../messages/message.ts"
import { compilePolicy } from "../../policy/compile-policy.ts"
import type { PolicyDefinition } from "../../policy/definition.ts"
import type { Policy } from "../../policy/policy.ts"
import { foundIn, Secrets, withSecrets } from "../../redaction/secrets.ts"
import type { EvaluationMask } from "../../report/evaluation-mask.ts"
import type { Finding } from "../../run/finding.ts"
import type { Grade, Verdict } from "../../run/grade.ts"
import type { Run } from "../../run/run.ts"
import type { GradedRun } from "../../store/runs/graded-run.ts"
import type { HiddenSecrets } from "./hidden-secrets.ts"
import { type PreviewBasis, StoredResults } from "./stored-results.ts"

export interface TypedPolicy {
  policy: Policy
  /** By the id of each rule that is written out. */
  lines: Map<string, number | undefined>
}

type PolicyMistake = Worded & { line?: number; column?: number }

/** The text is only ever YAML or JSON: it names no file and runs no module. */
export function compileText(text: string, hidden?: HiddenSecrets): TypedPolicy | { mistakes: PolicyMistake[] } {
  try {
    const { value, locate } = parseYaml(text, "policy")
    if (value === null) return { mistakes: [worded(message("policy_empty"))] }
    const policy = compilePolicy(hidden ? hidden.restore(value, locate) : value, locate)
    const { rules } = value as PolicyDefinition
    return { policy, lines: new Map(rules?.map(({ id }, at) => [id, locate(["rules", at]).line])) }
  } catch (error) {
    if (error instanceof RangeError) return { mistakes: [worded(message("policy_too_deep"))] }
    if (!(error instanceof InputError)) throw error
    return { mistakes: error instanceof MistakesError ? error.mistakes : [{ message: error.message }] }
  }
}

/** One slice of the stored runs under an edited policy. Every count but `total` is of this slice. */
export interface Preview {
  mistakes?: PolicyMistake[]
  warnings: string[]
  warningDetails: Worded[]
  /** `applied`, `broken`, `undecided` and `waiting` count runs. A rule waits while a conversation is open. */
  rules: (RuleSummary & { line?: number; judge?: true; waiting: number })[]
  tried: number
  total: number
  /** The runs that the policy flags, and those that were flagged and no longer are. */
  changed: PreviewedRun[]
  /** The runs on which some rule could not be decided. */
  undecided: PreviewedRun[]
  /** The whole grade, where one run was asked for. */
  grade?: Grade
  /** The `cursor` of the next slice. */
  next?: string
}

type ShortFinding = Pick<Finding, "rule" | "description" | "step" | "stepNumber" | "code" | "values" | "message">

export interface PreviewedRun extends Pick<Run, "id" | "case" | "variant" | "trial" | "input"> {
  before: Verdict
  after: Verdict
  findings: ShortFinding[]
  wasBroken: boolean
  /** The rules that the stored grade has as broken. */
  broke: string[]
  /** Some rule could not be decided. */
  undecided: boolean
  /** Why, once for each such rule. */
  reasons: ShortFinding[]
  /** Some rule waits for the conversation to end. */
  waiting: boolean
}

export interface Showing {
  /** For the runs of an evaluation. */
  mask?: EvaluationMask
  /** Secrets to mask, even if the edited policy no longer guards them. */
  hidden?: readonly string[]
  withGrade?: boolean
}

const SLICE_MS = 200
const LONGEST_INPUT = 200

/** Grades runs for a moment, and always one. Each comes with the cursor of those after it, if there are any. */
export async function previewSlice(
  { policy, lines }: TypedPolicy,
  basis: PreviewBasis,
  runs: AsyncIterable<GradedRun & { ongoing?: boolean; next?: string }>,
  { mask, hidden = [], withGrade }: Showing = {},
): Promise<Omit<Preview, "total">> {
  const stored = new StoredResults(policy, basis)
  const rules: Preview["rules"] = [
    ...policy.rules.map(({ id, description, requires, condition }) => ({
      id,
      description,
      requires,
      line: lines.get(id),
      ...(condition.rubric && { judge: true as const }),
    })),
    ...stored.suiteRules,
  ].map((rule) => ({ ...rule, applied: 0, broken: 0, undecided: 0, waiting: 0 }))
  const warnings = warningFields([...policy.warnings, ...stored.warnings()].map(worded))
  const heading =
    hidden.length > 0 ? new Secrets({ guarded: hidden }).mask({ ...warnings, rules }) : { ...warnings, rules }
  const preview: Omit<Preview, "total"> = { ...heading, tried: 0, changed: [], undecided: [] }
  const deadline = performance.now() + SLICE_MS
  for await (const { run, result: earlier, ongoing, next } of runs) {
    const { grade: now, played } = await grade(run, stored.gradingOf(earlier, ongoing))
    const { verdict, process } = now
    const { findings, undecided = [], waiting = [], applied } = process
    for (const rule of preview.rules) {
      if (Object.hasOwn(applied, rule.id)) rule.applied++
      if (findings.some((one) => one.rule === rule.id)) rule.broken++
      if (undecided.some((one) => one.rule === rule.id)) rule.undecided++
      if (waiting.includes(rule.id)) rule.waiting++
    }
    preview.tried++
    const wasBroken = earlier.process.status === "fail"
    const isChanged = wasBroken || findings.length > 0
    if (isChanged || undecided.length > 0 || withGrade) {
      const secrets = new Secrets(foundIn(withSecrets(run, played.state)), { guarded: hidden })
      const named = mask ? await mask.result(earlier) : run
      const short = ({ rule, description, step, stepNumber, code, values, message }: Finding): ShortFinding =>
        secrets.mask({ rule, description, step, stepNumber, code, values, message })
      const shown: PreviewedRun = {
        id: named.id,
        case: named.case,
        variant: named.variant,
        trial: run.trial,
        input: run.input && excerpt(secrets.text(run.input), LONGEST_INPUT),
        before: earlier.verdict,
        after: verdict,
        findings: findings.map(short),
        wasBroken,
        broke: [...new Set(earlier.process.findings.map(({ rule }) => rule))],
        undecided: undecided.length > 0,
        reasons: [...groupBy(undecided, ({ rule }) => rule).values()].map(([first]) => short(first)),
        waiting: waiting.length > 0,
      }
      if (isChanged) preview.changed.push(shown)
      if (shown.undecided) preview.undecided.push(shown)
      if (withGrade) {
        const whole = secrets.mask({ ...now, judgements: stored.judgementsKept(earlier, ongoing) })
        preview.grade = mask ? (await mask.secretsOf(run.id)).mask(whole) : whole
      }
    }
    if (performance.now() >= deadline) return { ...preview, next }
  }
  return preview
}
