/** A result `failed` when it plainly says so. It is `unsure` when it may as well tell of something else that failed. */
export type Reading = "failed" | "unsure" | undefined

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

export function readText(whole: string): Reading {
  const text = whole.slice(0, 400).replace(BEFORE_THE_WORDS, "").trim()
  if (REPORTS_NONE.test(text)) return undefined
  if (OPENS_WITH_ERROR.test(text)) return "failed"
  const end = text.search(/[:：,，。!！\n]|\.(?: |$)|$/)
  const isYaml = /^[a-z_]+: .*\n[a-z_]+:/.test(text)
  if (!isYaml && text.length <= LONGEST_MESSAGE && CLAUSE_FAILS.test(text.slice(0, end)))
    return GOES_ON_AS_ERROR.test(text.slice(end)) && !text.includes("\n") ? "failed" : "unsure"
  return OPENS_UNSURE.test(text) ? "unsure" : undefined
}
