import type { Message, Text, Translation } from "../../base/message.ts"
import type * as en from "../en/grade.ts"
import { code, oneLine, sentences, unstopped, zh } from "./phrases.ts"

const because = (reason: Message | undefined, text: Text): string => {
  const said = reason && text(reason)
  return said ? `：${oneLine(said)}` : ""
}

export const FILL_IN =
  "请把这个目标换成正确的运行应有的行为，例如 { id: right, check: { called: { tool: TOOL, args: { … } } } }，或使用 `notCalled`、`reply: { contains: TEXT }` 的检查。"

export const OUTCOMES: Translation<typeof en.OUTCOMES> = {
  no_recorded_outcome: () => "这次运行没有记录结果。",
  outcome_awaits_trials: () => "测试集的所有试次跑完之后才会评分。",
  vetoed_by_rule: ({ rule }) => `被规则“${rule}”一票否决。`,
  vetoed_by_goal: ({ goal }) => `被目标“${goal}”一票否决。`,
  no_goal_applied: () => "没有适用的目标。",
  goal_unknown: ({ goal, reason }, text) => `目标“${goal}”无法判定。${text(reason)}`,
  too_many_unordered_calls: ({ most, from }) =>
    `从第 ${from} 步起，有超过 ${most} 次调用无法凭时间戳分出先后。请记录模型的提示词和回答。`,

  goal_needs: ({ goal, status }) =>
    `它依赖的目标“${goal}”${{ missed: "未达成", left_out: "未计入", unknown: "无法判定" }[status]}。`,
  goal_when_false: () => "它的 `when` 不成立。",
  goal_check_false: () => "它的检查没有通过。",
  goal_with_advice: ({ reason, advice }, text) => sentences(advice, reason && text(reason)),
  goal_not_evaluated: ({ key, error }, text) => zh`它的${code(key)}无法求值：${unstopped(text(error))}。`,
  goal_timed_out: ({ seconds }) => `${seconds} 秒内没有给出结果`,
  goal_is_blank: () => `尚未填写。${FILL_IN}`,
  goal_not_filled_in: () => `它尚未填写。${FILL_IN}`,

  fault_in_rule: ({ rule, veto, reason }, text) =>
    (veto ? zh`被${rule}一票否决` : zh`违反${rule}`) + because(reason, text),
  fault_in_goal: ({ goal, veto, reason }, text) =>
    (veto ? zh`被${goal}一票否决` : zh`未达成${goal}`) + because(reason, text),
  fault_in_outcome: ({ reason }, text) => `结果错误${because(reason, text)}`,
}
