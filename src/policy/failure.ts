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

/** An error of unknown meaning, such as "This operation was aborted". */
export const UNCLEAR: Failure = { retryable: false, committed: "unknown" }
export const UNCLEAR_EFFECT =
  "its error does not say whether it took effect. If such an error means that nothing was written, say so in `toolRefused`"

/** How services turn a request down: it is malformed, names nothing that exists, or is not allowed. */
const REFUSAL = new RegExp(
  [
    status("4(?:0[0-6]|09|1\\d|22)"),
    "invalid|not (?:a )?valid|validation|malformed|missing|required|(?:must|should) |unknown (?:action|tool|function|parameter|argument|field)|unexpected keyword",
    "not[ _]?found|no such|no results|not exist|n't exist|not (?:allowed|permitted|authori[sz]ed|eligible|supported|available|enough|refundable)|(?:does not|do not|n't) (?:match|add up|belong)",
    "can(?:not|'t| only) be (?!determined|confirmed|verified|read|parsed|reached)|insufficient|exceed|out of (?:stock|range)|(?:is|was|has) (?:closed|expired|locked|frozen)|too (?:large|long|many|high|low)",
    "denied|declined|rejected|refused|forbidden|unauthori[sz]ed|unsupported|bad request",
    "不存在|未找到|找不到|无效|不合法|非法|不正确|参数(?:错误|有误)|格式错误|校验失败|验证失败|缺少|必填|不能为空|不足|不允许|不支持|不可|不符合|不匹配|无权|没有权限|拒绝|超[过出]|已过期",
  ].join("|"),
  "i",
)

/** These tell of work that was done, at least in part, whatever else the error says. */
const WORK_DONE = new RegExp(
  [
    String.raw`(?<!\b(?:not|never|nothing|be|only|already) |n't )\b(?:succeeded|successful(?:ly)?|(?:was|were|been) (?:charged|debited|paid|sent|issued|created|saved|written|made|posted|submitted|accepted|processed|applied|queued|recorded))\b`,
    String.raw`\b(?:charged|debited|paid|refunded|sent|issued|created|saved|written|booked|posted|submitted|accepted|processed|applied|queued|completed|done|ok|went through)\b[^.]{0,40}(?:\bbut\b|however|;|, then)`,
    String.raw`\bafter (?:the )?(?:charg|pay|refund|send|writ|creat|sav|post|submit|process|debit|book)|(?:may|might|could) have|(?:un(?:known|clear|certain)|not (?:sure|known)) (?:if|whether)|(?:status|state|outcome|result) (?:is )?unknown`,
    String.raw`partial|commit|roll(?:ed |ing )?back|in progress|still (?:being )?process|duplicate (?:request|transaction|payment)|poll|webhook|callback|\b\d+ of \d+ `,
    "(?<![未不没])成功|已(?:经)?(?:扣|提交|受理|发[送出]|写入|执行|处理|创建|退款|支付|转)[^。]{0,20}但|部分|可能已|未知|处理中|回滚|回调",
  ].join("|"),
  "i",
)

/** These tell of an answer that could not be read, or of a program that broke. Either can happen after the work. */
const BROKE = new RegExp(
  [
    String.raw`json|xml|html|response|reply|output|\beof\b|incomplete|abort|connection|socket|stream|packet|chunk|pars(?:e|ing)|decod|serializ|marshal|retries|retry limit|\b(?:tls|ssl|gzip|proxy|gateway)\b`,
    String.raw`traceback|panic|unhandled|uncaught|nullpointer|nonetype|(?:null|nil) pointer|undefined|\b(?:key|attribute|index|reference|memory|os|io)error|operand|invalid (?:character|literal|token|byte|utf|state|memory|handle)|at line \d|stack|recursion|memory|disk|buffer|\bE(?:NOENT|ACCES|NOSPC)\b|errno|(?:client|transaction|channel|pool|session|loop|cursor|database|file) (?:is|was|has) (?:been )?(?:closed|locked)`,
    "went wrong|(?:unknown|unexpected|internal) (?:error|exception|failure)|(?:must|should) (?:retry|try|check|contact|verify|not happen|never happen)",
    "响应|返回|解析|连接|空指针|内存|(?:系统|内部)(?:异常|错误)|不可用",
  ].join("|"),
  "i",
)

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

/** What the wording of an error says. Only a plain refusal, such as "no such order", is known to have written nothing. */
export function failureFromText(errorText: string): Failure {
  const start = errorText.slice(0, CHARACTERS_READ)
  if (start.trim() === "") return IN_DOUBT
  const isUntouched = !WORK_DONE.test(start)
  if (!isTransientFailure(start)) return isUntouched && REFUSAL.test(start) && !BROKE.test(start) ? NOT_DONE : UNCLEAR
  const neverStarted = isUntouched && NEVER_STARTED.test(start) && !CUT_OFF.test(start)
  return { retryable: true, committed: neverStarted ? false : "unknown" }
}

/** How a call that ran went wrong. Gives nothing when it did not, or when the record does not say. */
export function failureOf(step: ToolStep, ending: CallEnding): Failure | undefined {
  if (ending.status !== "failed" && ending.status !== "unknown") return undefined
  if (step.failure) return step.failure
  const said = step.error ?? step.result
  if (said === undefined) return undefined
  if (ending.misfit !== undefined || ending.doubt !== undefined) return IN_DOUBT
  const failure = failureFromText(asText(said))
  if (ending.refused) return { ...failure, committed: false }
  return ending.status === "unknown" ? { ...failure, committed: "unknown" } : failure
}
