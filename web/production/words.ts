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
  inAll: [(sum: string) => `${sum} in all`, (sum) => `合计 ${sum}`],
  /** Between sentences. */
  space: [" ", ""],
  seconds: [(number: number) => `${number} s`, (number) => `${number} 秒`],
  model: ["Model", "模型"],
  intent: ["Intent", "意图"],
  brokeUnscored: [
    (number: number) => `${count(number)} of the unscored runs broke a rule.`,
    (number) => `未评分的运行中，有 ${count(number)} 次违反了规则。`,
  ],
  noRuleChecked: ["No rule was decided without a judge", "没有可以脱离评审模型判定的规则"],
  judgedRules: [
    (rules: string[]) => `“Broke a rule” leaves out the rules that need a judge: ${rules.join(", ")}.`,
    (rules) => `“违反规则”不含需要评审模型的规则：${rules.join("、")}。`,
  ],
  unchecked: [
    (number: number) => `Left out: ${plural(number, "run")} in which the rules were not decided.`,
    (number) => `另有 ${count(number)} 次运行无法判定，未计入。`,
  ],
  uncosted: [
    (number: number) => `Left out: ${plural(number, "run")} with no tokens recorded, or no price in dollars.`,
    (number) => `有 ${count(number)} 次运行未记录 Token 用量或没有美元价格，未计入。`,
  ],
  feedback: ["Feedback", "用户反馈"],
  thumbsDown: [
    (hits: number, runs: number) => `${count(hits)} thumbs-down in ${plural(runs, "run")} with feedback`,
    (hits, runs) => `${count(runs)} 次有反馈的运行中，${count(hits)} 次收到差评`,
  ],
  posted: ["Posted scores", "上报的评分"],
  mean: [(mean: string) => `mean ${mean}`, (mean) => `平均 ${mean}`],
  noValue: ["only labels or comments", "只有标签或评论"],
  rule: ["Rule", "规则"],
  rules: ["Rules", "规则"],
  rulesNote: ["Runs that broke it, of those in which it was decided.", "违反该规则的运行数 / 可判定的运行数。"],
  inSample: ["in the judge’s sample", "仅统计评审样本"],
  moreRules: [(number: number) => plural(number, "more rule"), (number) => `另外 ${count(number)} 条规则`],
  users: ["Users most affected", "受影响最多的用户"],
  usersNote: [
    "Counted by runs that broke a rule or got a thumbs-down. A click lists all the user’s runs.",
    "按违反规则或收到差评的运行数排序。点击可查看该用户的全部运行。",
  ],
  guard: ["What the guard prevented", "护栏拦下了什么"],
  stoppedRuns: [
    (runs: number) => `of ${plural(runs, "guarded run")} had something stopped`,
    (runs) => `次运行发生了拦截，共 ${count(runs)} 次运行经过护栏`,
  ],
  guardNote: [
    "The tables count calls and replies, each under every rule behind it.",
    "表中是工具调用和回复的次数；涉及多条规则时，每条规则各计一次。",
  ],
  allRules: ["In all", "合计"],
  shadow: ["In shadow mode these went through, and would have been stopped", "影子模式下已放行、正式启用后会被拦截"],
  shadowCalm: ["In shadow mode, it would have stopped nothing", "影子模式下没有会被拦截的内容"],
  retried: [
    (number: number) => `It retried ${plural(number, "call")}.`,
    (number) => `护栏重试了 ${count(number)} 次调用。`,
  ],
  unguarded: [
    (number: number) => `${plural(number, "call")} did not pass through it.`,
    (number) => `有 ${count(number)} 次调用没有经过护栏。`,
  ],
  unsettled: [
    (number: number) => `${plural(number, "write")} failed with an effect that has to be checked.`,
    (number) => `有 ${count(number)} 次写操作失败，但可能已经生效，需要核实。`,
  ],
  listRuns: ["List the runs", "查看相关运行"],
  listNaming: [(tool: string) => `List the runs that name ${tool}`, (tool) => `查看涉及 ${tool} 的运行`],
  judged: ["Runs for the judge", "送评的运行"],
  notChosen: [
    (number: number) => `Not chosen for the judge: ${plural(number, "run")} of this period.`,
    (number) => `此时间段内另有 ${count(number)} 次运行未被选中送评。`,
  ],
  judgeOff: [
    "No judge reads production now. This is what one spent before.",
    "目前没有评审模型评审生产环境，以下是此前的花费。",
  ],
  failing: [
    (number: number) => `The judge is failing: ${plural(number, "run")} got no verdict`,
    (number) => `评审模型出错：${count(number)} 次运行没有得到判定`,
  ],
  listFailed: ["List all runs on which the judge failed", "查看所有评审失败的运行"],
  listMissed: ["List all runs that were chosen and skipped", "查看所有已选中但被跳过的运行"],
  budgetSpent: ["Today’s budget is spent", "今日预算已用完"],
  overBudget: [
    (number: number) => `${plural(number, "run")} skipped today for lack of budget`,
    (number) => `今日有 ${count(number)} 次运行因预算不足被跳过`,
  ],
  budgetHelp: [
    "What is left does not cover the most that a call can cost. Lower the sample or raise the budget, under monitor.judging.",
    "余额已不够支付一次调用的最高费用。请在 monitor.judging 中降低抽样比例或提高预算。",
  ],
  costUnknown: ["Cost unknown", "费用未知"],
  noPrice: ["The model has no price. Give one in monitor.prices.", "该模型没有价格，请在 monitor.prices 中提供。"],
  unpricedCalls: [
    (number: number) => `Left out: ${plural(number, "call")} to a model with no price.`,
    (number) => `另有 ${count(number)} 次调用的模型没有价格，未计入。`,
  ],
  callsByDay: ["Calls by day", "每日调用次数"],
  noScoresJudged: [
    "The judge has scored no run of this period’s sample.",
    "此时间段的样本中，还没有运行得到评审模型的评分。",
  ],
  noVersions: [
    "No run in this period names its version. Set the resource attribute service.version, or compare by something else.",
    "此时间段内的运行都没有版本信息。请设置资源属性 service.version，或改用其他分组依据。",
  ],
  oneGroup: [
    "Ranges are 95% intervals. There is only one group, so nothing is compared.",
    "范围为 95% 置信区间。只有一个分组，无从对比。",
  ],
  tooFew: ["too few for an interval", "样本太少，无法给出区间"],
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
  spend: ["The judge’s spend", "评审模型花费"],
  noJudge: ["No judge reads production", "生产环境未启用评审模型"],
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
  noGroups: [
    (by: string) => `No run in this period has a value for “${by}”`,
    (by) => `此时间段内的运行都没有“${by}”属性`,
  ],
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

export const stops = bilingual({
  denied: ["Denied", "拒绝"],
  held: ["Held", "等待确认"],
  confirmed: ["Confirmed", "确认后执行"],
  withheld: ["Withheld", "扣下回复"],
})

export const statuses = bilingual({
  judged: ["Judged", "已评审"],
  skipped: ["Skipped", "已跳过"],
  failed: ["Failed", "评审失败"],
  waiting: ["Waiting for the conversation to end", "等待会话结束"],
  queued: ["Queued", "排队中"],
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
  luckyPass: ["Lucky pass", "蒙对"],
  outcomeRight: ["Outcome right", "结果正确"],
  brokeRule: ["Broke a rule", "违反规则"],
  toolFailed: ["A tool failed", "工具调用失败"],
  thumbsDown: ["Thumbs-down", "差评"],
  meanCost: ["Mean cost", "平均费用"],
  medianLatency: ["Median latency", "延迟中位数"],
  p95Latency: ["p95 latency", "p95 延迟"],
})
