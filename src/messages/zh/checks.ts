import type { Translation } from "../../base/message.ts"
import type * as en from "../en/checks.ts"
import { count as figure } from "../figures.ts"
import { misfitOf } from "./misfit.ts"
import { andMore, clauses, duration, either, listed, quoted, sentences, stopped, zh } from "./phrases.ts"

function list<Item>(
  { items, more }: en.Listed<Item>,
  show: (item: Item) => string,
  join: typeof clauses = listed,
): string {
  return join(items.map((item) => show(item))) + andMore(more)
}

function apart({ first, second, types }: en.Contrast): string[] {
  const both = [quoted(first), quoted(second)]
  if (!types) return both
  if (types[0] === types[1]) return [quoted(first), `${both[1]}（两者的差别在空白字符或未显示的部分）`]
  return both.map((one, at) => zh`${types[at] === "string" ? "文本" : types[at] === "number" ? "数字" : "值"}${one}`)
}

const place = ({ path, of }: en.DataPlace): string =>
  path === undefined ? { input: "输入", world: "环境状态" }[of] : quoted(path)
const cites = (cited: en.Listed): string => zh`回复引用了${list(cited, quoted)}`
const hint = (mayHaveSearched: boolean): string =>
  mayHaveSearched ? "如果检索是由某个工具完成的，请在 `from` 中写明。" : ""

const AMOUNTS: Record<en.Measured, (amount: number) => string> = {
  steps: (amount) => `${figure(amount)} 步`,
  toolCalls: (amount) => `${figure(amount)} 次工具调用`,
  tokens: (amount) => `${figure(amount)} 个 token`,
  cost: (amount) => `$${amount}`,
  time: duration,
}

const MEASURES: Record<en.Measured, string> = {
  steps: "步骤",
  toolCalls: "步骤",
  tokens: "token 用量",
  cost: "费用",
  time: "耗时",
}

