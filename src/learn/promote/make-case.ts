import type { GoalDefinition } from "../../grade/goals/definition.ts"
import { gradeRun } from "../../grade/grade-run.ts"
import { compilerFor, withRules } from "../../policy/compile-policy.ts"
import type { RuleDefinition } from "../../policy/definition.ts"
import type { Policy } from "../../policy/policy.ts"
import { type Swap, swapFields, swapRun } from "../../run/rename.ts"
import type { Run } from "../../run/run.ts"
import { pausesIn, withParsedResults } from "../cases/conversation.ts"
import { type Draft, draftCase } from "../cases/draft-case.ts"
import { type Privacy, substitutesFor } from "../personal/replace-details.ts"
import { REDACTED } from "../personal/substitutes.ts"
import type { PastRun } from "../stored-runs.ts"
import { rulesForStandIns, standInRuleOf, standInsFor, withoutDisguised } from "./secrets.ts"

export interface CaseTerms extends Pick<Privacy, "hide" | "keep"> {
  goals: readonly GoalDefinition[]
  /** Replaces the credentials in a run. */
  redact(run: Run): Run
}

export interface SafeDraft extends Draft {
  /** What was wrong, in the policy's words. */
  findings: string[]
  /** How many different values were replaced. */
  replaced: number
}

/** A case of the run that is fit to be committed. */
export function makeCase({ run: stored, grade }: PastRun, policy: Policy, terms: CaseTerms): SafeDraft {
  const parsed = withParsedResults(stored)
  const secrets = standInsFor(parsed, policy)
  const substitutes = substitutesFor(parsed, { ...terms, secrets, policy: JSON.stringify(policy.definition) })
  const undisguised = withoutDisguised(secrets)
  const swap: Swap = (data) => undisguised(substitutes.swap(data))
  const run = terms.redact(swapRun(parsed, swap))
  const { definition, notes } = draftCase(
    run,
    { ...grade, judgements: grade.judgements?.map((one) => swapFields(one, ["text"], swap)) },
    policy,
    terms.goals.map((goal) => swapFields(goal, ["check", "judge", "when"], swap)),
  )
  const text = JSON.stringify(definition)
  const rules = rulesForStandIns({ run, grade }, policy, secrets, text)
  if (text.search(REDACTED) >= 0)
    notes.push(
      "It holds [redacted:…] in place of values that are not kept. An agent that needs their form needs them edited.",
    )
  const again = regraded(run, policy, rules)
  const before = new Set(grade.process.findings.map(({ rule }) => rule))
  const breaks = (id: string): boolean => again.some(({ rule }) => rule === id || rule === standInRuleOf(id))
  for (const { id, condition } of policy.rules) {
    if (condition.kind === "judge" || breaks(id) === before.has(id)) continue
    notes.push(
      before.has(id)
        ? `As written here, the run no longer breaks "${id}", so the case may not fail. The policy has changed, or the rule reads a time or a value that was replaced (see --keep).`
        : `As written here, the run also breaks "${id}". The policy has changed, or the rule reads a value that was replaced (see --keep).`,
    )
  }
  return {
    definition: { ...definition, ...(rules.length > 0 && { rules }) },
    notes,
    // The stored findings quote the real values, some of them cut short and so past finding.
    findings: [...new Set(again.map(({ rule, message }) => `${rule}: ${message}`))],
    replaced: substitutes.used,
  }
}

/** The findings on a trial's clock, on which only the user's pauses take time. */
function regraded(run: Run, policy: Policy, rules: readonly RuleDefinition[]): { rule: string; message: string }[] {
  const pauses = pausesIn(run)
  let time = 0
  const steps = run.steps.map((step) => {
    if (step.kind === "user") time += pauses.shift() ?? 0
    return { ...step, start: ++time, end: time }
  })
  const whole = withRules(
    policy,
    compilerFor(policy, () => "the case"),
    [],
    rules,
  )
  return gradeRun({ ...run, steps }, { policy: whole }).process.findings
}
