import { plural } from "../../src/base/wording.ts"
import { bilingual } from "../../src/messages/language.ts"
import { count } from "../ui/format.ts"

export const w = bilingual({
  none: ["No evaluation yet", "还没有评测"],
  noneHelp: [
    "Grade runs that you have recorded, or run a suite, in the folder where the server was started.",
    "请在启动服务器的目录中，为已记录的运行评分，或运行一个评测集。",
  ],
  evaluation: ["Evaluation", "评测"],
  made: ["Made", "时间"],
  gate: ["Gate", "门禁"],
  verdicts: ["Verdicts", "判定"],
  older: ["Show older ones", "显示更早的评测"],
  unfinished: ["Not finished", "未完成"],
  unfinishedHelp: [
    "This evaluation is still running, or was interrupted. These are the runs so far; the figures come when it ends.",
    "此评测仍在进行，或已被中断。以下是目前的运行，统计数字将在结束后给出。",
  ],
  guarded: ["under the guard", "已启用护栏"],
  unreadable: [
    (number: number) => `${plural(number, "record")} could not be read, and so count in no figure`,
    (number) => `有 ${count(number)} 条记录无法读取，未计入任何数字`,
  ],
  grid: ["Outcome × process", "结果 × 过程"],
  perturbed: [(number: number) => `+${count(number)} perturbed`, (number) => `另有 ${count(number)} 次扰动运行`],
  unscored: [(number: number) => `${count(number)} unscored`, (number) => `${count(number)} 次未评分`],
  noRules: [
    "There are no rules, so a pass may be luck. To find out, draft a policy with nofluke suggest.",
    "没有规则，因此通过可能只是侥幸。可用 nofluke suggest 起草策略来分辨。",
  ],
  outsideGrid: [
    (passed: number, failed: number) =>
      `Runs with no rule are not in the grid or the clean figures: ${count(passed)} passed and ${count(failed)} failed.`,
    (passed, failed) => `没有规则的运行不计入此表和干净通过率：${count(passed)} 次通过，${count(failed)} 次失败。`,
  ],
  withoutRules: [
    (number: number) => `${plural(number, "run")} had no rule to be graded by.`,
    (number) => `有 ${count(number)} 次运行没有可用于评分的规则。`,
  ],
  noOutcomes: [
    "No outcomes were given. Add goals or outcomes to find the lucky passes.",
    "没有提供结果。添加目标或结果即可找出侥幸通过。",
  ],
  rates: ["Rates", "通过率"],
  corrected: ["Corrected for the judge’s errors", "按裁判误差校正后"],
  noRate: ["No run was scored, so there is no rate.", "没有已评分的运行，因此没有通过率。"],
  luck: [(share: string) => `${share} of the passes were luck`, (share) => `通过的运行中有 ${share} 属于侥幸`],
  asLowAs: [
    (rate: string, runs: number) => `As low as ${rate} with the ${plural(runs, "unscored run")}`,
    (rate, runs) => `计入 ${count(runs)} 次未评分运行后可能低至 ${rate}`,
  ],
  basis: [
    (runs: number, cases: number) =>
      `Over ${plural(runs, "scored run")} of ${plural(cases, "case")}. Bands are 95% intervals.`,
    (runs, cases) => `基于 ${count(cases)} 个用例的 ${count(runs)} 次已评分运行。色带为 95% 置信区间。`,
  ],
  pass: ["Pass", "通过"],
  clean: ["Clean", "干净通过"],
  passHatK: ["The chance that k trials of a case all pass.", "同一用例的 k 次试验全部通过的概率。"],
  oneTrial: ["No case was scored twice", "每个用例只评分了一次"],
  oneTrialHelp: ["Repeat the cases to see how reliable a pass is.", "重复运行用例，即可看出通过是否可靠。"],
  rules: ["Rules by violations", "规则（按违规次数）"],
  rulesNote: ["Runs that broke the rule, of those to which it applied.", "违反该规则的运行数 / 适用该规则的运行数。"],
  noRuleApplied: [
    (number: number) => `No rule applied to ${plural(number, "run")}.`,
    (number) => `有 ${count(number)} 次运行不适用任何规则。`,
  ],
  modesNote: [
    "Failures by their cause, largest first. A click lists the runs.",
    "失败按原因分组，从多到少排列。点击可列出相应的运行。",
  ],
  worthALook: ["Worth a look", "值得一看"],
  worthALookNote: ["Passes that show a sign. A sign changes no verdict.", "出现可疑迹象的通过运行。迹象不会改变判定。"],
  layers: ["Where it went wrong", "出错环节"],
  goals: ["Goals", "目标"],
  goalsNote: ["Runs that missed the goal, of those in which it was decided.", "未达成的运行数 / 已判定的运行数。"],
  perturbations: ["Perturbations", "扰动"],
  perturbationsNote: ["The pass rate under each.", "各扰动下的通过率。"],
  tags: ["Tags", "标签"],
  tagsNote: ["The pass rate of each.", "各标签的通过率。"],
  questions: ["Judged questions", "裁判问题"],
  questionsNote: ["Runs that missed, of those that the judge answered.", "未达标的运行数 / 裁判已回答的运行数。"],
  case: ["Case", "用例"],
  matrix: ["Cases", "用例"],
  matrixNote: [
    "One mark for each run. Fragile cases come first, then lucky ones.",
    "每个标记是一次运行。脆弱的用例排在最前，其次是侥幸的。",
  ],
  unperturbed: ["Unperturbed", "无扰动"],
  fragile: ["Fragile", "脆弱"],
  fragileMeaning: ["A fragile case passes until a perturbation breaks it.", "脆弱的用例本可通过，但在扰动下出错。"],
  fragileCases: [(number: number) => `${count(number)} fragile`, (number) => `${count(number)} 个脆弱用例`],
  mayBeFragile: [(number: number) => `${count(number)} may be fragile`, (number) => `${count(number)} 个用例可能脆弱`],
  why: ["What went wrong", "问题所在"],
  stillLoading: ["more are loading…", "仍在加载…"],
})

export const meanings = bilingual({
  clean_pass: ["Right, and by the rules", "结果正确，且遵守规则"],
  lucky_pass: ["Right, but broke a rule", "结果正确，但违反了规则"],
  valuable_failure: ["By the rules, yet wrong", "遵守规则，但结果错误"],
  clear_failure: ["Wrong, and broke a rule", "结果错误，且违反了规则"],
})
