import { isRecord } from "../base/json.ts"
import { resultData } from "./result-data.ts"

/** "Error codes" and 异常订单 open a text that is about errors, and report none. */
const TOPIC = String.raw`(?![ \t]+(?:handl|codes\b|rates?\b|logs?\b|messages\b|budget|report|types?\b|list|count|pages?\b|track|monitor|free\b|analysis|modes?\b))`
const COUNT_OF_NONE = String.raw`(?![\w ]{0,12}[:：=] ?(?:0|none|null|false|无)(?![\w.]))`

const OPENS_WITH_ERROR = new RegExp(
  String.raw`^[\s[<(【*#❌⚠\ufe0f]{0,8}(?:${[
    String.raw`(?:(?:an? )?(?:unexpected |unknown |internal |fatal |server |tool |mcp |api |http |rpc |network |validation ){0,2}(?:error|exception)|err|fail(?:ed|ure)|fatal|invalid)\b(?!-)${TOPIC}${COUNT_OF_NONE}`,
    String.raw`[\w.]{0,80}(?:Error|Exception)(?:[:(>]|$)`,
    String.raw`traceback \(|unknown (?:action|tool|function)|unable to |could not |couldn't |cannot `,
    String.raw`(?:\w+ ){0,2}(?:tool|call|request|execution|operation|lookup|query|verification|authentication) (?:failed|timed out)`,
    String.raw`(?:access|permission) denied|unauthori[sz]ed\s*(?:[:.]|$)|forbidden\s*(?:[:.]|$)|time[d ]*out\b(?! ?[:=] ?\d)`,
    String.raw`http(?:/[\d.]+)? [45]\d\d\b|(?:[45]\d\d:? )?(?:service unavailable|bad gateway|gateway timeout|bad request|too many requests)|40[13]:? (?:unauthori|forbidden)`,
    String.raw`(?:(?![无没未不零])\p{scx=Han}){0,6}(?:错误|錯誤|失败|失敗|异常|異常|出错了?|出錯了?|超时)(?:[:：，,。！!\]】(（]|\s*$)(?! ?(?:0|无)(?![\w.]))`,
  ].join("|")})`,
  "iu",
)

/** One short sentence, such as "User not found" or 订单不存在. A record with such words in a field is longer. */
const FINDS_NOTHING =
  /^[^{[\n:：,，]{0,60}(?:not found|no such|does not exist|doesn't exist|未找到|找不到|不存在(?!异常|问题|风险)|查无)[^\n]{0,60}$/i

/** An envelope that does not parse, as Python prints one, or cut short. */
const OPENS_AS_ENVELOPE =
  /^\s*\{\s*["'](?:error["']: ?(?:["'][^"']|\{)|(?:ok|success)["']: ?false|is_?error["']: ?true)/i

/** Most JSON has none of these, and need not be parsed. */
const MAY_BE_ENVELOPE =
  /err|exception|fail|"(?:ok|success|succeeded|code|ret|status_?code|ret_?code|detail|message|msg|text)"|"status": ?"?\d|错误|失败|成功|\\u/i

const ENVELOPE_FIELD =
  /^(?:err(?:ors?|no|or_?(?:code|msg|message|type|description)|_?code|_?msg)?|exception|is_?error|ok|success|status(?:_?code)?|(?:ret_?)?code|ret|msg|message|reason|details?|type|title|data|result|body|content|(?:request|trace|log)_?id|timestamp|path|jsonrpc|错误|状态|消息|信息|原因)$/i
const ERROR_FIELD = /^(?:err|errors?|error_?(?:msg|message)|exception|错误(?:信息)?)$/i
const CODE_FIELD = /^(?:(?:err(?:or)?|ret)?_?code|ret|errno)$/i
const MESSAGE_FIELD = /^(?:(?:err_?)?msg|message|detail)$/i
const NOTHING = /^(?:|0|ok|none|null|no error|success(?:ful)?|成功|无)$/i
const SUCCEEDS = /\b(?:ok|succe\w+|done|created|accepted)\b|成功/i

/** An entity has more fields of its own than this, and its `error` or `status` is then news of that entity. */
const MOST_OWN_FIELDS = 2

/** Whether a result plainly says that its call failed. A policy's `toolFailed` takes the place of this. */
export function readsAsFailure(raw: unknown): boolean {
  if (typeof raw === "string" && /^\s*(?:\{|\[\s*\{)/.test(raw) && !MAY_BE_ENVELOPE.test(raw)) return false
  const data = resultData(raw)
  // Some records keep only the parts of an MCP result.
  const result = Array.isArray(data) ? resultData({ content: data }) : data
  if (typeof result === "string") return textFails(result)
  return isRecord(result) && envelopeFails(result)
}

function textFails(text: string): boolean {
  const start = text.slice(0, 200)
  return OPENS_WITH_ERROR.test(start) || OPENS_AS_ENVELOPE.test(start) || FINDS_NOTHING.test(start.trim())
}

function envelopeFails(result: Record<string, unknown>): boolean {
  if (result.isError === true || result.is_error === true) return true
  const flag = result.ok ?? result.success ?? result.Success ?? result.succeeded ?? result.成功
  if (typeof flag === "boolean" || flag === "false") return flag !== true
  const names = Object.keys(result)
  const own = names.filter((name) => !ENVELOPE_FIELD.test(name)).length
  if (own > MOST_OWN_FIELDS) return false
  const valuesOf = (field: RegExp): unknown[] => names.filter((name) => field.test(name)).map((name) => result[name])
  if (valuesOf(ERROR_FIELD).some(isSomething)) return true
  const status = String(result.status ?? result.状态)
  if (/^(?:error|错误)$/i.test(status)) return true
  if (own > 0) return false
  if (/^(?:fail(?:ed|ure)?|失败)$/i.test(status)) return true
  const [code] = valuesOf(CODE_FIELD)
  if ([status, result.statusCode, result.status_code].some((one) => /^[45]\d\d$/.test(String(one)))) return true
  const message = valuesOf(MESSAGE_FIELD).find((one) => typeof one === "string")
  if (message === undefined) return false
  if (code === undefined) return names.length === 1 && textFails(message)
  if (/^(?:0+|2\d\d|ok|success)$/i.test(String(code))) return false
  // Some services use 1 or 10000 for success, and then say so or bring data.
  return textFails(message) || (/^-?\d+$/.test(String(code)) && !SUCCEEDS.test(message) && !isSomething(result.data))
}

function isSomething(value: unknown): boolean {
  if (typeof value === "string") return !NOTHING.test(value.trim())
  return typeof value === "object" && value !== null ? Object.keys(value).length > 0 : Boolean(value)
}
