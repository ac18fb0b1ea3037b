import type { Path } from "../../base/mistakes.ts"
import type { Compiler } from "../../policy/compiler.ts"
import type { CaseDefinition } from "../definition.ts"
import { type RecordedCall, type Recording, UNFILLED } from "./definition.ts"

/** `shared` are the suite's stubs, which come after the case's own. */
export function compileRecording(
  compiler: Compiler,
  path: Path,
  { recorded, stubs }: CaseDefinition,
  shared: readonly RecordedCall[] = [],
): Recording | undefined {
  if (!recorded && !stubs) return undefined
  checkAnswers(compiler, [...path, "recorded"], recorded)
  checkAnswers(compiler, [...path, "stubs"], stubs)
  return { calls: recorded ?? [], stubs: [...(stubs ?? []), ...shared] }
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
