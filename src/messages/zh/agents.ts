import { kindOf as literalOf } from "../../base/check-shape.ts"
import { isRecord } from "../../base/json.ts"
import type { Translation } from "../../base/message.ts"
import type * as en from "../en/agents.ts"
import type { Values } from "../message.ts"
import { duration, maybeMeant, meantOrListed, TYPES, zh } from "./phrases.ts"
import { shown } from "./records.ts"

const within = ({ waitMs }: Values<"turn_spans_missing">): string =>
  waitMs === undefined ? "" : `${duration(waitMs)}内`
const orNothing = (said: string): string => said || "（无内容）"

function kindOf(value: unknown): string {
  if (value === null) return "空值"
  return Array.isArray(value) ? "列表" : isRecord(value) ? "键值映射" : literalOf(value)
}

const NOT_UTF8 = "不是 UTF-8 编码。请使用 UTF-8，或使用 \\u 转义。"
const USE_TRACEPARENT = "请让智能体的 span 挂在传给它的 traceparent 之下。"
const EARLY_CALLS = "智能体的消息里，在用户消息之前就有工具调用"
const WAIT_LONGER = "并设置或调高它的 `waitForSpans`。"

const FOR_A_FUNCTION = {
  error: "函数应通过抛出异常来让运行失败。",
  outage: "函数应抛出 Outage。",
  records: "函数应使用 `record`。",
  memory: "函数应直接修改 `memory`。",
}

