import type { Path } from "../../base/mistakes.ts"
import type { Compiler } from "../../policy/compiler.ts"
import { textsIn } from "../../policy/functions/leaks.ts"
import type { CaseDefinition } from "../definition.ts"
import { NO_OTHER_ACTION, NOT_AGAIN, type RecordedCall, type Recording, type Scope, UNFILLED } from "./definition.ts"

/** `shared` are the suite's stubs, which come after the case's own. */
export function compileRecording(
  compiler: Compiler,
  path: Path,
  definition: CaseDefinition,
  shared: readonly RecordedCall[] = [],
): Recording | undefined {
  const { recorded, stubs } = definition
  if (!recorded && !stubs) return undefined
  checkAnswers(compiler, [...path, "recorded"], recorded)
  checkAnswers(compiler, [...path, "stubs"], stubs)
  return { calls: recorded ?? [], stubs: [...(stubs ?? []), ...shared], scope: scopeOf(definition) }
}

function scopeOf({ goals, input, turns, context, needsRules }: CaseDefinition): Scope {
  const all = Array.isArray(goals) ? goals : []
  const textOf = (data: unknown): string => textsIn(data).join("\n")
  const checksOf = (some: typeof all): string =>
    textOf(
      some.flatMap((goal) => [goal?.check, goal?.when]).map((one) => (typeof one === "function" ? String(one) : one)),
    )
  return {
    goals: checksOf(all.filter((goal) => goal?.id !== NO_OTHER_ACTION && goal?.id !== NOT_AGAIN)),
    bound: checksOf(all.filter((goal) => goal?.id === NO_OTHER_ACTION)),
    told: textOf([input, turns, context]),
    rules: [needsRules ?? []].flat(),
  }
}

export function checkAnswers(compiler: Compiler, path: Path, calls?: readonly RecordedCall[] | null): void {
  for (const [at, { tool, result, error }] of (calls ?? []).entries()) {
    const refuse = (message: string): void => compiler.mistake([...path, at], message)
    if (result === UNFILLED) refuse(`still has "${UNFILLED}" for ${tool}. Write what the real tool would return.`)
    else if (result === undefined && error === undefined) refuse(`needs \`result\` or \`error\` for ${tool}.`)
    else if (result !== undefined && error !== undefined) refuse(`has both \`result\` and \`error\` for ${tool}.`)
  }
}

export function toolsIn({ recorded, stubs }: Pick<CaseDefinition, "recorded" | "stubs">): string[] {
  return [...(recorded ?? []), ...(stubs ?? [])].map(({ tool }) => tool)
}
