import { isRecord } from "../base/json.ts"
import { parsePythonRepr } from "../base/python-repr.ts"
import type { ToolStep } from "./run.ts"
import { resultData } from "./steps.ts"
import { textData } from "./text-data.ts"

/** A result `failed` when it plainly says so. It is `unsure` when it may as well tell of something else that failed. */
type Reading = "failed" | "unsure" | undefined

const any = (...patterns: string[]): RegExp => new RegExp(patterns.join("|"), "iu")

const BEFORE_THE_WORDS = /^(?:[\s[<(【*#❌⚠]|\ufe0f|(?:sorry|oops|抱歉|对不起)[,，!！]){0,8}/iu
const ERROR =
  "(?:(?:an? )?(?:(?:unexpected|unknown|internal|fatal|server|tool|mcp|api|http|rpc|network|validation) ){0,2}(?:error|exception)|err|failed|failure|fatal)"
const FAILED_ZH = "(?:错误|錯誤|失败|失敗|异常|異常|出错了?|出錯了?|超时)"
const OPERATION_ZH = "(?:查询|调用|请求|执行|获取|读取|系统|服务器?|网络|操作|验证|认证|校验|连接|工具|接口|参数|发生)"

/** A report with nothing to report, as in "Errors: 0", YAML's "error: null" and 失败：0. */
const REPORTS_NONE = /^[^:：=\n]{1,24}[:：=] ?(?:0|none|null|false|~|""|''|无)\s*(?:$|[\n,，;；。])/i

/** However long the text goes on, these openings report an error. */
const OPENS_WITH_ERROR = any(
  String.raw`^${ERROR}(?:\s*(?:$|[:\]>)!.]| - )|[ _-]?(?:code:? ?)?-?\d+\s*(?:$|[:\-] ?\D)| code:| (?:occurred|while|during|when|in (?:tool|call))\b)`,
  String.raw`^error (?:\w+ing (?!in\b|is\b|with\b|for\b|and\b)|_[A-Z])|^error_\w+$`,
  String.raw`^[\w.]{0,80}(?:Error|Exception)(?:[:(>]|$)|^traceback \(|^failed to |^unknown (?:action|tool|function)`,
  String.raw`^(?:[\w.]+ ){1,4}(?:failed|timed out|raised an exception)(?::|\.?$| with )`,
  String.raw`^http(?:/[\d.]+)? [45]\d\d\b|^[45]\d\d:? (?:service unavailable|bad |gateway|too many|unauthori|forbidden|not found|internal)`,
  String.raw`^(?:${OPERATION_ZH}(?:(?![无没未不零])[\p{L}\p{N}_]){0,24})?${FAILED_ZH}(?:[\s:：，,。！!\]】(（]|请|$)|^错误码[:：]`,
)

/** The opening clause of a short message that says that nothing could be done or found. */
const CLAUSE_FAILS = any(
  String.raw`^(?:invalid |unable to |could ?n(?:o|')t |can(?:not|'t) (?!be\b)|no such |no [\w ]{1,30} found\b|not (?:authenticated|authori[sz]ed)|unauthori[sz]ed|forbidden$|something went wrong|E[A-Z]{4,}$(?<=reset|refused|dout|found))`,
  "(?:not found|does(?: not|n't) exist|(?:access|permission) denied|connection (?:refused|reset)|rate limit(?:ed| exceeded| reached)|too many requests|service (?:temporarily )?unavailable|bad (?:gateway|request)|^time[d ]*out)$",
  `^(?:未找到|找不到|没有找到|查无|无法|无权)|(?:不存在|未找到|繁忙|权限不足|服务暂?不可用|(?<![无没未不零]\\p{L}{0,2})${FAILED_ZH})$`,
)
/** What follows such a clause in an error: nothing, the reason, or advice. */
const GOES_ON_AS_ERROR = /^(?:[.。!！]?$|[:：](?! ?\d+$)|[,，.。] ?(?:please|try|check|请|稍后))/i
const OPENS_UNSURE = /^(?:error|exception|failed|failure|fatal|invalid)\b(?!-| (?:handling|codes|rates?|count)\b)/i
const LONGEST_MESSAGE = 160

function readText(whole: string): Reading {
  const text = whole.slice(0, 400).replace(BEFORE_THE_WORDS, "").trim()
  if (REPORTS_NONE.test(text)) return undefined
  if (OPENS_WITH_ERROR.test(text)) return "failed"
  const end = text.search(/[:：,，。!！\n]|\.(?: |$)|$/)
  const isYaml = /^[a-z_]+: .*\n[a-z_]+:/.test(text)
  if (!isYaml && text.length <= LONGEST_MESSAGE && CLAUSE_FAILS.test(text.slice(0, end)))
    return GOES_ON_AS_ERROR.test(text.slice(end)) && !text.includes("\n") ? "failed" : "unsure"
  return OPENS_UNSURE.test(text) ? "unsure" : undefined
}

/** Most JSON has none of these, and need not be parsed. */
const MAY_BE_ENVELOPE =
  /err|exception|fail|success|code"|"(?:ok|ret|detail|message|msg|text)"|"status": ?"?(?:\d|not|time|false)|错误|失败|成功|\\u/i
/** An envelope that was cut short. */
const OPENS_AS_ENVELOPE =
  /^\s*\{\s*["'](?:error["']: ?(?:["'][^"']|\{)|(?:ok|success)["']: ?false|is_?error["']: ?true)/i

const FIELDS = {
  error: /^(?:err|errors?|exception|错误)$/,
  flag: /^(?:ok|(?:is)?success|succeeded|成功)$/,
  code: /^(?:(?:err|error|ret|return|result|status)?code|ret|errno)$/,
  message: /^(?:(?:err|error|return|result)?(?:msg|message)|errordescription|reason|details?|消息|信息|原因|错误信息)$/,
  status: /^(?:status|type|状态)$/,
  payload: /^(?:data|result|response|body|content)$/,
  other:
    /^(?:iserror|errortype|title|(?:request|trace|log)id|time(?:stamp)?|took|path|method|jsonrpc|tool|retryable|hint|meta|version)$/,
}
type Fields = Record<keyof typeof FIELDS | "echo" | "own", unknown[]>

const NOTHING = /^(?:|0+|ok|none|null|false|n\/a|no errors?|无)$/i
const FAILS =
  /err(?:or)?\b|fail|invalid|not[ _]?found|denied|unauthori|forbidden|time[d _]*out|throttl|unable|could not|cannot|错误|失败|异常|不存在|未找到|无效|无法|繁忙|超时|不成功|不足/i
const SUCCEEDS = /\b(?:ok|succe\w+|done|created|accepted)\b|成功|完成/i

/** Whether a result says that its call failed. A policy's `toolFailed` takes the place of this. */
export function readResult({ result: raw, args }: Pick<ToolStep, "result" | "args">): Reading {
  if (typeof raw === "string" && /^\s*(?:\{"|\[\s*\{")/.test(raw) && !MAY_BE_ENVELOPE.test(raw)) return undefined
  const data = resultData(raw)
  // Some records keep only the parts of an MCP result.
  const parts = Array.isArray(data) ? resultData({ content: data }) : data
  const result = typeof parts === "string" ? fromPython(parts) : parts
  if (typeof result === "string")
    return OPENS_AS_ENVELOPE.test(result) ? "failed" : (readText(result) ?? readPrinted(result, args))
  const [only, ...others] = Array.isArray(data) ? data : []
  if (isRecord(only) && others.length === 0 && readEnvelope(only, args)) return "unsure"
  return isRecord(result) ? readEnvelope(result, args) : undefined
}

/** Most results in YAML have no such field, and need not be parsed. */
const MAY_PRINT_FAILURE =
  /(?:^|')(?:(?:ok|\w{0,3}success|succeeded|成功)'?: '?(?:false|0)|(?:is_?)?(?:err|exception|错误)[^\s:]{0,12}: |(?:status|type|状态|\w{0,7}code|ret)'?: '?(?:err|fail|not_?found|timeout|错误|失败|-\d|[45]\d\d\b))/im

/** Facts read a record in YAML, so its word that the call failed must count as it does in JSON. */
function readPrinted(text: string, args: unknown): Reading {
  const data = MAY_PRINT_FAILURE.test(text) ? textData(text) : undefined
  return isRecord(data) ? readEnvelope(data, args) : undefined
}

/** A small dict as Python prints it. */
function fromPython(text: string): unknown {
  return text.startsWith("{'") && text.length <= 2000 ? (parsePythonRepr(text, true) ?? text) : text
}

function readEnvelope(result: Record<string, unknown>, args: unknown): Reading {
  if (result.isError === true || result.is_error === true) return "failed"
  const fields = sorted(result, isRecord(args) ? args : {})
  const { flag, payload, own } = fields
  if (flag.some((value) => /^(?:true|1)$/i.test(String(value)))) return undefined
  const [inner] = payload
  if (Object.keys(result).length === 1 && isRecord(inner)) return readEnvelope(inner, args)
  if (flag.some((value) => /^(?:false|0)$/i.test(String(value))))
    return own.length > 2 && fields.error.length + fields.message.length === 0 ? "unsure" : "failed"
  const reading = readFields(fields)
  // With news of its own, it may be the record of a job or a payment that failed. With much, it is one.
  if (own.length > 2) return undefined
  return reading && (own.length > 0 || payload.some(isData)) ? "unsure" : reading
}

function readFields({ error, code, message, status, payload, echo, own }: Fields): Reading {
  const words = message.filter((one) => typeof one === "string").join(" ")
  const isSuccess = SUCCEEDS.test(words) && !FAILS.test(words)
  // FastAPI lists what was invalid under `detail`.
  if (error.some(isSomething) || message.flat().some((one) => isRecord(one) && "loc" in one && "msg" in one))
    return "failed"
  const states = [...status, ...payload.filter((one) => typeof one === "string")].map(String)
  if (states.some((one) => /^(?:error|错误)$/i.test(one))) return echo.length > 0 && !words ? "unsure" : "failed"
  if (states.some((one) => /^(?:fail(?:ed|ure)?|not_?found|timeout|false|失败)$/i.test(one)))
    return own.length > 0 ? undefined : echo.length > 0 && !words ? "unsure" : "failed"
  const codes = [...code, ...status.filter((one) => /^\d+$/.test(String(one)))].map(String)
  if (codes.some((one) => /^[45]\d\d$|^-\d+$/.test(one) || FAILS.test(one))) return isSuccess ? undefined : "failed"
  if (code.length > 0 && codes.every((one) => /^(?:0+|2\d\d|ok|success)$/i.test(one))) return undefined
  if (codes.length > 0 && FAILS.test(words)) return "failed"
  // Some services use 1 or 10000 for success, and then say so or bring data.
  if (code.length > 0)
    return isSuccess || own.length > 0 || payload.some(isData) || !/^[a-z]?\d+$/i.test(String(code[0]))
      ? undefined
      : "unsure"
  return words && status.length + payload.length + own.length === 0 ? readText(words) : undefined
}

function sorted(result: Record<string, unknown>, args: Record<string, unknown>): Fields {
  const fields: Fields = {
    error: [],
    flag: [],
    code: [],
    message: [],
    status: [],
    payload: [],
    other: [],
    echo: [],
    own: [],
  }
  for (const [name, value] of Object.entries(result)) {
    const folded = name.toLowerCase().replace(/[_-]/g, "")
    const kind = KINDS.find((one) => FIELDS[one].test(folded))
    fields[kind ?? (name in args ? "echo" : value ? "own" : "other")].push(value)
    if (kind === "message" && /^err|^错误/.test(folded) && !SUCCEEDS.test(String(value))) fields.error.push(value)
  }
  return fields
}

const KINDS = Object.keys(FIELDS) as (keyof typeof FIELDS)[]

function isSomething(value: unknown): boolean {
  if (typeof value === "string") return !NOTHING.test(value.trim())
  return typeof value === "object" && value !== null ? Object.values(value).some(isSomething) : Boolean(value)
}

function isData(value: unknown): boolean {
  return typeof value === "object" && value !== null && Object.keys(value).length > 0
}
