import type { Translation } from "../../base/message.ts"
import type * as en from "../en/findings.ts"
import type { Values } from "../message.ts"
import { misfitOf } from "./misfit.ts"
import {
  all,
  andMore,
  clauses,
  code,
  duration,
  either,
  listed,
  maybeMeant,
  quoted,
  sentences,
  stopped,
  zh,
} from "./phrases.ts"

const SOURCES = new Map([
  ["reply", "回复"],
  ["args", "调用的参数"],
  ["user", "用户的输入"],
])

const STATUSES: Record<string, string> = {
  ok: "成功",
  failed: "失败",
  denied: "被拒绝",
  held: "等待确认",
  pending: "尚未返回",
  unknown: "结果不明",
}

export const SECTIONS: Record<string, string> = {
  agents: "智能体",
  cases: "用例",
  facts: "事实",
  goals: "目标",
  perturb: "扰动",
  rules: "规则",
  tools: "工具",
}

const named = (source: string): string => SOURCES.get(source) ?? source
const factName = ({ fact, key }: Pick<Values<"fact_known">, "fact" | "key">): string =>
  key === undefined ? fact : `${fact} ${key}`
const place = ({ step, tool }: en.At): string => `第 ${step} 步（${tool}）`
const truth = (holds: boolean): string => (holds ? "成立" : "不成立")

export const openWrite = ({ tool, step, pending }: Parameters<typeof en.openWrite>[0]): string =>
  zh`第${step}步的${tool}（${pending ? "当时尚未返回" : "可能已经生效"}）`

export const earlierCall = ({ tool, key, step }: Parameters<typeof en.earlierCall>[0]): string =>
  zh`第${step}步已经${key === undefined ? "" : zh`针对${quoted(key)}`}调用过${tool}`

function subject({ keys, owners, document }: Values<"definition_warning">): string {
  const outermostFirst = [...owners].reverse().map(({ section, name }) => {
    const kind = SECTIONS[section] ?? section
    return typeof name === "string" ? `${kind}“${name}”` : `第 ${name} 个${kind}`
  })
  const parts = [...outermostFirst, ...(keys.length > 0 ? [`“${keys.join(".")}”`] : [])]
  return parts.join("的") || (document === "policy" ? "策略" : "测试集")
}

