import { plural } from "../../src/base/wording.ts"
import { bilingual } from "../../src/messages/language.ts"
import { count } from "../ui/format.ts"

export const w = bilingual({
  overview: ["Overview", "概览"],
  none: ["No run has arrived yet", "还没有收到运行"],
  noneHelp: [
    "Point your agent’s OpenTelemetry exporter at this server. A run appears a few seconds after it ends.",
    "请将智能体的 OpenTelemetry 导出器指向此服务器。运行结束几秒后即会显示。",
  ],
  noneInPeriod: ["No run in this period", "此时间段内没有运行"],
  period: ["Period", "时间范围"],
  hours: [(number: number) => plural(number, "hour"), (number) => `${number} 小时`],
  days: [(number: number) => plural(number, "day"), (number) => `${number} 天`],
  service: ["Service", "服务"],
  agent: ["Agent", "智能体"],
  version: ["Version", "版本"],
  user: ["User", "用户"],
  conversation: ["Conversation", "会话"],
  process: ["Process", "过程"],
  from: ["From", "起"],
  to: ["Until", "止"],
  started: ["Started", "开始时间"],
  asked: ["First message", "首条消息"],
  verdicts: ["Verdicts", "判定"],
  scores: ["Scores", "评分"],
  noScores: ["No score yet", "还没有评分"],
  noScoresHelp: [
    "Send outcomes to /api/scores, or set monitor.judging in nofluke.yaml.",
    "可将结果发送到 /api/scores，或在 nofluke.yaml 中设置 monitor.judging。",
  ],
  notRecorded: ["The runs do not record it", "运行中未记录此项"],
  broke: ["Broke a rule", "违反规则"],
  latency: ["Latency", "延迟"],
  median: ["Median", "中位数"],
  perRun: ["a run", "每次运行"],
  inAll: ["in all", "合计"],
  modesNote: [
    (number: number) => `${plural(number, "run")} had a broken rule, a low score or a thumbs-down.`,
    (number) => `有 ${count(number)} 次运行违反了规则、得分低或收到差评。`,
  ],
  moreModes: [
    (number: number) => `Not listed: ${plural(number, "smaller mode")}.`,
    (number) => `另有 ${count(number)} 种较少见的模式未列出。`,
  ],
  signals: ["Signals and alerts", "信号与告警"],
  calm: ["No open incident", "当前没有未结束的事件"],
  since: [(time: string) => `since ${time}`, (time) => `自 ${time} 起`],
  examples: ["Examples", "示例"],
  ended: [(number: number) => `${count(number)} ended`, (number) => `${count(number)} 个已结束`],
  undelivered: [
    (to: string, waiting: number, givenUp: number) =>
      `Alerts to ${to} are not getting through: ${waiting} waiting, ${givenUp} given up.`,
    (to, waiting, givenUp) => `发往 ${to} 的告警未送达：${waiting} 条等待中，${givenUp} 条已放弃。`,
  ],
  spend: ["The judge’s spend", "裁判模型花费"],
  noJudge: ["No judge is set", "未设置裁判模型"],
  noJudgeHelp: ["See what one would cost, then set monitor.judging.", "先估算费用，再设置 monitor.judging。"],
  ofBudget: [(budget: string) => `of ${budget} today (UTC)`, (budget) => `今日（UTC）预算 ${budget}`],
  today: ["today (UTC)", "今日（UTC）"],
  calls: [(number: number) => plural(number, "call"), (number) => `${count(number)} 次调用`],
  sample: [(share: string) => `${share} sampled`, (share) => `抽样 ${share}`],
  queued: [(number: number) => `${count(number)} queued`, (number) => `${count(number)} 个排队中`],
  sideBySide: ["Side by side", "并排对比"],
  by: ["By", "分组依据"],
  baseline: ["Baseline", "基线"],
  figure: ["Figure", "指标"],
  noGroups: [(by: string) => `No run in this period names its ${by}`, (by) => `此时间段内没有运行带有 ${by}`],
  groupsNote: [
    "Ranges are 95% intervals. A change is marked where its interval leaves out zero.",
    "范围为 95% 置信区间。区间不含 0 的变化会被标出。",
  ],
  without: [
    (number: number) => `${plural(number, "run")} had no such value.`,
    (number) => `另有 ${count(number)} 次运行没有该属性。`,
  ],
  better: ["Better", "变好"],
  worse: ["Worse", "变差"],
})

export const incidentKinds = bilingual({
  regression: ["Regression", "退步"],
  outage: ["Outage", "中断"],
  change: ["Change", "变化"],
  possible_gap: ["Possible gap", "可能的产品缺口"],
})

export const endings = bilingual({
  recovered: ["Recovered", "已恢复"],
  lapsed: ["No longer followed", "不再跟踪"],
  superseded: ["Superseded", "已被取代"],
})

/** By the names that the server gives them. */
export const figures = bilingual({
  cleanPass: ["Clean pass", "干净通过"],
  luckyPass: ["Lucky pass", "侥幸通过"],
  outcomeRight: ["Outcome right", "结果正确"],
  brokeRule: ["Broke a rule", "违反规则"],
  toolFailed: ["A tool failed", "工具调用失败"],
  thumbsDown: ["Thumbs-down", "差评"],
  meanCost: ["Mean cost", "平均费用"],
  medianLatency: ["Median latency", "延迟中位数"],
  p95Latency: ["p95 latency", "p95 延迟"],
})
