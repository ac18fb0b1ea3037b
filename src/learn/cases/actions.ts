import { isRecord } from "../../base/json.ts"
import { replay } from "../../grade/replay.ts"
import type { Policy } from "../../policy/policy.ts"
import type { Run, ToolStep } from "../../run/run.ts"

/** The policy's writes or, where it describes no tool, those that its rules guard. Empty where it says neither. */
export function actionTools({ tools, rules }: Policy): string[] {
  if (tools) return [...tools].flatMap(([name, { effect }]) => (effect === "write" ? name : []))
  return [...new Set(rules.flatMap(({ before }) => (before === "*" ? [] : [...before])))]
}

/** The calls by which a run changed something. Where the policy does not tell, any call may have. */
export function actionsIn(run: Run, policy: Policy): ToolStep[] {
  const tools = actionTools(policy)
  const isKnown = policy.tools !== undefined || tools.length > 0
  const { endings } = replay(run, policy)
  return run.steps
    .filter((step) => step.kind === "tool")
    .filter((step) => (!isKnown || tools.includes(step.tool)) && endings.get(step)?.status === "ok")
}

/** Words, or braces that a check would fill in. */
const PROSE = /\s|\p{Script=Han}.{7}|\{\{/u

/** Without free text, which no two runs word alike. */
export function identifyingArgs({ args }: ToolStep): Record<string, unknown> {
  const entries = Object.entries(isRecord(args) ? args : {})
  const isProse = (value: unknown): boolean =>
    typeof value === "object" && value !== null ? Object.entries(value).flat().some(isProse) : PROSE.test(String(value))
  return Object.fromEntries(entries.filter((entry) => !entry.some(isProse)))
}
