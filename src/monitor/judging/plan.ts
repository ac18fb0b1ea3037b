import type { Locate } from "../../base/mistakes.ts"
import { parseShare } from "../../base/share.ts"
import { checkedGoals } from "../../config/load-goals.ts"
import type { JudgingDefinition } from "../../config/monitor-definition.ts"
import type { Goal } from "../../grade/goals/compile-goals.ts"
import type { Standard } from "../../grade/grade-run.ts"
import { judgeName } from "../../judge/endpoint.ts"
import type { JudgeDefinition } from "../../judge/judge-definition.ts"
import { keyFor } from "../../judge/memory.ts"
import type { Policy } from "../../policy/policy.ts"
import type { RunJudging } from "../../run/grade.ts"
import type { Money } from "../../run/run.ts"
import { DOLLARS } from "../../run/spending.ts"
import { DEFAULT_MAX_TOKENS } from "./budget.ts"

export interface JudgingSettings extends Omit<JudgingDefinition, "export"> {
  judge: JudgeDefinition
}

/** Which runs go to the judge, and what it is asked. */
export interface JudgingPlan {
  judge: JudgeDefinition
  model: string
  standard: Standard
  /** Changes with the questions and the model. */
  key: string
  sample: number
  always: readonly RunJudging["chosen"][]
  budget?: Money
  /** The judge is also asked why a run failed, where code cannot tell. */
  explains: boolean
}

const DEFAULT_SAMPLE = 0.1

export function planOf(
  settings: JudgingSettings,
  policy: Policy,
  policyAsWritten?: unknown,
  locate: Locate = () => "nofluke.yaml",
): JudgingPlan {
  const { judge, goals: written = [], passAt, sample = DEFAULT_SAMPLE, scope, always = [], budget } = settings
  const { goals = [] } = written.length > 0 ? checkedGoals({ goals: written }, locate) : {}
  const model = judgeName(judge)
  return {
    judge: budget === undefined ? judge : { maxTokens: DEFAULT_MAX_TOKENS, ...judge },
    model,
    standard: { policy, goals: scope === "steps" ? goals.map(atEveryStep) : goals, passAt },
    key: keyFor([model, written, scope ?? "replies", policyAsWritten]),
    sample: parseShare(sample),
    always: [always].flat(),
    budget: budget === undefined ? undefined : moneyOf(budget),
    explains: judge.explain ?? budget !== undefined,
  }
}

/** A rubric that names its own steps keeps them. */
function atEveryStep(goal: Goal): Goal {
  const { check } = goal
  if (check.kind !== "judge" || check.rubric.about !== "run") return goal
  return { ...goal, check: { kind: "judge", rubric: { ...check.rubric, about: "spans" } } }
}

function moneyOf(written: number | string): Money {
  const [, amount, currency] = /([\d.]+) ?([a-z]{3})?/i.exec(String(written)) ?? []
  return {
    amount: typeof written === "number" ? written : Number(amount),
    currency: currency?.toUpperCase() ?? DOLLARS,
  }
}
