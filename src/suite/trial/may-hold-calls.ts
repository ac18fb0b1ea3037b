import { isRecord } from "../../base/json.ts"

const CALL_KEY = /^(?:tool|function)|^(?:args|arguments|action)$/i

/** Whether a field of an agent's answer that is not read looks like a record of tool calls. */
export function mayHoldCalls(key: string, value: unknown, depth = 0): boolean {
  if (depth > 6 || !(Array.isArray(value) || isRecord(value))) return false
  const fields = Object.entries(value)
  if (fields.length > 0 && /calls?$|^(?:actions|tools_?used|used_?tools)$/i.test(key)) return true
  return fields.some(
    ([name, inner]) =>
      (CALL_KEY.test(name) && typeof inner === "string" && inner !== "") ||
      (name === "type" && /tool.?(?:use|call)|function.?call/i.test(String(inner))) ||
      mayHoldCalls(name, inner, depth + 1),
  )
}
