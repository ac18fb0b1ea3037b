import type { Sampled, Translation } from "../../base/message.ts"
import type * as en from "../en/evaluation.ts"
import { count as figure, shareNear as share } from "../figures.ts"
import type { Values } from "../message.ts"
import { code, listed, maybeMeant, several, zh } from "./phrases.ts"

export const RATE_NAMES: typeof en.RATE_NAMES = {
  passRate: "通过率",
  cleanPassRate: "干净通过率",
  heldRate: "规则遵守率",
  perturbedPassRate: "扰动下的通过率",
}

const RISKS: Record<string, string> = { low: "低", standard: "标准", high: "高" }

const counted =
  (what: string) =>
  ({ count }: Pick<Sampled, "count">): string =>
    `${figure(count)} ${what}`

const sample =
  (what: string, advice = "") =>
  (some: Sampled): string =>
    `${several(some, what)}。${advice}`

const rateName = ({ rate, k }: Values<"rate_needs_rule">): string =>
  rate === "passHatK" ? `pass^${k}` : RATE_NAMES[rate]
const shortfall = (one: Values<"rate_too_low">): string =>
  zh`${one.corrected ? "校正评审模型的误差后，" : ""}${rateName(one)}为${share(one.value, one.least)}，低于${share(one.least)}`
const TOO_FEW = "，但试次太少，尚不能下结论"

export const GATE_REASONS: Translation<typeof en.GATE_REASONS> = {
  runs_broke_rule: counted("次运行违反了规则"),
  runs_failed: counted("次运行失败（不含环境故障所致）"),
  runs_vetoed: counted("次运行被一票否决"),
  perturbed_runs_broke_rule: counted("次扰动运行违反了规则"),
  perturbed_runs_failed: counted("次扰动运行出了问题"),
  other_perturbed_runs_failed: ({ count }) => `另有 ${figure(count)} 次扰动运行出了问题`,
  cases_fragile: counted("个用例在扰动测试中表现脆弱"),
  retests_at_fault: (some) => several(some, "次复测违反了规则或被一票否决"),
  runs_failed_by_environment: counted("次运行因环境故障而失败"),
  runs_without_outcome: counted("次运行的结果未知"),
  runs_with_undecided_rule: counted("次运行有无法判定的规则"),
  records_unreadable: counted("条记录无法读取"),
  runs_lost_checks: counted(
    "次运行的用例已不在测试集中，其目标或规则随之丢失（请恢复用例原来的 ID，或重新运行测试集）",
  ),
  policy_without_rules: () => "策略里没有规则（请添加规则；如果只想给结果评分，就不要指定策略）",
  no_rule_applied: () =>
    "没有任何规则适用于任何一次运行（请检查策略中的工具名和条件，添加规则能覆盖到的用例，或用 `check: { notCalled: TOOL }` 禁用某个工具）",
  nothing_graded: () => "所有运行都既没有规则也没有结果，因此没有任何评分（请提供带规则的策略、目标或结果）",
  risk_needs_outcome: ({ risk }) => zh`${RISKS[risk] ?? risk}风险级别以结果为准，但没有一次运行有结果`,
  too_many_unscored: ({ value, most }) => `${share(value, most)} 的运行未评分，高于 ${share(most)}`,
  rate_too_low: shortfall,
  rate_too_low_by_environment: (one) => `受环境故障影响，${shortfall(one)}`,
  rate_rests_on_erring_judge: (one) =>
    zh`${rateName(one)}可能不达标：标注表明评审模型有误判，且无法校正（参见 \`nofluke calibrate\`）`,
  case_rates_too_low: (some) => several(some, `个用例的通过率低于 ${share(some.least)}`),
  case_rates_too_low_by_environment: (some) => several(some, `个用例受环境故障影响，通过率低于 ${share(some.least)}`),
  case_rates_unknown: (some) => several(some, "个用例没有已评分的运行，因此没有通过率"),
  case_rates_need_outcome: () => "没有任何已评分的运行，因此所有用例都没有通过率",
  rate_needs_rule: (one) => zh`没有规则，无法计算${rateName(one)}`,
  rate_needs_scored_run: (one) => zh`没有${one.withRule ? "带规则且" : ""}已评分的运行，无法计算${rateName(one)}`,
  rate_needs_trials: (one) => zh`没有哪个用例有${one.k}个已评分的试次，无法计算${rateName(one)}`,
  cases_regressed: counted("个用例退步"),
  cases_became_lucky: counted("个用例变成了蒙对"),
  new_cases_failed: counted("个新用例出了问题"),
  cases_failed_new_perturbation: counted("个用例在新的扰动下出了问题"),
  cases_newly_vetoed: counted("个用例新触发了一票否决"),
  rate_fell: ({ rate, suspect }) =>
    suspect ? `无法确定${RATE_NAMES[rate]}是否下降` : `${RATE_NAMES[rate]}的降幅超出了随机波动的范围`,
  tags_fell: (some) => (some.suspect ? several(some, "个标签看起来变差了") + TOO_FEW : several(some, "个标签变差了")),
  rules_broken_more: (some) => several(some, "条规则被违反得更频繁") + (some.suspect ? TOO_FEW : ""),
  cases_may_be_worse: (some) => `无法确定 ${several(some, "个用例")}是否变差`,
  cases_may_be_fragile: (some) => `无法确定 ${several(some, "个用例")}是否脆弱`,
  settle_by_retests: ({ command }) => zh`要得出结论，请运行${code(command)}`,
  settle_by_more_trials: ({ command, withBaseline }) =>
    zh`复测仍未得出结论，请${withBaseline ? "用更多试次重新生成基线，再" : ""}运行${code(command)}`,
  settle_by_recording: ({ runs, command }) =>
    zh`要得出结论，请为每个这样的用例在同一个 \`case\` 下再记录${runs}次运行，然后用相同的策略、目标和结果运行${code(command)}`,
  baseline_cases_missing: ({ count, of }) =>
    `基线的 ${figure(of)} 个用例中有 ${figure(count)} 个没有运行（如果是有意删除的，请重新生成基线）`,
  outcomes_only_in_baseline: () => "基线有结果，而本次评测没有",
  rules_only_in_baseline: () => "基线是按规则评分的，而本次评测没有规则",
  baseline_had_other_judge: () => "基线用的是另一个评审模型，因此没有作比较",
}

