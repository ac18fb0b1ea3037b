import { parseIfJson } from "../base/json.ts"
import { message } from "../messages/message.ts"
import { BadRecord, problemAt, type ReadEvent, warningAt } from "../transcript/read-event.ts"
import { knownRole } from "../transcript/role.ts"
import { type LogRow, runsFromRows } from "../transcript/rows.ts"
import { type Marked, OTHER_CELLS } from "../transcript/unread.ts"
import { foldWord, presentFields } from "../transcript/values/pick.ts"
import { dateOrderOf, parseTime } from "../transcript/values/time.ts"
import type { FieldMapper, MappedField } from "./field-map.ts"
import type { OpenSheet, TableRow } from "./io/table.ts"

const HEADERS: Record<MappedField, string> = {
  conversation:
    "conversation conversation_id conv_id session session_id thread thread_id chat_id dialog_id dialogue_id trace_id 会话 会话id 会话编号 对话 对话id 对话编号 會話",
  id: "id run run_id 编号",
  case: "case case_id task task_id test_case 用例 用例id 用例编号 案例",
  trial: "trial attempt epoch 试次",
  outcome: "outcome passed pass success score reward correct 是否通过 是否成功 通过 得分 分数 评分",
  messages: "messages transcript",
  input: "input question query prompt user user_message user_input 问题 提问 用户问题 用户提问 用户输入 输入 用户 問題",
  output:
    "output answer response reply completion assistant bot bot_response ai_response 回答 答案 回复 输出 助手 客服回复 机器人回复",
  system: "system system_prompt 系统提示词",
  context: "context 上下文",
  metadata: "metadata",
  expected: "expected 预期 期望",
  expected_calls: "expected_calls expected.calls expected_tools expected_tool_calls 预期工具 期望工具 预期调用",
  expected_output: "expected_output expected.output expected_answer 预期输出 期望输出 预期回答 标准答案 参考答案",
  role: "role speaker sender author from who 角色 发言人 说话人 发送者 发送方",
  content: "content message text utterance body 内容 消息 消息内容 文本 內容",
  timestamp: "timestamp created_at datetime date_time sent_at time date 时间 时间戳 发送时间 创建时间 日期 時間",
  tool: "tool tool_name function function_name 工具 工具名 工具名称",
  args: "args arguments tool_args tool_arguments tool_input parameters params 参数 工具参数 入参",
  result: "tool_result tool_output result observation 工具结果 返回结果 返回值 结果",
  status: "tool_status status 调用状态 状态",
  call_id: "call_id tool_call_id 调用id",
  tool_calls: "tool_calls 工具调用",
}
const COLUMNS = Object.fromEntries(
  Object.entries(HEADERS).map(([field, names]) => [field, names.split(" ")]),
) as Record<MappedField, string[]>

const ERROR_HEADER = /^(?:(?:tool|is)?error(?:message)?|错误|错误信息|报错)$/

const isContext = (header: string): boolean => /^context\./i.test(header)

const isHeader = (has: ReadonlySet<MappedField>): boolean =>
  has.has("messages") || (has.has("role") && has.has("content")) || (has.has("input") && has.has("output"))

/** Reads a log with a row for each message, each question and answer, or each conversation. Gives nothing for any other table. */
export function readCsv(sheet: OpenSheet, stem: string, mapper: FieldMapper): Iterable<ReadEvent> | undefined {
  const table = sheet.table({ columns: COLUMNS, named: mapper.map, isHeader, needsOther: isContext })
  if (!table) return undefined
  const { name, fields, headers, rows, problems } = table
  mapper.sawColumns(headers, fields)

  // With no tools in the log, "result" is the run's.
  const resultIsOutcome =
    !["tool", "tool_calls", "call_id", "outcome"].some((field) => fields.has(field as MappedField)) &&
    mapper.map.result === undefined
  const events: ReadEvent[] = problems.map((problem) => ({ problem }))
  const times = readTimes(rows, name, events)
  const logRows = rows.map((row, at): LogRow => {
    const record = recordOf(inOneLayout(row, fields), resultIsOutcome, fields)
    record.timestamp = times?.[at]
    return {
      where: `${name}:${row.line}`,
      fallbackId: `${stem}:${row.line}`,
      record,
      broken: row.broken,
      untimed: !times,
    }
  })
  if (rows.length === 0 && problems.length === 0) return [{ problem: problemAt(name, message("table_without_rows")) }]
  return (function* () {
    yield* runsFromRows(logRows, stem, problems.length > 0 ? [logRows.length] : [])
    yield* events
  })()
}

