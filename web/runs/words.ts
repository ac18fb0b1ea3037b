import { bilingual } from "../../src/messages/language.ts"

export const w = bilingual({
  filters: ["Filters", "筛选"],
  clear: ["Clear the filters", "清除筛选"],
  clearShort: ["Clear all", "全部清除"],
  searchHint: ["Text, user, rule, case or id", "搜索文本、用户、规则、用例或 ID"],
  filtersOn: [
    (filters: string[]) => `Filters on: ${filters.join("; ")}.`,
    (filters) => `当前筛选：${filters.join("；")}。`,
  ],
  named: [(name: string, value: string) => `${name} ${value}`, (name, value) => `${name}：${value}`],
  holding: [(text: string) => `Search “${text}”`, (text) => `搜索“${text}”`],
  atLeast: [(runs: string) => `At least ${runs}`, (runs) => `至少 ${runs}`],
  stillLoading: ["still loading", "仍在加载"],
  noRuns: ["This evaluation has no run", "此评测没有运行"],
  keys: ["↑ ↓ move between runs, and Enter opens one", "用 ↑ ↓ 切换运行，按 Enter 打开"],
  id: ["Run id", "运行 ID"],
  idHint: ["Or its start", "完整 ID 或开头"],
  rule: ["Rule", "规则"],
  mode: ["Failure mode", "失败模式"],
  sign: ["Sign", "可疑迹象"],
  user: ["User", "用户"],
  feedback: ["Feedback", "用户反馈"],
  judging: ["Judge", "评审模型"],
  guard: ["Guard", "护栏"],
  process: ["Process", "过程"],
  service: ["Service", "服务"],
  agent: ["Agent", "智能体"],
  version: ["Version", "版本"],
  conversation: ["Conversation", "会话"],
  from: ["From", "开始"],
  to: ["Until", "截止"],
  unperturbed: ["Unperturbed", "未扰动"],
  unmet: ["never met", "未触发"],
  case: ["Case", "用例"],
  why: ["What went wrong", "问题所在"],
  started: ["Started", "开始时间"],
  asked: ["First message", "首条消息"],
})

export const feedbacks = bilingual({
  down: ["Thumbs-down", "差评"],
  up: ["Thumbs-up", "好评"],
})

export const judgings = bilingual({
  judged: ["Judged", "已评审"],
  failed: ["Judge failed", "评审失败"],
  skipped: ["Not judged", "未评审"],
  missed: ["Chosen, but skipped", "已选中但被跳过"],
  waiting: ["Waiting to be judged", "等会话结束后评审"],
  queued: ["Queued for the judge", "排队等待评审"],
})

export const guardActs = bilingual({
  stopped: ["Stopped by the guard", "被护栏拦下"],
  denied: ["Call denied", "调用被拒绝"],
  held: ["Call held for the user", "调用等待用户确认"],
  confirmed: ["Call confirmed", "调用已获确认"],
  withheld: ["Reply withheld", "回复被扣下"],
  shadow: ["Would be stopped (shadow mode)", "本会被拦下（影子模式）"],
})
