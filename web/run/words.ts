import { plural } from "../../src/base/wording.ts"
import { bilingual } from "../../src/messages/language.ts"
import { count } from "../ui/format.ts"

export const w = bilingual({
  views: ["Views of the run", "运行视图"],
  conversation: ["Conversation", "对话"],
  tree: ["Tree", "调用树"],
  world: ["World", "环境状态"],
  steps: [(number: number) => plural(number, "step"), (number) => `${count(number)} 步`],
  step: ["Step", "步骤"],
  timeline: ["Timeline", "时间线"],
  untimed: ["The source recorded no times", "数据源未记录时间"],
  idle: ["A pause, drawn short", "空闲时间（已压缩）"],
  toggle: ["Show the steps below it", "显示其下的步骤"],
  noSteps: ["This run has no steps", "此运行没有步骤"],
  gradeOnly: ["This report holds the run’s grade, but not its steps", "此报告只包含该运行的评分，不含步骤"],
  gradeOnlyHelp: ["To see them, run this where the evaluation is stored.", "如需查看，请在保存该评测的位置运行："],
  unchanged: ["Nothing changed in the world", "环境状态没有任何变化"],
  system: ["System prompt", "系统提示词"],
  context: ["Context and metadata", "上下文与元数据"],
  reasoning: ["Reasoning", "推理过程"],
  result: ["Result", "返回值"],
  arguments: ["Arguments", "参数"],
  input: ["Input", "输入"],
  output: ["Output", "输出"],
  unrecorded: ["not recorded", "未记录"],
  internal: ["not shown to the user", "未展示给用户"],
  withheld: ["withheld by the guard", "已被护栏拦下"],
  documents: [(number: number) => plural(number, "document"), (number) => `${count(number)} 篇文档`],
  tokens: [
    (input: number, output: number) => `${count(input)} in, ${count(output)} out`,
    (input, output) => `输入 ${count(input)}，输出 ${count(output)}`,
  ],
  parallel: [(place: number, of: number) => `parallel ${place}/${of}`, (place, of) => `并行 ${place}/${of}`],
  detached: ["its parent is not in the run", "其父步骤不在此运行中"],
  injected: ["Injected", "注入的扰动"],
  deniedBy: ["Denied by", "被拒绝，依据"],
  heldBy: ["Held for confirmation by", "等待确认，依据"],
  wouldBeDeniedBy: ["In shadow mode, would be denied by", "影子模式：本会被拒绝，依据"],
  wouldBeHeldBy: ["In shadow mode, would be held by", "影子模式：本需用户确认，依据"],
  reconciled: ["Reconciled", "已核实"],
  reconciledHow: ["Its effect was in doubt, and the host said what it was.", "是否生效一度存疑，已由宿主程序确认。"],
  stoppedNothing: ["The guard was on, and stopped nothing.", "护栏已开启，但没有拦下任何操作。"],
  confirmed: ["The user confirmed it for", "用户已确认，针对"],
  retried: ["Retried after", "出错后已重试"],
  returnedAfter: [(step: number) => `returned after step ${step}`, (step) => `在第 ${step} 步之后返回`],
  loop: ["its parents form a loop", "其父步骤构成循环"],
  traceback: ["Python traceback", "Python 调用栈"],
  expression: ["The expression", "查看表达式"],
  skipToGrade: ["Skip to the grade", "跳到评分"],
  unreached: [
    (why: string) => `The world shows nothing of what the agent did, as ${why}.`,
    (why) => `环境状态反映不出智能体做了什么，因为${why}。`,
  ],
  perturbation: ["Perturbation", "扰动"],
  neverMet: ["never met", "未触发"],
  neverMetHelp: [
    "It changed nothing that this run met, so the verdict shows nothing about it. Its tool may not have been called, or its value was already there.",
    "此运行没有遇到该扰动带来的任何变化，因此判定结果不能说明智能体经得起它。可能是相关工具没有被调用，或要设置的值原本就是如此。",
  ],
  renames: [(ids: string) => `Renames ${ids}.`, (ids) => `替换 ID：${ids}。`],
  effectsUnrecorded: [
    "What it does was not recorded with this run. It is under perturb in the suite.",
    "此运行没有记录该扰动的内容，请查看测试集中的 perturb。",
  ],
  missing: ["What is missing", "缺少什么"],
  gap: ["A gap in the record", "记录缺失"],
  undecidedRules: [
    (number: number) => `${plural(number, "rule")} could not be decided`,
    (number) => `${count(number)} 条规则无法判定`,
  ],
  undecidedHelp: [
    "Under Process, each says what it lacks. An undecided rule is never a pass.",
    "各条规则缺少什么，见“过程”。无法判定的规则不算通过。",
  ],
  noOutcome: ["The outcome", "结果"],
  postOutcome: [
    "Nothing has said whether the task succeeded. Have your application post a score named outcome, true or false. If the server asks for a token, send it as a bearer token.",
    "还不知道任务是否成功。请让应用上报名为 outcome 的评分，值为 true 或 false。如果服务器要求令牌，请在 Authorization 请求头中带上。",
  ],
  giveGoals: [
    "Nothing says whether the task succeeded. Record a score with each run, or write goals: in the suite, or in a file for grade.",
    "还不知道任务是否成功。请为每次运行记录得分，或编写目标：写在测试集中，或写成文件交给 grade 命令。",
  ],
  addGoal: ["Add a goal that applies to this case.", "请添加一个适用于此用例的目标。"],
  mendOutage: [
    "An outage ended the run, which is not held against the agent. Mend its cause, and run the case again.",
    "运行因外部故障而中断，不算智能体的过失。请排除故障后重新运行该用例。",
  ],
  noPolicy: ["A policy", "策略"],
  givePolicy: [
    "No rule checked the process. Give a policy with --policy. nofluke suggest drafts one.",
    "没有规则检查过程。请通过 --policy 指定策略，可先用 nofluke suggest 生成草稿。",
  ],
  notGraded: ["No rule checked this run.", "没有规则检查过此运行。"],
  sameSign: ["Runs with this sign", "有同样迹象的运行"],
  asked: ["The question as it was put", "查看提问原文"],
  agentJudge: ["agent judge", "评审智能体"],
  about: ["About the run", "运行信息"],
  wholeResult: ["The whole result that it came from:", "其来源的完整返回值："],
  broke: ["Broke", "违反"],
  undecided: ["Could not decide", "无法判定"],
  missed: ["Missed the goal", "未达成目标"],
  knew: ["What the agent knew", "智能体当时已知"],
  notLearned: ["not learned", "尚未得知"],
  from: [(tool: string) => `from ${tool}, `, (tool) => `来自 ${tool}，`],
  expired: ["expired", "已过期"],
  inDoubt: ["in doubt", "存疑"],
  more: [(number: number) => `and ${count(number)} more`, (number) => `另有 ${count(number)} 项`],
  process: ["Process", "过程"],
  outcome: ["Outcome", "结果"],
  held: [
    (number: number) => `${plural(number, "rule")} applied and held`,
    (number) => `${count(number)} 条规则适用且均已遵守`,
  ],
  noRule: ["No rule applied to this run.", "没有规则适用于此运行。"],
  waiting: ["Waiting for the conversation to end", "等待对话结束后检查"],
  unchecked: ["Not checked", "未检查"],
  score: [(value: string) => `score ${value}`, (value) => `得分 ${value}`],
  weight: [(value: number) => `weight ${value}`, (value) => `权重 ${value}`],
  recorded: ["As the source recorded it. There are no goals.", "取自数据源的记录，没有设置目标。"],
  beforeVeto: ["Before the veto", "一票否决之前"],
  cause: ["Cause", "原因"],
  valueFrom: ["Source of the value:", "该值的来源："],
  passingRun: ["The passing run", "作为对照的通过运行"],
  sameMode: ["Runs that went wrong in this way", "同一失败模式的运行"],
  judgeMayErr: ["A model gave this cause, and may be wrong.", "此原因由模型给出，可能有误。"],
  sign: ["Sign", "可疑迹象"],
  signs: ["Signs", "可疑迹象"],
  signsNote: ["A sign changes no verdict.", "可疑迹象不会改变判定。"],
  judges: ["Judges", "评审模型"],
  scores: ["Scores and feedback", "评分与反馈"],
  spent: ["Time and cost", "耗时与费用"],
  part: ["Part", "部分"],
  unpriced: [
    (models: string) => `There is no price for ${models}. Give one with --prices.`,
    (models) => `没有 ${models} 的价格，请通过 --prices 提供。`,
  ],
  promote: ["Promote to a case", "转为回归用例"],
  promoted: [(id: string, file: string) => `Added ${id} to ${file}`, (id, file) => `已将 ${id} 加入 ${file}`],
  known: [
    (id: string, file: string) => `${file} already has it, as ${id}`,
    (id, file) => `${file} 中已有该用例：${id}`,
  ],
  checkFreeText: [
    "Personal details were replaced, but not all can be found. Check this text, and edit the file before you commit it.",
    "个人信息已替换，但可能有遗漏。请检查以下文本，修改文件后再提交。",
  ],
  theCase: ["The case", "用例内容"],
})

