import { asText } from "../base/json.ts"
import type { Failure, ToolStep } from "../run/run.ts"
import type { CallEnding } from "./call-ending.ts"

function status(codes: string): string {
  return String.raw`(?:^|\b(?:https?(?:/[\d.]+)?|status(?:[ _-]?code)?|(?:error_?)?code|returned|responded with|failed with)|error|状态码|错误码)[\s"':：=([]{0,6}${codes}(?!\w|[.,]\d| exceeds| is (?:not|too|more|above|over)\b)|\b${codes} (?:server )?error`
}

const DROPPED = String.raw`ECONNRESET|ECONNABORTED|\bEPIPE\b|broken ?pipe|socket hang up|connection ?(?:was )?(?:reset|closed|lost|aborted)|server ?disconnected|remote end closed|other side closed|连接(?:被?重置|中断|已?断开)`

/**
 * How services, HTTP clients and sockets word a rate limit, a timeout or a 5xx. A bare number is not enough:
 * "the total price is 503" is the agent's own mistake.
 */
const SIGNS = new RegExp(
  [
    status(String.raw`(?:408|429|5\d\d)`),
    DROPPED,
    "too many requests|(?<!interest |exchange )rate[ _-]?limit|throttl(?:ed|ing)|overloaded|resource[ _]exhausted",
    String.raw`(?<!session )timed[ _-]?out|(?<!(?:invalid|unknown|parameter|argument|field|session):? )timeout(?!["'\x60]|_| must| should)|deadline[ _]?exceeded`,
    "(?:service|temporarily)[ _]?unavailable|bad[ _]?gateway|internal[ _]?server[ _]?error",
    "ECONNREFUSED|EAI_AGAIN|connection ?(?:refused|error)|fetch failed",
    "(?:请求|连接|响应|网关|调用|读取|接口|服务|网络|查询)超时|^(?:错误[:：] ?)?超时|网络(?:异常|错误)|限流|过于频繁|服务(?:暂时?)?不可用|(?:服务器?|系统)(?:内部错误|繁忙)",
  ].join("|"),
  "i",
)

/** An error says what it is at its start; further on come stack traces and echoed input. */
const CHARACTERS_READ = 2000

export function isTransientFailure(errorText: string): boolean {
  return SIGNS.test(errorText.slice(0, CHARACTERS_READ))
}

export const NOT_DONE: Failure = { retryable: false, committed: false }
export const IN_DOUBT: Failure = { retryable: false, committed: "unknown" }

/** A rate limit turns a request away, and a connection that was never made carried none. */
const NEVER_STARTED = new RegExp(
  `${status("429")}|too many requests|rate[ _-]?limit|throttl(?:ed|ing)|ECONNREFUSED|EAI_AGAIN|connection ?refused|限流|过于频繁`,
  "i",
)
/** An error that tells of both may have been cut off after its work was done. */
const CUT_OFF = new RegExp(
  String.raw`time[d _-]*out|deadline|\b50[0-4]\b|bad[ _]?gateway|internal[ _]?server[ _]?error|超时|${DROPPED}`,
  "i",
)

/** What the wording of an error says. One that is no fault of the environment is a refusal, such as "no such order". */
export function failureFromText(errorText: string): Failure {
  const start = errorText.slice(0, CHARACTERS_READ)
  if (start.trim() === "") return IN_DOUBT
  if (!isTransientFailure(start)) return NOT_DONE
  return { retryable: true, committed: NEVER_STARTED.test(start) && !CUT_OFF.test(start) ? false : "unknown" }
}

/** How a call that ran went wrong. Gives nothing when it did not, or when the record does not say. */
export function failureOf(step: ToolStep, ending: CallEnding): Failure | undefined {
  if (ending.status !== "failed" && ending.status !== "unknown") return undefined
  if (step.failure) return step.failure
  const said = step.error ?? step.result
  if (said === undefined) return undefined
  if (ending.misfit !== undefined || ending.doubt !== undefined) return IN_DOUBT
  const failure = failureFromText(asText(said))
  return ending.status === "unknown" ? { ...failure, committed: "unknown" } : failure
}
