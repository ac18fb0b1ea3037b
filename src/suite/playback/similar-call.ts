import { isRecord } from "../../base/json.ts"
import { type Difference, diff } from "../../policy/checks/diff.ts"
import { textsIn } from "../../policy/functions/leaks.ts"
import type { RecordedCall } from "./definition.ts"
import { lastingArgs } from "./lasting-args.ts"
import { isReworded } from "./wording.ts"

export interface Similar {
  recorded: RecordedCall
  /** Its result, with the new call's values in place of its own. */
  result: unknown
  /** The recorded values that the new call does not have. */
  replaced: string[]
}

/**
 * Of the successful calls of one tool, the nearest that can answer for other arguments. Any write can, as goals and
 * rules judge its arguments. A lookup can only if it is reworded: what another one would find is not known.
 */
export function similarCall(calls: readonly RecordedCall[], args: unknown, isWrite: boolean): Similar | undefined {
  const [nearest] = calls
    .map((recorded) => ({ recorded, changes: diff(lastingArgs(recorded.args ?? {}), lastingArgs(args ?? {})) }))
    .filter(({ changes }) => isWrite || changes.every(isRewording))
    .sort((one, other) => one.changes.length - other.changes.length)
  if (!nearest) return undefined
  const { recorded, changes } = nearest
  const replaced = changes.flatMap(({ expected }) => textsIn(expected))
  return { recorded, result: withNewValues(recorded.result, changes), replaced }
}

function isRewording({ expected, actual }: Difference): boolean {
  return typeof expected === "string" && typeof actual === "string" && isReworded(expected, actual)
}

/** A number or a flag is changed only under the argument's own name, as it may stand elsewhere by chance. */
function withNewValues(data: unknown, changes: readonly Difference[], key?: string): unknown {
  if (Array.isArray(data)) return data.map((inner) => withNewValues(inner, changes))
  if (isRecord(data))
    return Object.fromEntries(Object.entries(data).map(([name, inner]) => [name, withNewValues(inner, changes, name)]))
  const change = changes.find(
    ({ path, expected }) => expected === data && (path.at(-1) === key || (typeof data === "string" && data !== "")),
  )
  return change?.actual ?? data
}
