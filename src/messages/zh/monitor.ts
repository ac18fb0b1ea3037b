import { HOUR } from "../../base/duration.ts"
import type { Text, Translation } from "../../base/message.ts"
import type * as en from "../en/monitor.ts"
import { count, percent } from "../figures.ts"
import type { Values } from "../message.ts"
import { andMore, duration, listed, meantOrListed, zh } from "./phrases.ts"

type Rise = Values<"share_recovered">
type Share = Rise["recent"]

const NO_JUDGE = "试用策略时不会询问评审模型。"

const AMONG = {
  lucky_passes: "已评分的运行中蒙对（危险通过）的",
  rule_violations: "适用该规则的运行中违反它的",
  tool_failures: "调用该工具的运行中遇到失败的",
  failure_mode: "全部运行中以这种方式出错的",
}

const FIGURES = {
  cleanPass: "干净通过",
  luckyPass: "蒙对",
  outcomeRight: "结果正确",
  brokeRule: "违反规则",
  toolFailed: "工具失败",
  thumbsDown: "点踩",
  meanCost: "平均费用",
  medianLatency: "延迟中位数",
  p95Latency: "P95 延迟",
}

const ENDED = { recovered: "已恢复", lapsed: "不再跟踪", superseded: "已被取代" }

const share = ({ hits, runs }: Share): string => `${percent(runs && hits / runs)}（${count(hits)}/${count(runs)}）`
const mean = ({ hits, runs }: Share): string => `${(runs && hits / runs).toFixed(2)}（${count(runs)} 次运行）`

const lately = ({ signal, hours, recent }: Rise): string =>
  `最近 ${duration(hours * HOUR)}，${AMONG[signal]}占 ${share(recent)}`

const stuck = ({ days, series, recent, others }: Values<"group_never_worked">, text: Text): string =>
  zh`${days}天来，该分组在${text(series)}上的平均分为${mean(recent)}，而其他分组为${mean(others)}。`

const fieldList = (lead: string, { fields, more }: Values<"result_fields_changed">["lost"]): string =>
  fields.length === 0
    ? ""
    : `${lead}：${listed(fields.map(({ path, type }) => `${path}（${type}）`))}${andMore(more)}。`