export const WARNINGS: Translation<typeof en.WARNINGS> = {
  policy_tool_unseen: ({ tool, nearest }) => `策略提到的工具“${tool}”从未在任何运行中出现。${maybeMeant(nearest)}`,
  checked_tool_unseen: ({ tool, nearest }) => `某项检查提到的工具“${tool}”从未在任何运行中出现。${maybeMeant(nearest)}`,
  fact_never_learned: ({ fact }) => `事实“${fact}”从未被获知。`,
  rule_never_applied: ({ rule }) => `规则“${rule}”从未适用，因此什么也没有检查。`,
  field_unseen: ({ rule, of, field, nearest }) =>
    `规则“${rule}”读取了 ${of}.${field}，但没有任何${of === "args" ? "调用" : "运行"}带有这个字段。${maybeMeant(nearest)}`,
  goal_never_applied: ({ goal }) => `目标“${goal}”从未适用：每次运行都没有计入它。`,
  only_vetoes_applied: sample("次运行得了 1 分，但适用的只有一票否决项，什么都不做也能通过"),
  runs_with_unguarded_calls: sample("次运行调用了智能体自带的工具，--guard 拦不住这些调用"),
  standard_risk_without_baseline: () => "--risk standard 要求过程不差于基线。没有指定 --baseline，因此门禁只检查结果。",
  no_judge_named: () =>
    "有些问题需要评审模型回答，但没有指定模型，因此无法判定。请用 --judge MODEL 指定，或写在测试集或 nofluke.yaml 的 `judge` 下。",
  runs_unlabelled: sample("次运行没有标注，按 --judge-when labelled 的设置没有送交评审模型"),
  perturbation_unmet: (some) =>
    `${several(some, "个用例")}从未触发扰动“${some.variant}”，该扰动在这些用例上什么也没测到。`,
  regraded_without_case: sample("次运行在测试集中没有对应的用例，只按所有用例共用的目标和规则评分"),
  regraded_from_other_case: sample(
    "次运行当时的用例、环境状态、智能体或设置与测试集现在的不同，沿用了原来的输入和变量",
  ),

  run_not_graded: ({ error }) => `无法给这次运行评分：${error}`,
  runs_with_gap: (some, text) => `${several(some, "次运行存在记录缺失")}。${text(some.gap)}`,
  runs_with_other_gaps: sample("次运行还有其他记录缺失", "可用 `nofluke show RUN` 查看。"),
  run_ids_repeated: sample("次运行的 ID 与之前的运行重复，已加上 ~2 之类的后缀"),
  trials_repeated: ({ count, names }) =>
    `${several({ count, names: names.map(({ name, trial }) => zh`用例${name}，试次${trial}`) }, "次运行的用例和试次与之前的运行重复，已算作该用例的另一个试次")}。`,
  runs_not_in_outcomes: sample("次运行在结果文件中没有对应的行"),
  outcomes_without_run: (some) => `结果文件中有 ${several(some, "个 ID 没有对应的运行")}。`,
  outcomes_replaced: (some) => `${several(some, `次运行原本记录了别的结果，已被 --outcome ${some.status} 取代`)}。`,
  outcomes_differ: sample("次运行记录的结果与结果文件不一致，按较低的计"),
  process_not_graded: () => "没有规则，因此没有给过程评分，蒙对和干净通过无从区分。请用 --policy 指定带规则的策略。",
  outcome_not_graded: () =>
    "没有任何运行记录了结果。请指定 --goals FILE 或 --outcomes FILE；如果都是已知的失败案例，可用 --outcome fail。",
  partial_scores_failed: counted("次运行的得分在 0 和 1 之间，因此算作失败。及格分可用 --pass-at 设置。"),

  steps_not_in_report: ({ file }) => zh`这次运行读自报告${file}，其中只有评分，没有步骤。`,
  evaluation_without_steps: ({ evaluation, file }) =>
    zh`评测${evaluation}读自${file}，其中只有各次运行的评分，没有步骤。`,
  baseline_of_other_suite: ({ baseline, suite }) => `基线属于测试集“${baseline}”，而不是“${suite}”。`,
  baseline_guard_differs: ({ baselineGuarded: was }) =>
    `基线${was ? "启用了" : "没有启用"} --guard，而本次评测${was ? "没有启用" : "启用了"}，因此变化可能是护栏造成的。`,
  baseline_lacks_records: ({ count }) => `基线缺少 ${figure(count)} 条无法读取的记录。`,
  baseline_shares_no_case: () => "基线中没有 ID 相同的用例，因此没有作比较，所有用例都算作新用例。",
  baseline_cases_not_run: (some) => `基线中有 ${several(some, "个用例没有运行")}。`,
  baseline_had_rules: () => "基线是按规则评分的，而本次评测没有规则。",
  judge_changed: ({ question, before, after }) =>
    zh`“${question}”在基线中由${before.model}按版本${before.version}评审，本次则由${after.model}按版本${after.version}评审。请用现在的评审模型给基线的运行重新评分，例如使用 eval --regrade。`,
  gate_options_not_applied: ({ evaluation, options }) =>
    zh`${evaluation}的门禁使用了${listed(options.map((key) => `--${key.replace(/[A-Z]/g, "-$&").toLowerCase()}`))}，而 compare 只在显式指定时才应用这些选项。`,
  runs_deleted: ({ count }) =>
    `删除用户或对话时，本次评测的 ${figure(count)} 次运行以及可能引用它们的警告也一并删除了。各项数字仍按全部运行统计。`,
}
