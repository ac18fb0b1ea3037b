import { isRecord } from "../../base/json.ts"
import { replay } from "../../grade/replay.ts"
import type { Policy } from "../../policy/policy.ts"
import type { Run, ToolStep } from "../../run/run.ts"
import { lastingArgs } from "../../suite/playback/lasting-args.ts"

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

const UUID_OR_TIME =
  /^(?:[\da-f]{8}(?:-?[\da-f]{4}){3}-?[\da-f]{12}|\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d[.\d]*(?:Z|[+-][\d:]+)?|1\d{12})$/i

/** Without free text, which no two runs word alike, and without ids and times that the agent made up. */
export function identifyingArgs(step: ToolStep, { steps, context, system }: Run): Record<string, unknown> {
  const args = lastingArgs(step.args)
  const earlier = steps.slice(0, steps.indexOf(step))
  const told = (): string =>
    JSON.stringify([
      context,
      system,
      earlier.map((one) => (one.kind === "tool" ? one.result : one.kind === "user" && one.text)),
    ])
  const varies = (value: unknown): boolean => {
    if (typeof value === "object" && value !== null) return Object.entries(value).flat().some(varies)
    return PROSE.test(String(value)) || (UUID_OR_TIME.test(String(value)) && !told().includes(String(value)))
  }
  return Object.fromEntries(Object.entries(isRecord(args) ? args : {}).filter((entry) => !entry.some(varies)))
}
