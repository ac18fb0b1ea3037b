import type { Message } from "../../base/message.ts"
import { hasCode, message, messageIn, text } from "../../messages/message.ts"
import type { Cause, RunResult, Sign } from "../../run/grade.ts"
import type { Mode } from "../evaluation.ts"

const CASES_LISTED = 50
const EXAMPLES = 5

/** One line that holds for every run of the cause's mode. */
export function modeName(cause: Cause): Message {
  const tool = cause.tool ?? ""
  if (hasCode(cause, "no_known_cause") && cause.values) return message("mode_by_shape", cause.values)
  if (hasCode(cause, "judge_view")) return cause.values.name
  if (hasCode(cause, "rule_broken")) return message("mode_rule_broken", cause.values)
  if (hasCode(cause, "goal_missed")) return message("mode_goal_missed", { goal: cause.values.goal })
  if (cause.basis === "sign") return message("mode_of_sign", { sign: cause.code as Sign["code"], tool: cause.tool })
  switch (cause.code) {
    case "wrong_arguments":
    case "extra_write":
    case "missing_write":
    case "missing_call":
    case "failed_call":
    case "tool_fault":
      return message(`mode_${cause.code}`, { tool })
    case "wrong_reply":
    case "crash":
    case "timeout":
    case "step_limit":
    case "bad_plan":
      return message(`mode_${cause.code}`)
    default:
      return messageIn(cause, cause.message)
  }
}

interface Example {
  id: string
  cause: Cause
}

interface Group {
  runs: number
  cases: Set<string>
  tools: Set<string | undefined>
  basis: Set<NonNullable<Cause["basis"]>>
  examples: [Example, ...Example[]]
}

/** Groups failures by their mode, keeping only counts and a few examples. */
export class ModeTally {
  readonly #groups = new Map<string, Group>()

  add({ id, case: name }: Pick<RunResult, "id" | "case">, cause: Cause): void {
    if (cause.mode === undefined) return
    const example = { id, cause }
    const group = this.#groups.get(cause.mode) ?? {
      runs: 0,
      cases: new Set(),
      tools: new Set(),
      basis: new Set(),
      examples: [example],
    }
    this.#groups.set(cause.mode, group)
    if (group.runs++ > 0) group.examples.push(example)
    group.examples.sort((one, other) => obscurity(one.cause) - obscurity(other.cause)).splice(EXAMPLES)
    if (name !== undefined) group.cases.add(name)
    if (cause.basis !== "judge") group.tools.add(cause.tool)
    if (cause.basis) group.basis.add(cause.basis)
  }

  /** Largest first. */
  modes(): Mode[] {
    const modes = [...this.#groups].map(([id, { runs, cases, tools, basis, examples }]): Mode => {
      const { cause } = examples[0]
      const name = modeName(cause)
      return {
        id,
        ...(cause.basis && { code: cause.code }),
        ...(tools.size === 1 && cause.tool !== undefined && { tool: cause.tool }),
        kind: cause.kind,
        basis: [...basis].sort(),
        runs,
        message: text(name),
        messageDetails: name,
        cases: [...cases].slice(0, CASES_LISTED),
        caseCount: cases.size,
        examples: examples.map((one) => one.id),
        cause,
      }
    })
    return modes.sort((one, other) => other.runs - one.runs || (one.id < other.id ? -1 : 1))
  }
}

/** The clearest example has the fewest things wrong, and shows it soonest. A judge's view comes after any fact. */
function obscurity({ fields, stepNumber = 0, source, basis }: Cause): number {
  if (basis === "judge") return 1e9 + stepNumber
  return (fields?.length ?? 1) * 1000 + (source ? 0 : 500) + Math.min(stepNumber, 499)
}