export const MONITOR: Translation<typeof en.MONITOR> = {
  judge_series: ({ question, model, version }) => `${question}（${model}，版本 ${version}）`,
  outcome_series: () => "结果",
  group_figure: ({ figure }) => FIGURES[figure],

  lucky_passes_up: () => "蒙对（危险通过）增多",
  rule_violations_up: ({ rule }) => `违反规则“${rule}”的运行增多`,
  tool_failures_up: ({ tool }) => `工具“${tool}”的失败增多`,
  failure_mode_new: ({ name }, text) => `出现新的失败模式：${text(name)}`,
  failure_mode_up: ({ name }, text) => `某个失败模式增多：${text(name)}`,
  mode_named_by_judge: ({ mode }) => `${mode}（由评审模型命名）`,
  share_rose: (rise) => `${lately(rise)}，而此前一周为 ${share(rise.before)}。`,
  share_over_limit: (rise) => `${lately(rise)}，超过了 ${percent(rise.limit)} 的上限。`,
  share_high_from_start: (rise) => `${lately(rise)}，没有历史数据可供比较。`,
  share_recovered: (rise) => `${lately(rise)}。`,

  half_right_up: ({ series }, text) => zh`${text(series)}的“半对”评分增多`,
  half_right_rose: ({ days, recent, before }) =>
    `最近 ${days} 天占 ${share(recent)}，而上一周为 ${share(before)}。用户问的可能是与智能体所知相近、却又不完全相同的内容。`,
  half_right_recovered: ({ recent }) => `本周占 ${share(recent)}。`,

  group_fell_to_zero: ({ by, group }) => zh`分组${`${by}=${group}`}的得分跌到了零`,
  group_stays_at_zero: ({ by, group }) => zh`产品可能存在盲区：分组${`${by}=${group}`}的得分一直为零`,
  group_worked_before: (one, text) => `${stuck(one, text)}在此之前为 ${mean(one.before)}。`,
  group_never_worked: (one, text) =>
    `${stuck(one, text)}没有它正常工作过的记录，可能是产品尚未覆盖这类需求，比如还没有数据的新意图。修改提示词之前，请先看看示例。`,
  group_recovered: ({ recent }) => `该分组现在的平均分为 ${mean(recent)}。`,

  result_shape_changed: ({ tool }) => `工具“${tool}”返回结果的结构变了`,
  result_fields_changed: ({ lost, added }) =>
    `${fieldList("现已缺失", lost)}${fieldList("新增", added)}在策略中为该工具写上 \`returns\`，不符合的结果就会算作失败。`,
  result_shape_declared: () => "策略现已用 `returns` 写明它的返回结构。",
  result_shape_restored: () => "返回结果已恢复原来的结构。",

  telemetry_silent: ({ service }) => `${service && `来自“${service}”的`}遥测数据中断`,
  no_run_arrived: ({ milliseconds, usual }) =>
    `已有 ${duration(milliseconds)}没有收到任何运行，而平时这段时间里约有 ${count(usual)} 次。示例是最后收到的几次运行。`,
  telemetry_resumed: () => "已重新收到运行。",
  judging_silent: () => "评审中断",
  no_run_judged: ({ runs, milliseconds, fault }, text) =>
    `最近 ${duration(milliseconds)}有 ${count(runs)} 次运行送交评审模型，但没有一次完成评审。${fault ? `最近一次的原因：${text(fault)}` : "它们仍在排队。"}`,
  judging_resumed: () => "评审已恢复。",

  incident_ended: ({ status, title }, text) => `${ENDED[status]}：${text(title)}`,
  incident_worsened: () => "情况恶化了。",
  incident_lapsed: () => "两周来没有新的迹象，也没有观察到恢复。这可能已经成为常态。",
  incident_unknown: ({ signal, subject }) => `事件：${signal} ${subject}`.trim(),
  incident_damaged: () => "它在存储中的记录已损坏。",

  alert: ({ project, headline, detail, examples }, text) =>
    [
      `nofluke${project ? `（${project}）` : ""}：${text(headline)}`,
      text(detail),
      ...(examples.length > 0 ? ["示例：", ...examples] : []),
    ].join("\n"),
  alert_undelivered: ({ destination, givenUp, why }, text) =>
    zh`发往${destination}的消息未能送达，${givenUp ? "已放弃" : "将会重试"}：${text(why)}`,
  alert_refused: ({ httpStatus, body }) => `对方返回了 HTTP ${httpStatus} ${body}`.trim(),
  alert_refused_in_body: ({ httpStatus, body }) => `状态为 HTTP ${httpStatus}，但响应内容表明没有成功：${body}`,
  alert_partly_rejected: ({ body }) => `部分内容被拒收：${body}`,
  alert_unanswered: ({ milliseconds }) => `${duration(milliseconds)}内没有收到响应`,
  alert_damaged: () => "存储中有一条消息已损坏。",

  groups_too_many: ({ by, most }) => `“${by}”的取值超过 ${most} 个。请换一个属性比较，或缩短时间范围。`,
  attribute_unseen: ({ by, nearest, known }) =>
    `这段时间内没有任何运行带有属性“${by}”。${meantOrListed({ nearest, choices: known })}`,
  group_unseen: ({ by, group, nearest, known }) =>
    zh`这段时间内没有${by}为“${group}”的运行。${meantOrListed({ nearest, choices: known })}`,

  policy_empty: () => "策略是空的。策略需要有 `rules`，还可以有 `tools` 和 `facts`。",
  policy_too_deep: () => "策略嵌套得太深。",
  preview_asks_no_judge: () => NO_JUDGE,
  preview_keeps_rule: ({ rule }) => `规则“${rule}”不在策略文件中，因此沿用已存储的结果。`,
  preview_limit_unread: ({ runs }) => `预览只来得及统计 ${runs} 次已存储运行中的调用，\`nofluke grade\` 会统计全部`,
  preview_leaves_rule: ({ rule }) => `规则“${rule}”是新增或修改过的，因此无法判定。${NO_JUDGE}`,
}
