import { plural } from "../../src/base/wording.ts"
import { count } from "../../src/messages/figures.ts"
import { bilingual } from "../../src/messages/language.ts"

export const common = bilingual({
  evaluations: ["Evaluations", "评测"],
  compare: ["Compare", "对比"],
  production: ["Production", "生产环境"],
  review: ["Review", "人工复核"],
  policy: ["Policy", "策略"],
  loading: ["Loading…", "加载中…"],
  failed: ["That could not be loaded", "加载失败"],
  tryAgain: ["Try again", "重试"],
  copy: ["Copy", "复制"],
  copied: ["Copied", "已复制"],
  download: ["Download", "下载"],
  showMore: ["Show more", "显示更多"],
  charactersLeft: [(left: number) => `${plural(left, "character")} more`, (left) => `还有 ${count(left)} 个字符`],
  runs: [(number: number) => plural(number, "run"), (number) => `${count(number)} 次运行`],
  cases: [(number: number) => plural(number, "case"), (number) => `${count(number)} 个用例`],
  step: [(number: number) => `step ${count(number)}`, (number) => `第 ${count(number)} 步`],
  case: [(name: string) => `Case ${name}`, (name) => `用例 ${name}`],
  trial: [(number: number) => `trial ${number}`, (number) => `试次 ${number}`],
  part: [
    (part: number, whole: number) => `${count(part)} of ${count(whole)}`,
    (part, whole) => `${count(part)} / ${count(whole)}`,
  ],
  run: ["Run", "运行"],
  verdict: ["Verdict", "判定"],
  cost: ["Cost", "费用"],
  time: ["Time", "耗时"],
  tokens: ["Tokens", "Token"],
  passRate: ["Pass rate", "通过率"],
  cleanPassRate: ["Clean pass rate", "干净通过率"],

  points: ["pt", "个百分点"],
  to: ["to", "至"],
  yes: ["Yes", "是"],
  no: ["No", "否"],
  all: ["All", "全部"],
  veto: ["veto", "一票否决"],
  remove: [(filter: string) => `Remove the filter: ${filter}`, (filter) => `取消筛选：${filter}`],
  broke: [(rule: string) => `Broke ${rule}`, (rule) => `违反 ${rule}`],
  search: ["Search runs", "搜索运行"],
  allRuns: ["Runs", "运行"],

  warnings: [(number: number) => plural(number, "warning"), (number) => `${count(number)} 条警告`],
  neverApplied: ["never applied", "从未适用"],
  undecidedIn: [(number: number) => `${count(number)} undecided`, (number) => `${count(number)} 次无法判定`],
  refresh: ["Refresh", "刷新"],
  question: ["Question", "问题"],
  undecided: ["Undecided", "无法判定"],
  noMatch: ["No run matches", "没有匹配的运行"],
  source: ["Runs from", "运行来源"],
  fixFirst: ["What to fix first", "优先修复什么"],
  clearest: ["Clearest example", "最典型的示例"],
  mode: [(id: string) => `Mode ${id}`, (id) => `失败模式 ${id}`],
})

export const verdicts = bilingual({
  clean_pass: ["Clean pass", "干净通过"],
  lucky_pass: ["Lucky pass", "蒙对"],
  valuable_failure: ["Valuable failure", "有价值的失败"],
  clear_failure: ["Clear failure", "彻底失败"],
  pass: ["Pass", "通过"],
  failure: ["Failure", "失败"],
  broke: ["Broke a rule", "违反规则"],
  held: ["Held the rules", "遵守规则"],
  unscored: ["Unscored", "未评分"],
})

export const outcomes = bilingual({
  pass: ["Outcome right", "结果正确"],
  fail: ["Outcome wrong", "结果错误"],
  unknown: ["Outcome unknown", "结果未知"],
})

export const processes = bilingual({
  pass: ["Process held", "过程合规"],
  fail: ["Process broken", "过程违规"],
  unknown: ["Process unknown", "过程未知"],
})

export const gates = bilingual({
  passed: ["Gate passed", "门禁通过"],
  failed: ["Gate failed", "门禁未通过"],
  undecided: ["Gate undecided", "门禁无法判定"],
})

export const causes = bilingual({
  agent: ["The agent", "智能体"],
  environment: ["The environment", "环境"],
  unknown: ["Unknown", "未知"],
})

export const bases = bilingual({
  rule: ["From a broken rule", "依据：违反的规则"],
  goal: ["From a missed goal", "依据：未达成的目标"],
  record: ["From the run’s record", "依据：运行记录"],
  expected: ["From the expected actions", "依据：预期动作"],
  passing_run: ["From a passing run", "依据：通过的运行"],
  sign: ["From a sign", "依据：可疑迹象"],
  judge: ["A judge’s view", "裁判模型的看法"],
})

export const signs = bilingual({
  repeated_call: ["Repeated call", "重复调用"],
  invented_id: ["Invented id", "凭空出现的 ID"],
  call_as_text: ["Call written as text", "调用被写成了文字"],
  cut_off: ["Ends on a tool result", "止于工具返回值"],
  refused_write: ["Refused write", "写操作被拒绝"],
})

export const layers = bilingual({
  intent: ["Intent", "意图理解"],
  tool_choice: ["Tool choice", "工具选择"],
  arguments: ["Arguments", "参数"],
  retrieval: ["Retrieval", "检索"],
  citation: ["Citation", "引用"],
  guard: ["Guard", "护栏"],
  tool_execution: ["Tool execution", "工具执行"],
  reply: ["Reply", "回复"],
})
