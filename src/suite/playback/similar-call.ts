import { isRecord } from "../../base/json.ts"
import { namesId } from "../../base/name-meanings.ts"
import { type Difference, diff } from "../../policy/checks/diff.ts"
import { textsIn } from "../../policy/functions/leaks.ts"
import { fold, states } from "../../policy/functions/states.ts"
import type { Policy } from "../../policy/policy.ts"
import type { RecordedCall, Recording } from "./definition.ts"
import { lastingArgs, UUID_OR_TIME } from "./lasting-args.ts"
import { restates } from "./wording.ts"

export interface Similar {
  recorded: RecordedCall
  /** Its result, with the new call's values in place of its own. */
  result: unknown
  /** The recorded values that the new call does not have. */
  replaced: string[]
}

/** The one whose arguments are nearest to these. */
export function similarCall(calls: readonly RecordedCall[], args: unknown): Similar | undefined {
  const [nearest] = calls
    .map((recorded) => ({ recorded, changes: changesOf(recorded.args, args) }))
    .sort((one, other) => one.changes.length - other.changes.length)
  if (!nearest) return undefined
  const { recorded, changes } = nearest
  const replaced = changes.flatMap(({ expected }) => textsIn(expected))
  return { recorded, result: withNewValues(recorded.result, changes), replaced }
}

/** Whether a lookup is a recorded one in other words. What another one would find is not known. */
export function asksTheSame(recorded: unknown, args: unknown): boolean {
  return changesOf(recorded, args).every(
    ({ expected, actual }) => typeof expected === "string" && typeof actual === "string" && restates(expected, actual),
  )
}

/**
 * Whether the case can tell a right write from a wrong one, were it to succeed. It cannot where it says nothing of the
 * tool, or of the thing that is written to. That the record's refusal no longer holds takes a goal that asks for the call.
 */
export function canJudge(
  { tool, args }: RecordedCall,
  { calls, scope }: Recording,
  { rules }: Policy,
  wasRefused: boolean,
): boolean {
  const names = (text: string, value: string): boolean => states(fold(text), value)
  const isAsked = names(scope.goals, tool)
  if (wasRefused && !isAsked) return false
  if (names(scope.bound, tool)) return true
  const own = calls.filter((one) => one.tool === tool)
  const isRead = rules.some(
    ({ id, condition }) =>
      scope.rules.includes(id) && "expression" in condition && condition.expression.tools.includes(tool),
  )
  const known = [scope.goals, scope.told, ...textsIn(own.map((one) => one.args))].join("\n")
  return (isAsked || isRead || own.length > 0) && idsIn(lastingArgs(args)).every((id) => names(known, id))
}

function idsIn(data: unknown, key = ""): string[] {
  if (Array.isArray(data)) return data.flatMap((inner) => idsIn(inner, key))
  if (isRecord(data)) return Object.entries(data).flatMap(([name, inner]) => idsIn(inner, name))
  const isCode = typeof data === "string" && /^[!-~]+$/.test(data) && /[\d@]/.test(data) && /[a-z]/i.test(data)
  return (isCode || namesId(key)) && data && !UUID_OR_TIME.test(String(data)) ? [String(data)] : []
}

function changesOf(recorded: unknown, args: unknown): Difference[] {
  return diff(lastingArgs(recorded ?? {}), lastingArgs(args ?? {}))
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
