import type { Translation } from "../../base/message.ts"
import type { ToolStatus } from "../../run/run.ts"
import type * as en from "../en/expressions.ts"
import { code, either, listed, quoted, zh } from "./phrases.ts"

const KINDS: Record<en.Kind, string> = {
  text: "文本",
  number: "数字",
  boolean: "布尔值",
  list: "列表",
  map: "键值映射",
  null: "null",
  time: "时间",
  other: "其他类型的值",
}

const FORMS = {
  int: "整数",
  uint: "非负整数",
  double: "数字",
  bool: "true 或 false",
  timestamp: "时间（如 2024-05-01 或 2024-05-01T10:00:00Z）",
  duration: "时长（如 90s、1h30m 或 7d）",
}

const ENDINGS: Record<ToolStatus, string> = {
  ok: "可能失败了",
  failed: "失败了",
  denied: "被拒绝了",
  held: "还在等待用户确认",
  pending: "尚未返回",
  unknown: "看不出是否生效",
}

export const EXPRESSIONS: Translation<typeof en.EXPRESSIONS> = {
  value_known: ({ stated }) => zh`智能体此前已得知${listed(stated.map(quoted))}`,
  value_not_known: ({ stated }) => zh`${listed(stated.map(quoted))}并非来自用户、系统提示词、上下文或可信的工具结果`,
  more_items: ({ count }) => `另有 ${count} 项也是如此`,
  known_in_doubt: ({ value, reason }, text) => zh`无法判断智能体此前是否得知过${quoted(value)}：${text(reason)}`,
  known_from_picture: () => "它看到过图片或文件，这个值可能就在其中",
  known_from_lost_result: ({ step }) => `第 ${step} 步的结果没有被完整记录`,
  known_only_by_echo: () => "这个值只出现在一个可能表示失败的结果里。请在 `toolFailed` 中写明哪些结果算失败",
  earlier_reply_unrecorded: ({ step }) => `第 ${step} 步的回复没有被完整记录`,
  extract_many_groups: () => "正则表达式里有多个捕获组。请只保留一个，其余写成 (?:…)",
  sum_needs_list: ({ kind }) => zh`sum 需要列表，传入的却是${KINDS[kind]}`,
  sum_needs_numbers: ({ at, kind }) =>
    zh`列表的第${at}项是${KINDS[kind]}，${kind === "text" ? "且读不出数额" : "不是数字"}`,

  in_part: ({ source, reason }, text) => zh`在${code(source)}中，${text(reason)}`,
  in_item: ({ at, source, tool, reason }, text) =>
    zh`对于${code(source)}的第${at}项${tool === undefined ? "" : `（${tool}）`}，${text(reason)}`,
  no_such_field: ({ source, kind, field }) =>
    kind === "map"
      ? zh`${code(source)}中没有${quoted(field)}。如果它可能不存在，请先用 has() 或 in 判断`
      : zh`${code(source)}是${KINDS[kind]}，所以没有${quoted(field)}`,
  no_such_item: ({ source, part, size }) =>
    zh`${code(part)}不存在，因为${code(source)}${size === 0 ? "是空的" : `只有 ${size} 项`}。请先判断它的 size()`,
  part_of_other_kind: ({ source, kind, wanted }) => zh`${code(source)}是${KINDS[kind]}，不是${KINDS[wanted]}`,
  parts_do_not_fit: ({ source, given }) => {
    const kinds = listed(given.map((one) => zh`${code(one.source)}是${KINDS[one.kind]}`))
    return zh`${kinds ? zh`当${kinds}时` : "对于这些值"}，${code(source)}无法计算。double() 可以从文本中读出数字，string() 可以把任何值转成文本，VALUE in LIST 可以在列表中查找`
  },
  text_not_convertible: ({ source, to }) => zh`传给${code(source)}的文本不是${FORMS[to]}`,
  divides_by_zero: ({ source }) => zh`${code(source)}的除数为零`,
  number_too_large: ({ source }) => zh`${code(source)}超出了整数的范围`,
  place_outside_text: ({ source }) => zh`${code(source)}的起始位置超出了文本的范围`,
  joins_other_than_text: ({ source }) => zh`${code(source)}需要文本列表。请在它前面加上 .map(x, string(x))`,
  no_such_time_zone: ({ source }) => zh`传给${code(source)}的时区不存在`,
  pattern_not_valid: ({ source }) => zh`传给${code(source)}的正则表达式不符合 RE2 语法`,

  claim_false: ({ words, tools, id, step, status = "failed" }) => {
    const tried = step === undefined ? "" : `：第 ${step} 步的调用${ENDINGS[status]}`
    return zh`回复声称“${words}”，但此前没有${id === undefined ? "" : zh`针对${id}`}成功调用过${either(tools)}${tried}`
  },
  claim_in_doubt: ({ words, reason }, text) => `回复声称“${words}”，但无法判断是否属实：${text(reason)}`,
  claim_ending_unread: ({ tool, step }) => zh`从记录中无法确定第${step}步的${tool}做了什么、返回了什么`,
  claim_tool_unnamed: ({ tool, action }) =>
    zh`${tool}调用成功了，但从名称看不出它的作用。请写明对应的工具，如${code(`noFalseClaim: { TOOL: ${action} }`)}，或把它列在 \`tools\` 下并标上 \`effect: read\``,
}
