import type { Text, Translation } from "../../base/message.ts"
import type * as en from "../en/regressions.ts"
import type { Values } from "../message.ts"
import { FILL_IN } from "./grade.ts"
import { either, sentences, zh } from "./phrases.ts"

const withGaps =
  (lack: string) =>
  ({ gaps }: Values<"no_case_without_user">, text: Text): string =>
    sentences(lack, ...gaps.map((gap) => text(gap)))

const NEEDS_STUB = "因此需要为它提供桩数据或测试集的工具。"
const NOT_COPIED = "但用例里没有这个目标。--goals FILE 可以复制不是函数的目标。"

export const REGRESSIONS: Translation<typeof en.REGRESSIONS> = {
  no_case_without_user: withGaps("其中没有用户的消息。"),
  no_case_without_user_text: withGaps("用户有一条消息的文本没有被记录。"),
  no_case_without_results: withGaps("其中调用的结果没有被记录。"),
  no_case_fails_run: () => "生成的用例会让这次运行本身也通过。",
  no_case_fails_idle_agent: () => "生成的用例会让什么都不做的智能体也通过。",

  case_call_never_ran: ({ tool, status }) =>
    zh`有一次${tool}调用${status === "denied" ? "被拒绝" : "被挂起"}，从未执行，${NEEDS_STUB}`,
  case_call_without_result: ({ tool }) => zh`有一次${tool}调用没有记录结果，${NEEDS_STUB}`,
  case_without_retrievals: ({ count }) => `用例略去了 ${count} 次检索：只有工具调用会被回放。`,
  case_record_has_gap: ({ gap }, text) => `存在记录缺失。${text(gap)}`,
  case_lacks_missed_goal: ({ goal }) => `这次运行未达成目标“${goal}”，${NOT_COPIED}`,
  case_lacks_met_goal: ({ goal }) => `这次运行达成了目标“${goal}”，${NOT_COPIED}`,
  case_lacks_unfit_goal: ({ goal }) => `用例没有包含目标“${goal}”，因为这次运行本身在用例中也达不成它。`,
  case_lacks_lookup: ({ tools }) =>
    zh`修复后的智能体会调用${either(tools)}，而这次运行没有调用。请给测试集加上该工具，或在 \`stubs\` 下添加它的结果。`,
  case_expects_same: () =>
    "没有记录结果，因此用例以这次运行的行为作为预期。如果这个行为是错的，请删除用例，再带上 --outcome fail 重新转为回归用例。",
  case_follows_passing_run: () => "用例要求的是某次通过的运行所做的写操作。如果别的做法也对，请放宽它的目标。",
  case_reads_last_reply: () => "会在最后一条回复中，按目标里的写法原样查找预期答案。",
  case_expects_only_finish: () => "这次运行提前结束了，因此用例只要求智能体能跑完。",
  case_allows_declining: () => "只会拒绝的智能体也能通过。如果它还必须做别的事，请为此添加目标。",
  case_ignores_reply: () => "用例不检查回复的内容。如果内容很重要，请为此添加目标。",
  case_holds_tokens: () => "其中不予保留的值已替换为 [redacted:…]。如果智能体依赖这些值的格式，需要手动修改。",
  case_no_longer_breaks_rule: ({ rule }) =>
    `按这里写下的内容，这次运行不再违反“${rule}”。可能是策略变了，或规则读取了时间或被替换掉的值（参见 --keep）。`,
  case_also_breaks_rule: ({ rule }) =>
    `按这里写下的内容，这次运行还违反了“${rule}”。可能是策略变了，或规则读取了被替换掉的值（参见 --keep）。`,
  case_outdated: ({ name }) =>
    zh`用例${name}是在这次运行被否定之前生成的，可能仍以它的行为作为预期。请检查该用例，或删除后重新转为回归用例。`,
  case_unfinished: ({ why, goal, corrected }, text) =>
    sentences(
      text(why),
      `在填好目标“${goal}”之前，任何智能体都无法通过${corrected ? "，除非它用用户给出的值执行同一操作（这次运行把该值抄错了）" : ""}。`,
      FILL_IN,
    ),
  right_unknown_after_outage: () => "运行因服务故障而停止，无从得知怎样才算正确。",
  right_unknown_after_failure: () => "运行失败了，而记录没有说明怎样才算正确。",
  right_unknown_run_passes: () => "按这里写下的内容，这次运行的规则和目标都不会判它失败。",
  right_unknown_idle_passes: () => "记录没有说明正确的运行与什么都不做的运行有何区别。",

  promoted_kind: ({ parts: { broken = [], missed = [], ended, mode, isGood, actions, hasCalls } }) =>
    [
      ...broken.map(
        ({ rule, tool, expired }) =>
          `${tool ? `调用 ${tool} 时` : ""}违反了 ${rule}${expired ? "，所依据的事实已过期" : ""}。`,
      ),
      ...missed.map((goal) => `未达成目标“${goal}”。`),
      ended && `提前结束（\`${ended}\`）。`,
      mode && `失败模式为 ${mode}。`,
      isGood !== undefined && (isGood ? "运行正常。" : "运行失败。"),
      actions &&
        (actions.length > 0 ? `调用了 ${actions.join("、")}。` : hasCalls ? "没有改动任何数据。" : "没有调用工具。"),
    ]
      .filter(Boolean)
      .join(""),
  promoted_without_policy: ({ advice }, text) =>
    `不知道这些运行是按哪个策略评分的，因此没有查找策略中的机密，且任何调用都算作操作。${text(advice)}`,
  give_policy_flag: () => "请指定 --policy。",
  promote_with_policy_flag: () => "请带上 --policy 运行 `nofluke promote`。",

  replay_broke: ({ rule }) => zh`违反${rule}`,
  replay_missed: ({ goal }) => zh`未达成${goal}`,
  replay_ended_early: () => "提前结束",
  replay_worse: ({ fault, why }, text) => `${text(fault)}：${text(why)}`,
  replay_better: ({ rules, goals, finishes }) =>
    [
      ...rules.map((id) => zh`不再违反${id}`),
      ...goals.map((id) => zh`已达成${id}`),
      ...(finishes ? ["不再提前结束"] : []),
    ].join("，"),
  replay_no_stored_result: ({ fault }, text) => `${text(fault)}，而已存储的运行在这一项上没有结果`,
  replay_acts_otherwise: () => "它的做法与失败的那次运行不同，但无从判断是否正确。",
  replay_cut_short: ({ why }, text) => sentences(text(why), "随后它被中断了。"),
  replay_goals_unknown: ({ why }, text) => sentences(text(why), "它的目标无法判定。"),
  replay_rule_undecided: ({ rule, why }, text) => zh`${rule}无法判定：${text(why)}`,
  replay_unplayable: ({ why }, text) => `无法回放：${text(why)}`,
}
