import { isRecord } from "../../base/json.ts"
import { literal } from "./cel-text.ts"

const OPENING =
  /^\s*[[<]?(?:error|err\b|exception|traceback|fail(?:ed|ure)\b|invalid\b|unknown (?:action|tool)|错误|失败|异常|出错)/i
const NOTHING_FOUND = "(?i)^[^{]{0,60}(not found|no such|does not exist|未找到|不存在|失败).{0,60}$"
const NOTHING_FOUND_HERE = new RegExp(NOTHING_FOUND.slice(4), "i")

/** An entity has more fields than this, and its own `status` may be "failed" or its `code` any number. */
const ENVELOPE_FIELDS = 4

const field = (name: string, test: string): string => `type(result) == map && has(result.${name}) && ${test}`

/** For a result that reads as a failure, a condition that recognises such results. */
export function failureSign(result: unknown): string | undefined {
  if (typeof result === "string") {
    const opening = OPENING.exec(result)?.[0]
    if (opening) return `text.startsWith(${literal(opening)})`
    return NOTHING_FOUND_HERE.test(result) ? `regex(text, ${literal(NOTHING_FOUND)})` : undefined
  }
  if (!isRecord(result)) return undefined
  if (result.error) return field("error", 'type(result.error) != null_type && !(result.error in [false, ""])')
  if (result.isError === true) return field("isError", "result.isError == true")
  const flag = ["ok", "success"].find((name) => result[name] === false)
  if (flag) return field(flag, `result.${flag} == false`)
  if (Object.keys(result).length > ENVELOPE_FIELDS) return undefined
  if (result.status === "error") return field("status", 'result.status == "error"')
  const code = ["code", "errcode"].find((name) => typeof result[name] === "number")
  const isExplained = ["msg", "message", "errmsg"].some((name) => name in result)
  return code && isExplained && result[code] !== 0 && result[code] !== 200
    ? field(code, `type(result.${code}) == double && !(result.${code} in [0, 200])`)
    : undefined
}