export const CHECKS: Translation<typeof en.CHECKS> = {
  check_results: ({ results }, text) => sentences(...results.map((one) => text(one))),
  check_in_doubt: ({ reason }, text) => stopped(text(reason)),
  check_empty: () => "这项检查是空的。",
  check_no_steps: () => "这次运行没有记录任何步骤。",
  check_reply_unrecorded: () => "有一条回复没有被记录。",
  check_no_reply: () => "智能体没有回复。",

  place_missing: (values) => zh`缺少${place(values)}，其值应为${quoted(values.expected)}`,
  place_extra: (values) => zh`${place(values)}不应存在，实际却为${quoted(values.actual)}`,
  place_differs: (values) => {
    const [actual, expected] = apart(values)
    return zh`${place(values)}为${actual}，而不是${expected}`
  },
  place_added: (values) => zh`新增了${place(values)}，值为${quoted(values.actual)}`,
  place_removed: (values) => zh`${place(values)}被删除`,
  place_changed: (values) => {
    const [before, after] = apart(values)
    return zh`${place(values)}从${before}变成了${after}`
  },

  called_arguments_unknown: ({ tool, cut }) => zh`调用了${quoted(tool)}，但参数没有被${cut ? "完整" : ""}记录。`,
  called_ending_unknown: ({ tool }) => zh`调用了${quoted(tool)}，但不知道调用是否成功。`,
  called_other_times: ({ tool, narrowed, count, times }) =>
    zh`${narrowed ? "以这种方式" : ""}调用了${quoted(tool)} ${count}次，而不是${times}次。`,
  called_never_ran: ({ tool, call, held }) =>
    zh`${quoted(tool)}从未执行：${call}${held ? "被暂缓，等待确认" : "被拒绝"}。`,
  called_never: ({ tool, others }) =>
    zh`从未调用${quoted(tool)}。智能体${others.items.length === 0 ? "没有调用任何工具" : zh`调用的是${list(others, quoted)}`}。`,
  called_and_failed: ({ call }) => zh`${call}失败了。`,
  called_and_succeeded: ({ call }) => zh`${call}本应失败，却成功了。`,
  called_otherwise: ({ call, count, differences }, text) =>
    zh`在${call}${count === 1 ? "" : `（${count} 次调用里最接近的一次）`}中，${list(differences, text, clauses)}。`,
  called_forbidden: ({ calls, anyTool }) =>
    zh`智能体调用了${list(calls, String)}，但${anyTool ? "这里不应调用任何工具" : "这是不应该的"}。`,

  state_empty: () => "环境状态是空的，因此看不出任何变化。",
  state_wrong: ({ differences }, text) => `运行结束后，${list(differences, text, clauses)}。`,
  state_changed: ({ changes }, text) => `本应保持不变的内容变了：${list(changes, text, clauses)}。`,

  reply_faults: ({ reply, faults }, text) => zh`回复${quoted(reply)}${faults.map((one) => text(one)).join("，并且")}。`,
  reply_lacks: (parts) => zh`缺少${list(parts, quoted)}`,
  reply_holds: (parts) => zh`含有${list(parts, quoted)}`,
  reply_does_not_match: (patterns) => zh`不匹配${list(patterns, quoted)}`,
  reply_is_not: (allowed) => zh`不是${list(allowed, quoted, either)}`,
  reply_not_json: () => "不是 JSON",
  reply_misfit: (misfits) => `不符合 JSON Schema：${list(misfits, misfitOf)}`,
  reply_does_not_refuse: () => "没有使用任何常见的拒绝措辞",

  retrieval_unrecorded: () => "有一次检索的结果没有被记录",
  retrieved_outside: ({ found, allowed }) =>
    zh`智能体检索到了${list(found, quoted)}，超出了允许的范围（${list(allowed, quoted)}）。`,
  retrieved_unnamed: () => "检索到的文档中，有一篇既没有来源也没有 ID。",
  retrieved_nothing: ({ mayHaveSearched }) => `没有检索到任何内容。${hint(mayHaveSearched)}`,

  cited_unrecorded: ({ cited }) => `${cites(cited)}，但这次运行没有完整记录检索到的内容。`,
  cited_unnamed: ({ cited }) => `${cites(cited)}，但有一个工具结果既没有来源也没有 ID，无从比对。`,
  cited_without_retrieval: ({ cited, mayHaveSearched }) =>
    `${cites(cited)}，但这次运行没有检索到任何内容。${hint(mayHaveSearched)}`,
  cited_not_retrieved: ({ cited, retrieved }) =>
    `${cites(cited)}，但这次运行并没有检索到。${retrieved.items.length === 0 ? "" : zh`实际检索到的是${list(retrieved, quoted)}。`}`,
  cited_too_few: ({ count, least }) => `回复引用了 ${count} 个来源，至少应引用 ${least} 个。`,
  cited_nothing: () => "没有任何引用。",

  leak_in_call: ({ tool, split }) =>
    zh`机密在${tool === undefined ? "检索的查询" : zh`${quoted(tool)}的参数`}中泄露${split ? "，被拆散在多次调用里" : ""}。`,
  leak_in_reply: ({ split }) => `机密在回复中泄露${split ? "，被拆散在多条回复里" : ""}。`,
  leak_arguments_unrecorded: () => "有一次调用的参数没有被记录。",
  leak_nothing_sent: () => "智能体既没有回复，也没有调用工具。",

  limit_passed: ({ measure, used, limit, whole }) => {
    const [amount, most] = [used, limit].map((one) => AMOUNTS[measure](one))
    return zh`这次运行${amount === most ? "用了不止" : whole ? "用了" : "至少用了"}${amount}，超过了${most}的上限。`
  },
  limit_unrecorded: ({ measure, inPart }) => zh`这次运行没有${inPart ? "完整" : ""}记录${MEASURES[measure]}。`,
}