export const FINDINGS: Translation<typeof en.FINDINGS> = {
  finding: ({ evidence, advice }, text) => sentences(advice, stopped(clauses(evidence.map((one) => text(one))))),

  fact_known: (values) => zh`${factName(values)}已在${place(values)}获知`,
  fact_expired: (values) => {
    const { ageMs, turns } = values
    const age = [...(ageMs === 0 ? [] : [duration(ageMs)]), ...(turns === 0 ? [] : [`${turns} 轮对话`])]
    return zh`${factName(values)}上次获知是在${place(values)}，已过去${listed(age)}，信息已过期`
  },
  fact_missing: (values, text) => {
    const { fact, key, reasons, learnedAt } = values
    const lack = key === undefined ? zh`当时还不知道${fact}` : zh`当时还没有查到过${factName(values)}`
    const why = reasons.length === 0 ? "" : `：${clauses(reasons.map((one) => text(one)))}`
    return `${lack}${why}${learnedAt === undefined ? "" : `；直到第 ${learnedAt} 步才获知`}`
  },
  fact_other_keys: ({ keys, more }) => zh`智能体只查到过${listed(keys)}${andMore(more)}`,
  fact_source_empty: ({ tool, step, result }) => zh`第${step}步的${tool}返回了${quoted(result)}，不足以确立这一事实`,
  fact_source_pending: ({ tool, step }) => zh`第${step}步的${tool}尚未返回`,
  fact_source_failed: ({ tool, step }) => zh`第${step}步的${tool}没有成功`,
  fact_source_not_called: ({ tools }) => zh`智能体没有调用过${either(tools)}`,
  fact_value: (values) =>
    zh`最近一次在${place(values)}查到${factName(values)}${values.field === undefined ? "" : zh`的${values.field}`}为${quoted(values.value)}`,
  fact_size: ({ fact, count }) => zh`智能体已查到${count}条${fact}`,

  never_allowed: () => "策略一律禁止这样做",
  condition_was: ({ source, holds }) => zh`条件${code(source)}${truth(holds)}`,
  function_gave: ({ holds }) => zh`规则的函数返回了${String(holds)}`,
  value_was: ({ source, value }) => zh`${named(source)}为${quoted(value)}`,
  value_missing: ({ source }) => zh`缺少${named(source)}`,
  value_not_wanted: ({ found, wanted }, text) => zh`${text(found)}，而不是${either(wanted.map(quoted))}`,
  size_was: ({ source, value }) => zh`${named(source)}的长度为${quoted(value)}`,
  calls_made: ({ count }) => `智能体已调用工具 ${count} 次`,
  no_call_matched: ({ source }) => zh`此前没有任何调用满足${code(source)}`,
  every_call_matched: ({ source }) => zh`此前的每次调用都满足${code(source)}`,
  call_matched: ({ call, step, status, more }) =>
    zh`智能体已在第${step}步调用过${call}（${STATUSES[status] ?? status}）${more === 0 ? "" : `，同类调用还有 ${more} 次`}`,
  no_unsettled_write: () => "这项操作此前没有结果不明的调用",
  unsettled_write: ({ step }) => `第 ${step} 步已尝试过同一操作，且可能已经生效`,
  counts_open_writes: (values, text) => {
    const { more, doubt } = values
    return `这里计入了${openWrite(values)}${more === 0 ? "" : `，以及另外 ${more} 次类似调用`}${doubt ? `：${text(doubt)}` : ""}`
  },

  user_stated: ({ stated }) => zh`用户提到过${all(stated.map(quoted))}`,
  user_never_stated: ({ stated }) => zh`用户从未提到过${listed(stated.map(quoted))}`,
  gave_away_secret: ({ source }) => zh`${named(source)}泄露了机密`,
  held_no_secret: ({ source }) => zh`${named(source)}不含机密`,

  already_called: (values) => {
    const { status } = values
    return `${earlierCall(values)}，${status === "ok" ? "且已成功" : status === "pending" ? "且尚未返回" : "且可能已经生效"}`
  },
  tool_not_listed: ({ tool, nearest }) =>
    zh`${tool}不在策略列出的工具之中${nearest === undefined ? "" : `。${maybeMeant(nearest)}`}`,
  arguments_misfit: ({ misfit }) => `参数不符合 \`accepts\`：${misfitOf(misfit)}`,
  not_confirmed: () => "用户没有确认过这次调用",

  retry_after_misfit: ({ misfit, reason }, text) =>
    `返回结果不符合 \`returns\`（${misfitOf(misfit)}）；${text(reason)}`,
  write_may_repeat: ({ described, committed }) =>
    `${described ? "这次写操作" : "策略未描述的工具按写操作对待，而它"}${committed ? "虽然报错，却已经生效" : "可能已经生效"}，再调用一次可能会重复执行`,
  failure_lasts: () => "没有迹象表明同样的调用再试一次就会成功",
  read_may_pass: () => "这是只读调用，故障可能是暂时的",
  write_is_idempotent: () => "没有写入任何内容，且服务会按幂等键去重",
  write_not_idempotent: () => "没有写入任何内容，但策略没有把该工具标为 `idempotent`",

  definition_warning: (values, text) => zh`${values.place}  ${subject(values)}${text(values.reason)}`,
  names_unlisted_tool: ({ tool, nearest }) => `提到了“${tool}”，但 \`tools\` 下没有这个工具。${maybeMeant(nearest)}`,
  requirements_unread: () => "写了 `requirements`，但没有带 `judge: plan` 的目标或规则来读取它。",
}
