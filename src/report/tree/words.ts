import { plural } from "../../base/wording.ts"
import { count } from "../../messages/figures.ts"
import { bilingual } from "../../messages/language.ts"
import type { Cause, RunJudging } from "../../run/grade.ts"
import type { Run, Step, ToolStatus } from "../../run/run.ts"

/** The fields above a run's steps. */
export const labels = bilingual({
  outcome: ["Outcome", "结果"],
  process: ["Process", "过程"],
  cause: ["Cause", "原因"],
  basis: ["Basis", "依据"],
  mode: ["Mode", "失败模式"],
  ended: ["Ended", "异常结束"],
  notChecked: ["Not checked", "未检查"],
  waiting: ["Waiting", "等待检查"],
  judge: ["Judge", "评审模型"],
  gap: ["Gap", "记录缺失"],
  score: ["Score", "评分"],
  service: ["Service", "服务"],
  agent: ["Agent", "智能体"],
  version: ["Version", "版本"],
  user: ["User", "用户"],
  session: ["Session", "会话"],
  guard: ["Guard", "护栏"],
  tags: ["Tags", "标签"],
  vars: ["Vars", "变量"],
  perturbed: ["Perturbed", "扰动"],
  renamed: ["Renamed", "重命名"],
  time: ["Time", "耗时"],
  cost: ["Cost", "费用"],
  tokens: ["Tokens", "token 数"],
  readFrom: ["Read from", "来源"],
  evaluation: ["Evaluation", "评测"],
  revision: ["Revision", "修订版本"],
  context: ["Context", "上下文"],
  metadata: ["Metadata", "元数据"],
  system: ["System", "系统提示词"],
})

/** In English such a word is shown as it is stored. */
function stored<Key extends string>(chinese: Record<Key, string>): [(key: Key) => string, (key: Key) => string] {
  return [(key) => key, (key) => chinese[key]]
}

export const w = bilingual({
  causeKind: stored<Cause["kind"]>({ agent: "智能体", environment: "环境", unknown: "未知" }),
  ending: stored<NonNullable<Run["error"]>["kind"]>({
    crash: "崩溃",
    timeout: "超时",
    step_limit: "超出步数上限",
    plan: "计划有误",
    outage: "服务故障",
  }),
  judging: stored<RunJudging["status"]>({
    judged: "已评审",
    skipped: "已跳过",
    failed: "评审失败",
    waiting: "等待中",
    queued: "排队中",
  }),
  stepKind: stored<Step["kind"]>({
    user: "用户",
    model: "模型",
    tool: "工具",
    retrieval: "检索",
    agent: "智能体",
    guard: "护栏",
    other: "其他",
  }),
  toolStatus: stored<ToolStatus>({
    ok: "成功",
    failed: "失败",
    denied: "已拒绝",
    held: "待确认",
    pending: "未返回",
    unknown: "未知",
  }),
  onceIdle: ["checked once the conversation is idle", "对话空闲后再检查"],
  broken: ["broken", "违规"],
  held: ["held", "合规"],
  undecided: ["undecided", "无法判定"],
  noRuleApplied: ["held, but no rule applied", "合规，但没有适用的规则"],
  nothingBrokenYet: ["nothing broken so far", "目前没有违规"],
  notGraded: ["not graded", "未评分"],
  noSteps: ["This run has no steps.", "这次运行没有任何步骤。"],
  isShortened: ["Long text is shortened. Add --all to see all of it.", "长文本已截短，加上 --all 可查看全文。"],
  underStep: [(step?: number) => `under step ${step}`, (step) => `属于第 ${step} 步`],
  wrongValueFrom: [
    (step?: number) => `The wrong value at step ${step} came from here`,
    (step) => `第 ${step} 步的错误值来自这里`,
  ],
  cause: ["Cause of the failure", "失败原因"],
  judgedCause: ["Cause of the failure, in a judge's view", "评审模型认为的失败原因"],
  worldUnchanged: ["Nothing changed in the world.", "环境状态没有变化。"],
  worldChanges: ["What changed in the world", "环境状态的变化"],
  partColumns: [
    ["spent on", "steps", "time", "share", "tokens in", "out", "cost"],
    ["用于", "步数", "耗时", "占比", "输入 token", "输出 token", "费用"],
  ],
  parts: [
    { waiting: "awaiting confirmation", other: "everything else" },
    { waiting: "等待确认", other: "其他" },
  ],
  intent: ["intent", "意图"],
  cites: [(steps: string) => `cites ${steps}`, (steps) => `引用步骤 ${steps}`],
  agentJudge: ["agent judge", "评审智能体"],
  version: [(version: string) => `version ${version}`, (version) => `版本 ${version}`],
  empty: ["(empty)", "（空）"],
  notRecorded: ["(not recorded)", "（未记录）"],
  argumentsNotRecorded: ["(arguments not recorded)", "（参数未记录）"],
  resultNotRecorded: ["(result not recorded)", "（返回值未记录）"],
  internal: ["(internal)", "（内部调用）"],
  parallel: [(place: number, of: number) => `parallel ${place} of ${of}`, (place, of) => `并行 ${place}/${of}`],
  returnedAfter: [(step: number) => `returned after step ${step}`, (step) => `在第 ${step} 步之后返回`],
  inAll: [(tokens: string) => `in all ${tokens}`, (tokens) => `合计${tokens}`],
  detached: [
    { missing: "its parent is not in the run", cycle: "its parents form a loop" },
    { missing: "它的上级步骤不在这次运行中", cycle: "它的上级步骤构成了循环" },
  ],
  withheld: ["→ withheld: it did not reach the user", "→ 已拦下：没有发给用户"],
  reasoning: ["reasoning", "推理"],
  error: ["error", "错误"],
  input: ["input", "输入"],
  output: ["output", "输出"],
  injected: ["injected", "注入的扰动"],
  retriedAfter: ["retried after", "重试前的错误"],
  stoppedBy: [
    (how: "denied" | "held" | "withheld", isShadow?: boolean) =>
      `${isShadow ? "in shadow mode, would be " : ""}${how} by`,
    (how, isShadow) => {
      const verb = { denied: "拒绝", held: "暂缓", withheld: "拦下" }[how]
      return isShadow ? `若不是影子模式就会被${verb}，依据` : `已${verb}，依据`
    },
  ],
  guardItself: ["the guard itself", "护栏自身"],
  confirmedFor: ["confirmed for", "已确认的规则"],
  reconciled: ["reconciled", "已核实"],
  reconciledHow: ["its effect was in doubt, and the host said what it was", "是否生效原本不明，宿主程序已给出答案"],
  idempotencyKey: ["idempotency key", "幂等键"],
  documents: [(n: number) => plural(n, "document"), (n) => `${count(n)} 篇文档`],
})