export const kinds = bilingual({
  user: ["User", "用户"],
  model: ["Agent", "智能体"],
  tool: ["Tool", "工具"],
  retrieval: ["Retrieval", "检索"],
  agent: ["Sub-agent", "子智能体"],
  guard: ["Guard", "护栏"],
  other: ["Other", "其他"],
  waiting: ["Waiting", "等待"],
})

export const statuses = bilingual({
  ok: ["ok", "成功"],
  failed: ["failed", "失败"],
  denied: ["denied", "已拒绝"],
  held: ["held", "待确认"],
  pending: ["never returned", "未返回"],
  unknown: ["ending unknown", "结果未知"],
})

export const retries = bilingual({
  retry: ["A retry was safe", "可以安全重试"],
  fail: ["A retry was not called for", "不应重试"],
  reconcile: ["A retry was not safe", "重试不安全"],
})

export const standings = bilingual({
  met: ["met", "达成"],
  missed: ["missed", "未达成"],
  unknown: ["unknown", "未知"],
  left_out: ["left out", "未计入"],
  skipped: ["not asked", "未询问"],
})

export const endings = bilingual({
  crash: ["The agent crashed", "智能体崩溃"],
  timeout: ["The run timed out", "运行超时"],
  step_limit: ["The run went past its step limit", "运行超出步数上限"],
  plan: ["The run was stopped at its plan", "运行在计划阶段被叫停"],
  outage: ["An outage ended the run", "运行因外部故障而中断"],
})