/** A table is of messages or of questions, and the other layout's headers then mean something else. */
function inOneLayout(row: TableRow<MappedField>, fields: ReadonlyMap<MappedField, string>): TableRow<MappedField> {
  const values = { ...row.values }
  const others = { ...row.others }
  const ofMessages = fields.has("role") && fields.has("content")
  for (const field of ofMessages ? (["input", "output"] as const) : (["role", "content"] as const)) {
    const cell = values[field]
    if (cell === undefined) continue
    delete values[field]
    const ofTool = field === "input" ? "args" : "result"
    if (ofMessages && values.tool !== undefined && !fields.has(ofTool)) values[ofTool] = cell
    else others[fields.get(field) as string] = cell
  }
  return { ...row, values, others }
}

function recordOf(
  { values, others }: TableRow<MappedField>,
  resultIsOutcome: boolean,
  fields: ReadonlyMap<MappedField, string>,
): Marked {
  const { conversation, call_id, tool_calls, context, metadata, result, ...same } = values
  const contexts: [string, unknown][] = []
  const extras: [string, unknown][] = []
  for (const [header, cell] of Object.entries(others)) {
    if (isContext(header)) contexts.push([header.slice(8), cell])
    else extras.push([header, cell])
  }
  // Free text under "context" is what a retriever found, not values from the host.
  const isObject = context?.startsWith("{")
  if (context !== undefined && !isObject) extras.push(["context", context])
  const cells = Object.fromEntries(extras)
  // Such a column may be the user's own, with another meaning.
  const expected = (["expected", "expected_calls", "expected_output"] as const).map((one) => [
    fields.get(one),
    same[one],
  ])
  const error = extras.find(([header]) => ERROR_HEADER.test(foldWord(header)))?.[1] as string | undefined
  const isOfCall = (same.tool ?? call_id) !== undefined || knownRole(same.role) === "tool"
  return {
    ...same,
    // Arguments are read only with the name of their tool, and without it they are the sign of a call.
    [OTHER_CELLS]: isOfCall || tool_calls || !same.args ? cells : { ...cells, tool_args: same.args },
    args: isOfCall ? same.args : undefined,
    error: isOfCall && !/^(?:no|n|-|否|无)$/i.test(error ?? "") ? error : undefined,
    [resultIsOutcome ? "outcome" : "result"]: result,
    conversationId: conversation,
    tool_call_id: call_id,
    tool_calls: tool_calls && parseIfJson(tool_calls),
    context: isObject ? context : presentFields(Object.fromEntries(contexts)),
    metadata: metadata ?? presentFields({ ...cells, ...Object.fromEntries(expected) }),
  }
}

/** A column is read whole or not at all, since one of its dates may settle how the others are written. */
function readTimes(
  rows: readonly TableRow<MappedField>[],
  name: string,
  events: ReadEvent[],
): (Date | undefined)[] | undefined {
  const order = dateOrderOf(rows.map((row) => row.values.timestamp ?? ""))
  let line = 0
  try {
    return rows.map((row) => {
      line = row.line
      const time = row.broken ? undefined : parseTime(row.values.timestamp, order)
      return time === undefined ? undefined : new Date(time)
    })
  } catch (error) {
    if (!(error instanceof BadRecord)) throw error
    events.push(warningAt(`${name}:${line}`, message("table_without_times", { why: error.why })))
    return undefined
  }
}
