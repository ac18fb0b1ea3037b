import { canonicalJson } from "../../base/json.ts"
import type { Message } from "../../base/message.ts"
import type { RuleSummary } from "../../grade/evaluation.ts"
import type { Grading, RuleResults } from "../../grade/grade-run.ts"
import type { Asker } from "../../grade/judging/question.ts"
import { withoutVeto } from "../../grade/verdict.ts"
import { versionOf } from "../../judge/memory.ts"
import { message, reasoned, worded } from "../../messages/message.ts"
import { restsOnAgreement } from "../../policy/agreements.ts"
import type { PolicyDefinition } from "../../policy/definition.ts"
import type { Policy, Rule } from "../../policy/policy.ts"
import { AGREEMENT } from "../../policy/rubric/agreement.ts"
import type { Finding } from "../../run/finding.ts"
import type { Grade } from "../../run/grade.ts"

/** What the stored runs were graded on. */
export interface PreviewBasis {
  /** Absent where it cannot be read. */
  policy?: Policy
  /** Of an evaluation of a suite, which may add rules of its own to the policy's. */
  allRules?: readonly RuleSummary[]
  /** A judge was at hand for every run, even one that has no judgement. */
  hadJudge: boolean
}

const NOT_ASKED = message("preview_asks_no_judge")

/** Answers nothing. Through it, a question that does not apply to a run is left out, as it was for the real judge. */
const SILENT: Asker = {
  always: true,
  stamp: (criterion) => ({ version: versionOf(criterion), model: "" }),
  ask: async () => reasoned(NOT_ASKED),
  spare: () => {},
}

/** What stays of a stored grade under an edited policy: the outcome, and what only a judge or a suite can tell. */
export class StoredResults {
  readonly suiteRules: Pick<RuleSummary, "id" | "description" | "requires">[]
  readonly #policy: Policy
  readonly #hadJudge: boolean
  readonly #forJudge: Rule[]
  readonly #unedited: Rule[]

  constructor(policy: Policy, { policy: earlier, allRules = [], hadJudge }: PreviewBasis) {
    const written = new Set([...policy.rules, ...(earlier?.rules ?? [])].map(({ id }) => id))
    this.suiteRules = allRules.flatMap(({ id, description, requires }) =>
      written.has(id) ? [] : { id, description, requires },
    )
    this.#policy = policy
    this.#hadJudge = hadJudge
    this.#forJudge = policy.rules.filter(({ condition }) => condition.rubric)
    this.#unedited = [
      ...this.#forJudge,
      ...policy.rules.filter((rule) => !rule.condition.rubric && restsOnAgreement(rule)),
    ].filter((rule) => earlier && wordingOf(rule, earlier) === wordingOf(rule, policy))
  }

  warnings(): Message[] {
    const edited = this.#forJudge.filter((rule) => !this.#unedited.includes(rule))
    return [
      ...this.suiteRules.map(({ id }) => message("preview_keeps_rule", { rule: id })),
      ...edited.map(({ id }) => message("preview_leaves_rule", { rule: id })),
    ]
  }

  #answered(grade: Grade, ongoing?: boolean): Rule[] {
    return ongoing ? [] : this.#unedited.filter((rule) => wasPut(rule, grade))
  }

  /** What a judge said of a rule that has since been edited no longer holds. */
  judgementsKept(grade: Grade, ongoing?: boolean): Grade["judgements"] {
    const kept = [...this.#answered(grade, ongoing), ...this.suiteRules].map(({ id }) => id)
    return grade.judgements?.filter(({ of, id }) => of !== "rule" || kept.includes(id))
  }

  /** `ongoing`: the conversation may go on. */
  gradingOf(grade: Grade, ongoing?: boolean): Grading {
    const answered = this.#answered(grade, ongoing)
    const kept = new Set([...answered, ...this.suiteRules].map(({ id }) => id))
    const stored = resultsOf(grade, kept)
    const isEmpty = Object.values(stored).every((some) => Object.keys(some ?? {}).length === 0)
    return {
      policy: { ...this.#policy, rules: this.#policy.rules.filter((rule) => !answered.includes(rule)) },
      judge: (this.#hadJudge || grade.judgements) && this.#forJudge.length > 0 ? SILENT : undefined,
      ongoing,
      outcome: withoutVeto(grade.outcome),
      stored: isEmpty ? undefined : stored,
    }
  }
}

/** All that decides what a judge is asked for a rule, and at which steps. */
function wordingOf({ id, condition }: Rule, { definition }: Policy): string {
  const { rules, facts, tools, toolFailed } = (definition ?? {}) as PolicyDefinition
  const rule = rules?.find((one) => one.id === id)
  if (!condition.rubric) return canonicalJson([rule, facts, tools, toolFailed])
  return canonicalJson(rule?.when === undefined ? [rule] : [rule, facts, toolFailed])
}

function wasPut({ id, condition }: Rule, { judgements = [] }: Grade): boolean {
  const versions = judgements.flatMap((one) => (one.of === "rule" && one.id === id ? one.version : []))
  const criteria = condition.rubric?.parts.map(({ criterion }) => criterion) ?? [AGREEMENT]
  return criteria.every((criterion) => versions.includes(versionOf(criterion)))
}

function resultsOf({ process, judgements = [] }: Grade, ids: ReadonlySet<string>): RuleResults {
  const isKept = ({ rule }: Finding): boolean => ids.has(rule)
  const spared = judgements.flatMap(({ of, id, status }): Finding[] =>
    of === "rule" && status === "skipped" ? [{ rule: id, ...worded(NOT_ASKED), layer: "reply" }] : [],
  )
  return {
    findings: process.findings.filter(isKept),
    undecided: process.undecided?.filter(isKept),
    spared: spared.filter(isKept),
    applied: Object.fromEntries(Object.entries(process.applied).filter(([id]) => ids.has(id))),
  }
}
