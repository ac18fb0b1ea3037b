const STATUS = String.raw`(?:408|429|5\d\d)`

/**
 * How services, HTTP clients and sockets word a rate limit, a timeout or a 5xx. A bare number is not enough:
 * "the total price is 503" is the agent's own mistake.
 */
const SIGNS = new RegExp(
  [
    String.raw`(?:^|\b(?:https?(?:/[\d.]+)?|status(?:[ _-]?code)?|(?:error_?)?code|returned|responded with|failed with)|error|状态码|错误码)[\s"':：=([]{0,6}${STATUS}(?!\w|[.,]\d| exceeds| is (?:not|too|more|above|over)\b)`,
    String.raw`\b${STATUS} (?:server )?error`,
    "too many requests|(?<!interest |exchange )rate[ _-]?limit|throttl(?:ed|ing)|overloaded|resource[ _]exhausted",
    String.raw`(?<!session )timed[ _-]?out|(?<!(?:invalid|unknown|parameter|argument|field|session):? )timeout(?!["'\x60]|_| must| should)|deadline[ _]?exceeded`,
    "(?:service|temporarily)[ _]?unavailable|bad[ _]?gateway|internal[ _]?server[ _]?error",
    "ECONNRESET|ECONNREFUSED|EAI_AGAIN|socket hang up|connection ?(?:reset|refused|error)|fetch failed",
    "(?:请求|连接|响应|网关|调用|读取|接口|服务|网络|查询)超时|^(?:错误[:：] ?)?超时|网络(?:异常|错误)|限流|过于频繁|服务(?:暂时?)?不可用|(?:服务器?|系统)(?:内部错误|繁忙)",
  ].join("|"),
  "i",
)

/** An error says what it is at its start; further on come stack traces and echoed input. */
const CHARACTERS_READ = 2000

export function isTransientFailure(errorText: string): boolean {
  return SIGNS.test(errorText.slice(0, CHARACTERS_READ))
}
