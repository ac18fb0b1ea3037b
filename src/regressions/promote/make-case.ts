import { isRecord } from "../../base/json.ts"
import type { GoalDefinition } from "../../grade/goals/definition.ts"
import { playRun } from "../../grade/play.ts"
import { message } from "../../messages/message.ts"
import type { PolicyDefinition } from "../../policy/definition.ts"
import { noteSecrets } from "../../policy/evidence/quote.ts"
import { leaks } from "../../policy/functions/leaks.ts"
import type { Policy } from "../../policy/policy.ts"
import type { RuleDefinition } from "../../policy/rules/index.ts"
import { TOKEN } from "../../redaction/tokens.ts"
import { type Swap, swapFields, swapRun } from "../../run/rename.ts"
import type { Run } from "../../run/run.ts"
import type { GradedRun } from "../../store/runs/graded-run.ts"
import { type Draft, draftCase, withParsedResults } from "../cases/draft-case.ts"
import { byExpected } from "../cases/expected-goals.ts"
import { type Privacy, substitutesFor } from "../personal/replace-details.ts"
import { completeCase, standInRuleOf } from "./complete-case.ts"

export interface CaseOptions extends Pick<Privacy, "hide" | "keep"> {
  goals: readonly GoalDefinition[]
  /** Replaces the credentials in a run. */
  redact(run: Run): Run
}

interface SafeDraft extends Pick<Draft, "definition" | "notes"> {
  /** What was wrong, in the policy's words. */
  findings: string[]
  /** How many different values were replaced. */
  replaced: number
}

/** A case of the run that is fit to be committed. */
export async function makeCase(
  { run: stored, result: grade }: GradedRun,
  policy: Policy,
  options: CaseOptions,
): Promise<SafeDraft> {
  const parsed = withParsedResults(stored)
  const secrets = standInsFor(parsed, policy)
  const substitutes = substitutesFor(parsed, { ...options, secrets, policy: JSON.stringify(policy.definition) })
  const undisguised = withoutDisguised(secrets)
  const swap: Swap = (data) => undisguised(substitutes.swap(data))
  const run = options.redact(swapRun(parsed, swap))
  const draft = draftCase(
    run,
    { ...grade, judgements: grade.judgements?.map((one) => swapFields(one, ["text", "written"], swap)) },
    policy,
    options.goals.map((goal) => swapFields(goal, ["check", "judge", "when"], swap)),
    byExpected(run, grade.cause, policy),
  )
  const { definition, notes } = draft
  const text = JSON.stringify(definition)
  const rules = rulesForStandIns({ run, result: grade }, policy, secrets, text)
  if (text.search(TOKEN) >= 0) notes.push(message("case_holds_tokens"))
  const whole = { ...draft, definition: { ...definition, ...(rules.length > 0 && { rules }) } }
  const completed = await completeCase(whole, { run, result: grade }, policy)
  return {
    ...completed,
    // The stored findings quote the real values, some of them cut short and so past finding.
    findings: [...new Set(completed.findings.map((one) => `${one.rule}: ${one.message}`))],
    replaced: substitutes.used,
  }
}

/** A shorter secret turns up inside ordinary text. */
const SHORTEST_DISGUISED = 6

/** What the policy guards as a secret in this run, each with the text that stands in for it. */
function standInsFor(run: Run, policy: Policy): Map<string, string> {
  const { state } = playRun(run, policy)
  noteSecrets(state)
  const secrets = [...state.history.secrets].filter((secret) => /[\p{L}\p{N}]/u.test(secret))
  return new Map(secrets.map((secret, at) => [secret, `stand-in-${at + 1}-for-a-secret`]))
}

/** A disguised secret has no clear edges, so the whole of a text that still holds one gives way to the stand-in. */
function withoutDisguised(standIns: ReadonlyMap<string, string>): Swap {
  const long = [...standIns].filter(([secret]) => secret.length >= SHORTEST_DISGUISED)
  const swap = (data: unknown): unknown => {
    if (typeof data === "string") return long.find(([secret]) => leaks(data, secret))?.[1] ?? data
    if (Array.isArray(data)) return data.map(swap)
    return isRecord(data) ? Object.fromEntries(Object.entries(data).map(([key, inner]) => [key, swap(inner)])) : data
  }
  return swap as Swap
}

/**
 * Copies of the rules that spell out a secret, for what stands in its place in `caseText`. Without them an agent could
 * hand out the stand-in and pass. In a served run that may be a token of the server's, at the step that broke the rule.
 */
function rulesForStandIns(
  { run, result: grade }: GradedRun,
  policy: Policy,
  standIns: ReadonlyMap<string, string>,
  caseText: string,
): RuleDefinition[] {
  return rulesOf(policy.definition).flatMap((rule) => {
    const json = JSON.stringify(rule)
    const escaped = (secret: string): string => JSON.stringify(secret).slice(1, -1)
    const spelled = [...standIns].filter(([secret]) => json.includes(escaped(secret)))
    if (spelled.length === 0) return []
    const copyWith = (token?: string): string =>
      spelled.reduce((text, [secret, standIn]) => text.replaceAll(escaped(secret), token ?? standIn), json)
    const cited = run.steps.filter(({ id }) =>
      grade.process.findings.some((one) => one.rule === rule.id && one.step === id),
    )
    const tokens = [...new Set(JSON.stringify(cited).match(TOKEN))].filter((token) => caseText.includes(token))
    const copies = spelled.some(([, standIn]) => caseText.includes(standIn)) ? [copyWith()] : tokens.map(copyWith)
    return copies.map((copy, at) => ({
      ...JSON.parse(copy),
      id: `${standInRuleOf(rule.id)}${at > 0 ? `-${at + 1}` : ""}`,
    }))
  })
}

/** A suite's policy is defined by the policy and then by the suite's own rules. */
function rulesOf(definition: unknown): RuleDefinition[] {
  if (Array.isArray(definition)) return [...rulesOf(definition[0]), ...definition[1]]
  return (definition as PolicyDefinition | undefined)?.rules ?? []
}
