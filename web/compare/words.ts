import { plural } from "../../src/base/wording.ts"
import { bilingual } from "../../src/messages/language.ts"
import { count } from "../ui/format.ts"

type Passes = { passes: number; trials: number }

const shares = (named: Record<string, Passes>): string[] =>
  Object.entries(named).flatMap(([name, { passes, trials }]) => (trials > 0 ? `${name} ${passes}/${trials}` : []))

export const w = bilingual({
  baseline: ["Baseline", "基线"],
  candidate: ["Candidate", "候选"],
  swap: ["Swap the two", "交换两者"],
  choose: ["Choose…", "请选择…"],
  tooFew: ["It takes two evaluations to compare", "需要两次评测才能对比"],
  tooFewHelp: ["Change the agent, and run the same cases again.", "修改智能体后，请再次运行相同的用例。"],
  noBaseline: ["Choose a baseline", "请选择基线"],
  noBaselineHelp: ["Pick an earlier evaluation of the same cases, above.", "请在上方选择一次包含相同用例的较早评测。"],
  moves: ["How cases moved", "用例的去向"],
  movesNote: [
    "From the baseline (rows) to the candidate (columns). A case stands where its worst run does.",
    "从基线（行）到候选（列）。每个用例按其最差的一次运行归类。",
  ],
  rows: [
    (number: number) => `${count(number)} with each perturbation counted apart`,
    (number) => `各扰动分开计数共 ${count(number)} 项`,
  ],
  perturbedNote: ["Each perturbation of a case counts as one more.", "用例的每种扰动另计一项。"],
  noneShared: ["The two have no case in common.", "两者没有共同的用例。"],
  modes: ["Failure modes that changed", "有变化的失败模式"],
  mode: ["Failure mode", "失败模式"],
  modesNote: [
    "Runs, and their share of a case’s runs on average. Modes are no part of the gate.",
    "运行次数，及其在各用例运行中的平均占比。失败模式不影响门禁。",
  ],
  figures: ["Figures", "指标"],
  figure: ["Figure", "指标"],
  change: ["Change", "变化"],
  figuresNote: [
    "Paired over the cases that both have, with 95% intervals.",
    "基于双方共有的用例配对计算，附 95% 置信区间。",
  ],
  case: ["Case", "用例"],
  why: ["What went wrong", "问题所在"],
  noChange: ["No case changed", "没有用例发生变化"],
  sideBySide: ["Two runs side by side", "两次运行并排对比"],
  neverMet: ["never met", "扰动未触发"],
  falls: ["Rates that fell", "下降的指标"],
  group: ["Of", "范围"],
  allCases: ["All cases", "全部用例"],
  ofTag: [(tag: string) => `Tag ${tag}`, (tag) => `标签 ${tag}`],
  ofRule: [(rule: string) => `Rule ${rule}`, (rule) => `规则 ${rule}`],
  byTag: ["By tag", "按标签"],
  tag: ["Tag", "标签"],
  knownBad: [
    (number: number) => `${plural(number, "case goes", "cases go")} wrong just as in the baseline.`,
    (number) => `有 ${count(number)} 个用例在基线中就已出错，没有变得更差。`,
  ],
  newVeto: ["new veto", "新增一票否决"],
  failsGate: ["fails the gate", "导致门禁未通过"],
  allowed: ["allowed at this risk level", "当前风险等级下允许"],
  withRetests: [
    (right: Passes, held: Passes) => `with retests: ${shares({ right, "rules held": held }).join(", ")}`,
    (right, held) => `含复测：${shares({ 结果正确: right, 遵守规则: held }).join("，")}`,
  ],
  alike: ["The two runs say and do the same", "两次运行的对话和调用完全相同"],
  earlier: [
    (number: number) => `Show the ${plural(number, "step")} before`,
    (number) => `显示之前的 ${count(number)} 步`,
  ],
  later: ["Hide the steps before", "隐藏之前的步骤"],
  open: ["Open", "打开"],
  ended: ["The run ends here", "运行到此结束"],
})

export const partings = bilingual({
  calls: ["The runs part here", "两次运行从这里开始分歧"],
  result: ["The runs part here: the same call went differently", "两次运行从这里开始分歧：同样的调用，返回不同"],
  ending: ["The runs part here: a run ended early", "两次运行从这里开始分歧：有运行提前结束"],
  words: ["They make the same calls, and first differ in words here", "两者的调用相同，从这里开始措辞不同"],
})

export const kinds = bilingual({
  regressed: ["Regressed", "退步"],
  became_lucky: ["Became lucky", "变为蒙对"],
  suspect: ["May be worse", "可能变差"],
  undecided: ["Now undecided", "变为无法判定"],
  flaky: ["Flaky", "不稳定"],
  fixed: ["Fixed", "已修复"],
  moved: ["Moved", "有变动"],
  new: ["New", "新增"],
  removed: ["Removed", "已移除"],
  same: ["Unchanged", "未变"],
})

export const modeChanges = bilingual({
  new: ["New", "新出现"],
  grew: ["Grew", "增多"],
  gone: ["Gone", "已消失"],
})

export const figures = bilingual({
  passRate: ["Pass rate", "通过率"],
  cleanPassRate: ["Clean pass rate", "干净通过率"],
  heldRate: ["Held every rule", "遵守全部规则"],
  perturbedPassRate: ["Pass rate, perturbed", "扰动下的通过率"],
  cost: ["Cost of a run", "单次费用"],
  duration: ["Time of a run", "单次耗时"],
})

export const findings = bilingual({
  worse: ["Worse", "变差"],
  better: ["Better", "变好"],
  same: ["Same", "持平"],
  too_few: ["Too few to tell", "样本不足"],
})
