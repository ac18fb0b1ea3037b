import { parsePath, valueAt } from "../../base/data-path.ts"
import { asText, copyJson, isRecord } from "../../base/json.ts"
import type { Path } from "../../base/mistakes.ts"
import { nearest } from "../../base/wording.ts"
import { message } from "../../messages/message.ts"
import type { Compiler } from "../../policy/compiler.ts"
import type { Expected } from "../../run/run.ts"
import type { CaseDefinition } from "../definition.ts"

const PLACEHOLDER = /\{\{\s*vars\.([^{}\s]+)\s*\}\}/g

/** Fills in the case's vars. A placeholder that stands alone keeps the type of its var. */
export function compileExpected(
  compiler: Compiler,
  path: Path,
  written: CaseDefinition["expected"],
  vars: Record<string, unknown>,
): Expected | undefined {
  if (!written) return undefined
  const varNamed = (name: string): unknown => {
    const value = valueAt(vars, parsePath(name))
    if (value === undefined)
      compiler.mistake(
        path,
        message("mistake_unknown_var", { name, nearest: nearest(name, Object.keys(vars)), choices: [] }),
      )
    return value ?? null
  }
  const filled = (data: unknown): unknown => {
    if (Array.isArray(data)) return data.map(filled)
    if (isRecord(data)) return Object.fromEntries(Object.entries(data).map(([key, inner]) => [key, filled(inner)]))
    if (typeof data !== "string") return data
    const [first] = data.matchAll(PLACEHOLDER)
    if (first?.[0] === data) return varNamed(first[1] as string)
    return data.replace(PLACEHOLDER, (_, name: string) => asText(varNamed(name)))
  }
  const { calls, output } = filled(copyJson(written)) as typeof written
  if (calls === undefined && output === undefined) compiler.mistake(path, message("mistake_expected_empty"))
  for (const [at, { args = {}, compare = [] }] of (calls ?? []).entries()) {
    for (const name of compare.filter((one) => !Object.hasOwn(args, one)))
      compiler.mistake([...path, "calls", at, "compare"], message("mistake_not_in_args", { name }))
  }
  return {
    ...(calls && { calls }),
    ...(output !== undefined && { output: Array.isArray(output) ? output.map((one) => asText(one)) : asText(output) }),
  }
}