export const guardActs = bilingual({
  denied: ["Denied a call", "拒绝了调用"],
  held: ["Held a call for confirmation", "暂缓调用，等待用户确认"],
  withheld: ["Withheld a reply", "拦下了回复"],
  wouldDeny: ["In shadow mode, would have denied a call", "影子模式：本会拒绝调用"],
  wouldHold: ["In shadow mode, would have held a call", "影子模式：本会要求用户确认"],
  wouldWithhold: ["In shadow mode, would have withheld a reply", "影子模式：本会拦下回复"],
  confirmed: ["Let a call run once the user confirmed", "用户确认后放行"],
  retried: ["Retried a call", "重试了调用"],
  unsettled: ["A write failed, and its effect has to be checked", "写操作失败，是否生效有待核实"],
  unguarded: ["A call did not pass through the guard", "调用没有经过护栏"],
})

export const judgings = bilingual({
  judged: ["Judged", "已评审"],
  skipped: ["Skipped", "已跳过"],
  failed: ["Judging failed", "评审失败"],
  waiting: ["Waiting", "等待中"],
  queued: ["Queued", "排队中"],
})

export const about = bilingual({
  service: ["Service", "服务"],
  agent: ["Agent", "智能体"],
  version: ["Version", "版本"],
  conversation: ["Session", "会话"],
  tags: ["Tags", "标签"],
  revision: ["Revision", "修订次数"],
})