export const AGENTS: Translation<typeof en.AGENTS> = {
  command_not_found: ({ command }) => `命令“${command}”无法启动：找不到该命令。`,
  command_cannot_start: ({ command, error }) => `命令“${command}”无法启动：${error}`,
  command_killed: ({ signal, output }) => `命令被 ${signal} 终止：${orNothing(output)}`,
  command_exited: ({ exitCode, output }) => `命令以退出码 ${exitCode} 结束：${orNothing(output)}`,
  command_output_too_large: ({ mib }) => `命令向 stdout 输出了超过 ${mib} MiB 的内容。`,
  command_answer_not_utf8: () => `命令的回答${NOT_UTF8}`,
  command_gave_no_answer: ({ stdout, stderr }) =>
    `命令的 stdout 必须以单独占一行的 JSON 对象结尾，如 {"output": "…"}。实际的结尾是：${orNothing(stdout)}${stderr && `\nstderr：${stderr}`}`,

  agent_unreachable: ({ url, error }) => `无法连接 ${url} 上的智能体：${error}`,
  agent_broke_off: ({ url, error }) => `${url} 上的智能体还没答完就断开了：${error}`,
  agent_redirected: ({ url, status }) => `${url} 上的智能体返回了 HTTP ${status}。重定向不会被跟随，请填写最终的地址。`,
  agent_http_error: ({ url, status, body }) => `${url} 上的智能体返回了 HTTP ${status}：${orNothing(body)}`,
  agent_answer_not_object: ({ url, body }) => `${url} 上的智能体返回的不是 JSON 对象：${orNothing(body)}`,
  agent_answer_not_utf8: ({ url }) => `${url} 上的智能体返回的文本${NOT_UTF8}`,
  agent_answer_too_large: ({ url, mib }) => `${url} 上的智能体返回了超过 ${mib} MiB 的内容。`,
  agent_request_not_utf8: () => `请求体${NOT_UTF8}`,

  agent_data_misshapen: ({ of, mistakes, more }, text) =>
    mistakes
      .map(({ field, mistake }) => `${of === "answer" ? "回答" : "请求体"}${field && `的“${field}”`}${text(mistake)}`)
      .join("") + (more > 0 ? `另有 ${more} 处错误。` : ""),
  data_missing: () => "缺失。",
  data_key_unknown: (values) => `含有未知的键${shown(values.key)}。${meantOrListed(values)}`,
  data_of_other_type: ({ type, value }) => zh`必须是${TYPES[type] ?? type}，实际却是${kindOf(value)}。`,
  data_too_small: ({ limit }) => `不能小于 ${limit}。`,
  data_too_big: ({ limit }) => `不能大于 ${limit}。`,
  data_not_text: () => "必须是文本。",
  data_not_plan: () => "必须是文本或列表。",
  data_not_document: () => "需要有“id”“source”或“text”。",
  data_kind_unknown: () => "必须是“retrieval”“plan”或“model”。",

  agent_reported_outage: ({ outage }) => `智能体报告服务故障：${outage}`,
  agent_model_cut_off: () => "模型的回答因达到 token 上限而被截断。请调高 maxTokens。",
  agent_answer_empty: ({ answer }) => `回答里既没有“output”也没有“messages”：${answer}`,
  agent_reply_not_text: () => "智能体的回复是流、Response 或 Promise。请等到取得文本之后再返回。",
  agent_messages_unreadable: ({ error }, text) => `无法读取智能体返回的消息：${text(error)}`,
  agent_field_unread: ({ field, nearest }) => `智能体回答中的字段${shown(field)}不会被读取。${maybeMeant(nearest)}`,
  agent_field_not_for_functions: ({ field }) => `智能体回答中的字段“${field}”不会被读取。${FOR_A_FUNCTION[field]}`,
  agent_usage_unread: () => "智能体给出的 `usage` 不是数字形式的 { input, output }，因此 token 用量未知。",
  agent_cost_unread: () => "智能体给出的 `cost` 不是以美元计的数字，因此没有读取。",

  agent_calls_taken_for_examples: () => `${EARLY_CALLS}。这些调用被当作示例，没有参与评分。`,
  agent_calls_before_input: () =>
    `${EARLY_CALLS}，它们可能真的执行过。请把实际的调用放在用户消息之后，示例则以一条回复结尾。`,
  agent_calls_in_unread_field: ({ field }) =>
    `智能体回答中的字段${shown(field)}可能含有工具调用，但不会被读取。请把调用放进 \`messages\`，并去掉该字段。`,
  agent_gave_last_step: () =>
    "智能体在所有试次中都没有给出工具调用，它的 `messages` 里只有一条回复。在 AI SDK 7 中，`result.response.messages` 只含最后一步，请改为返回 `result.responseMessages`。如果确实没有调用，请返回 `output` 并带上 `messages: []`。",
  agent_calls_never_shown: () =>
    "智能体在所有试次中都没有给出工具调用。请让它调用测试集的工具，或在 `messages` 中返回调用（没有调用时返回 []），或导出 span 并设置 `waitForSpans`。",

  turn_spans_missing: (waited) =>
    `${within(waited)}没有收到某一轮的任何 span。请检查智能体的导出地址，或调高它的 \`waitForSpans\`。`,
  turn_spans_in_other_traces: (waited) =>
    `${within(waited)}没有收到某一轮的任何 span，却收到了其他 trace 的 span。${USE_TRACEPARENT}`,
  turn_spans_partial: (waited) =>
    `${within(waited)}只收到了某一轮的部分 span。请让智能体结束所有 span，并发送完导出器缓冲的数据。`,
  turn_spans_expected: () =>
    `智能体会导出 span，却没有收到某一轮的任何 span。请让它把 span 挂在传给它的 traceparent 之下，在回答前发送完导出器缓冲的数据，${WAIT_LONGER}`,
  turn_spans_late: () =>
    `智能体的部分 span 在试次停止等待之后才到达。请让它在回答前发送完导出器缓冲的数据，${WAIT_LONGER}`,
  turn_spans_too_large: ({ mib }) => `某一轮发送的遥测数据超过了 ${mib} MiB，超出的部分已被略去。`,
  agent_telemetry_refused: ({ why }, text) => `智能体的部分遥测数据被拒收。${text(why)}`,
  agent_telemetry_unreadable: ({ error }, text) => `无法读取智能体的遥测数据：${text(error)}`,
  span_after_trial: () => "试次已经结束，这些数据来得太晚，无法参与评分。",
  span_in_no_trial: () => `这些数据不属于任何试次的 trace。${USE_TRACEPARENT}`,
}
