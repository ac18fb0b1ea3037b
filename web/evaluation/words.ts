import { plural } from "../../src/base/wording.ts"
import { bilingual } from "../../src/messages/language.ts"
import { count } from "../ui/format.ts"

type Sentences = (string | false | undefined)[]

export const w = bilingual({
  sentences: [(all: Sentences) => all.filter(Boolean).join(" "), (all) => all.filter(Boolean).join("")],
  andMore: [(number: number) => ` and ${count(number)} more`, (number) => `（另有 ${count(number)} 个）`],
  none: ["No evaluation yet", "还没有评测"],
  noneHelp: [
    "Grade runs that you have recorded, or run a suite, in the folder where the server was started. Call nofluke as you did to start it.",
    "请在启动服务器的目录中，为已记录的运行评分，或运行一个测试集。调用 nofluke 的方式与启动服务器时相同。",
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
    "没有规则，因此通过可能只是蒙对。可用 nofluke suggest 起草策略来分辨。",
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
    "没有提供结果。添加目标或结果即可找出蒙对的运行。",
  ],
  rates: ["Rates", "通过率"],
  corrected: ["Corrected for the judge’s errors", "按评审模型的误差校正后"],
  noRate: ["No run was scored, so there is no rate.", "没有已评分的运行，因此没有通过率。"],
  luck: [(share: string) => `${share} of the passes were luck`, (share) => `通过的运行中有 ${share} 是蒙对的`],
  asLowAs: [
    (rate: string, runs: number) => `As low as ${rate} with the ${plural(runs, "unscored run")}`,
    (rate, runs) => `计入 ${count(runs)} 次未评分运行后可能低至 ${rate}`,
  ],
  least: [(rate: string) => `as low as ${rate}`, (rate) => `可能低至 ${rate}`],
  basis: [
    (runs: number, cases: number) => `Over ${plural(runs, "scored run")} of ${plural(cases, "case")}.`,
    (runs, cases) => `基于 ${count(cases)} 个用例的 ${count(runs)} 次已评分运行。`,
  ],
  leavesOut: [
    (runs: number) => `${plural(runs, "unscored run is", "unscored runs are")} left out.`,
    (runs) => `另有 ${count(runs)} 次运行未评分，未计入。`,
  ],
  bands: ["Bands are 95% intervals.", "色带为 95% 置信区间。"],
  oneCase: ["No interval can be given for one case.", "只有一个用例，无法给出置信区间。"],
  partial: [
    (runs: number) => `${plural(runs, "failure")} had a partial score.`,
    (runs) => `有 ${count(runs)} 次失败得了部分分数。`,
  ],
  pass: ["Pass", "通过"],
  clean: ["Clean", "干净通过"],
  passHatK: ["The chance that k trials of a case all pass.", "同一用例的 k 个试次全部通过的概率。"],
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
  perturbations: ["Perturbations", "扰动测试"],
  perturbation: ["Perturbation", "扰动"],
  perturbationsNote: ["Perturbed runs are not in the rates above.", "扰动运行不计入上方的通过率。"],
  perturbationsUnmetNote: [
    "Perturbed runs are not in the rates above. A run that never met its perturbation tested nothing, as when the tool was not called or the value was already there. A count such as 3/4 is of the runs that met it.",
    "扰动运行不计入上方的通过率。未触发扰动的运行（如工具未被调用，或值本来就是如此）什么也没测到。3/4 这样的计数只统计触发了扰动的运行。",
  ],
  neverMet: ["never met", "从未触发"],
  metIn: [
    (met: number, runs: number) => `met in only ${count(met)} of ${plural(runs, "run")}`,
    (met, runs) => `${count(runs)} 次运行中仅 ${count(met)} 次触发`,
  ],
  unmet: ["Did not meet the perturbation", "未触发扰动"],
  byEnvironment: [
    (runs: number) => `${count(runs)} failed by the environment`,
    (runs) => `${count(runs)} 次因环境失败`,
  ],
  suspect: ["May be fragile", "可能脆弱"],
  wentWrong: [
    (broken: number, runs: number) => `${count(broken)} of ${plural(runs, "run")} went wrong`,
    (broken, runs) => `${count(runs)} 次运行中有 ${count(broken)} 次出错`,
  ],
  withRetests: [
    (plain: string, perturbed: string) => `with retests, right ${plain} as written and ${perturbed} perturbed`,
    (plain, perturbed) => `计入复测，无扰动时正确 ${plain}，扰动下正确 ${perturbed}`,
  ],
  tags: ["Tags", "标签"],
  tagsNote: [
    "The pass rate of each. With unscored runs, its passes of all its runs.",
    "各标签的通过率。有未评分运行时，显示通过数 / 全部运行数。",
  ],
  matrix: ["Cases", "用例"],
  matrixNote: [
    "One mark for each run. Fragile cases come first, then lucky ones. The arrow keys move among the marks.",
    "每个标记是一次运行。脆弱的用例排在最前，其次是蒙对的。可用方向键在标记间移动。",
  ],
  matrixKeys: ["A mark for each run: move with the arrow keys", "每次运行一个标记，可用方向键移动"],
  unperturbed: ["Unperturbed", "无扰动"],
  fragile: ["Fragile", "脆弱"],
  fragileMeaning: ["A fragile case passes until a perturbation breaks it.", "脆弱的用例本可通过，但在扰动下出错。"],
  fragileCases: [(number: number) => `${count(number)} fragile`, (number) => `${count(number)} 个脆弱用例`],
  mayBeFragile: [(number: number) => `${count(number)} may be fragile`, (number) => `${count(number)} 个用例可能脆弱`],
  toRuns: ["Go to the runs", "跳到运行列表"],
  dirty: ["with uncommitted changes", "有未提交的改动"],
  filtered: ["only some cases", "仅部分用例"],
  keptFrom: [(file: string) => `from ${file}`, (file) => `来自 ${file}`],
  resumes: [(id: string) => `resumes ${id}`, (id) => `接续 ${id}`],
  regrades: [(id: string) => `regrades ${id}`, (id) => `对 ${id} 重新评分`],
  against: [(id: string) => `against the baseline ${id}`, (id) => `基线为 ${id}`],
  ciJob: ["CI job", "CI 任务"],
  unreadableShort: [
    (number: number) => plural(number, "unreadable record"),
    (number) => `${count(number)} 条记录无法读取`,
  ],
  nothingGraded: [
    "Nothing was graded: there are no outcomes and no rules. Add goals or outcomes, or draft a policy with nofluke suggest.",
    "既没有结果也没有规则，因此没有评分。请添加目标或结果，或用 nofluke suggest 起草策略。",
  ],
  rule: [(ids: string) => `Rule ${ids}`, (ids) => `规则 ${ids}`],
  goal: [(ids: string) => `Goal ${ids}`, (ids) => `目标 ${ids}`],
  conditions: ["The conditions as written", "查看条件原文"],
  perturbedToo: ["Perturbed runs count too.", "含扰动运行。"],
  leftOut: [(runs: number) => `left out of ${count(runs)}`, (runs) => `${count(runs)} 次不适用`],
  worthALookRunsNote: ["Runs that show a sign. A sign changes no verdict.", "出现可疑迹象的运行。迹象不会改变判定。"],

  missing: ["What the unscored runs lack", "未评分的运行缺少什么"],
  missingNote: [
    "These runs are in no rate. Each reason is worded as for its first run.",
    "这些运行不计入任何通过率。每条原因的措辞取自其中第一次运行。",
  ],
  missingPerturbedNote: [
    "These runs are in no rate, and perturbed ones count too. Each reason is worded as for its first run.",
    "这些运行（含扰动运行）不计入任何通过率。每条原因的措辞取自其中第一次运行。",
  ],
  listThem: ["List these runs", "列出这些运行"],

  history: ["History", "历史趋势"],
  historyTable: [
    (number: number) => `As a table: ${plural(number, "evaluation")}`,
    (number) => `以表格查看 ${count(number)} 次评测`,
  ],
  notComparable: ["Not comparable, so off the line", "不可比，不参与连线"],
  notComparableAs: [(why: string) => `Not comparable: ${why}`, (why) => `不可比：${why}`],
  withoutRate: ["no such rate", "没有该项通过率"],
  otherPolicy: ["another policy", "策略不同"],
  firstWrong: ["First went wrong here", "在此首次出错"],

  spending: ["Cost and time", "费用与耗时"],
  inAll: [(all: string, each: string) => `${all} in all, ${each} a run`, (all, each) => `共 ${all}，每次运行 ${each}`],
  aRun: [(time: string) => `${time} a run, on average`, (time) => `平均每次运行 ${time}`],
  knownFor: [
    (runs: number, all: number) => `known for only ${count(runs)} of ${plural(all, "run")}`,
    (runs, all) => `${count(all)} 次运行中仅 ${count(runs)} 次有数据`,
  ],
  otherCurrencies: ["Other currencies", "其他货币"],
  unconverted: [
    (sum: string, runs: number) => `${sum} over ${plural(runs, "run")}, with no rate to US dollars`,
    (sum, runs) => `${count(runs)} 次运行共 ${sum}，没有兑美元的汇率`,
  ],
  noPrice: ["No price", "缺少价格"],
  givePrices: [
    (models: string) => `${models}. Give one with --prices.`,
    (models) => `${models}。请用 --prices 提供价格。`,
  ],
  retests: ["Retests", "复测"],
  retested: [
    (runs: number, cases: number) => `${plural(runs, "more run")} of ${plural(cases, "case")}`,
    (runs, cases) => `${count(cases)} 个用例加跑 ${count(runs)} 次`,
  ],
  atBound: ["the most allowed", "已达上限"],
  retestsNote: ["Retests count in the gate, and in no rate.", "复测计入门禁，不计入任何通过率。"],
})

export const meanings = bilingual({
  clean_pass: ["Right, and by the rules", "结果正确，且遵守规则"],
  lucky_pass: ["Right, but broke a rule", "结果正确，但违反了规则"],
  valuable_failure: ["By the rules, yet wrong", "遵守规则，但结果错误"],
  clear_failure: ["Wrong, and broke a rule", "结果错误，且违反了规则"],
})

export const remedies = bilingual({
  giveOutcome: [
    "Record an outcome for each run, or grade with --outcomes FILE or --goals FILE. In a suite, give the case a goal.",
    "请为每次运行记录结果，或在评分时加上 --outcomes FILE 或 --goals FILE。如果是测试集，请为用例添加目标。",
  ],
  addGoal: [
    "Add a goal that applies to these runs, or widen a goal’s when.",
    "请添加适用于这些运行的目标，或放宽某个目标的 when。",
  ],
  nameJudge: [
    "Name a judge with --judge MODEL, or under judge in the suite or in nofluke.yaml.",
    "请用 --judge MODEL 指定评审模型，或写在测试集或 nofluke.yaml 的 judge 下。",
  ],
  reachJudge: [
    "Check the judge’s model, address, key and limits, and grade again.",
    "请检查评审模型的名称、地址、密钥和限额，然后重新评分。",
  ],
  sharpenQuestion: [
    "Ask a narrower question, or record what the judge needs to answer it.",
    "请把问题问得更具体，或记录评审模型作答所需的内容。",
  ],
  mendExpression: [
    "Mend the rule or the goal, or record the value that it reads, and grade again.",
    "请修正该规则或目标，或记录它要读取的值，然后重新评分。",
  ],
  runAgain: ["Run these cases again once the service is back.", "请在服务恢复后重新运行这些用例。"],
  useSuite: [
    "Only a suite records the world. Run these cases with nofluke eval, or check the calls instead.",
    "只有测试集会记录环境状态。请用 nofluke eval 运行这些用例，或改为检查工具调用。",
  ],
  recordMessages: [
    "Record every message of the user’s and the agent’s, with its text. For traces, turn on the capture of content.",
    "请记录用户和智能体的每条消息及其文字。如果使用链路追踪，请开启内容采集。",
  ],
  recordCalls: [
    "Record each tool call whole, with its arguments as JSON and its result. For traces, turn on the capture of content.",
    "请完整记录每次工具调用，包括 JSON 格式的参数和返回值。如果使用链路追踪，请开启内容采集。",
  ],
})

export const guardWords = bilingual({
  title: ["What the guard prevented", "护栏拦下了什么"],
  runs: ["List these runs", "列出这些运行"],
  rule: ["Rule", "规则"],
  denied: ["Calls denied", "拒绝的调用"],
  held: ["Calls held", "等待确认的调用"],
  confirmed: ["Ran once confirmed", "确认后执行"],
  withheld: ["Replies withheld", "扣下的回复"],
  retried: ["Calls retried", "重试的调用"],
  shadow: ["shadow mode", "影子模式"],
  nothing: ["The guard was on, and stopped nothing.", "护栏已启用，没有拦下任何操作。"],
  would: [
    (denied: number, held: number, withheld: number) =>
      `In shadow mode, the guard would have denied ${plural(denied, "call")}, held ${count(held)} and withheld ${plural(withheld, "reply", "replies")}.`,
    (denied, held, withheld) =>
      `影子模式下，护栏本会拒绝 ${count(denied)} 次调用、让 ${count(held)} 次调用等待确认、扣下 ${count(withheld)} 条回复。`,
  ],
  stillSucceeded: [
    (passed: number, runs: number, unknown: number) =>
      `The task still succeeded in ${count(passed)} of the ${plural(runs, "run")} in which it stopped something${unknown > 0 ? `, and is unknown in ${count(unknown)}` : ""}.`,
    (passed, runs, unknown) =>
      `在护栏出手的 ${count(runs)} 次运行中，有 ${count(passed)} 次仍完成了任务${unknown > 0 ? `，${count(unknown)} 次结果未知` : ""}。`,
  ],
  unsettled: [
    (writes: number) => `${plural(writes, "write")} failed with an effect that has to be checked.`,
    (writes) => `有 ${count(writes)} 次写操作失败，是否已生效需要核实。`,
  ],
  unguarded: [
    (calls: number) => `${plural(calls, "call")} to the agent’s own tools did not pass through it.`,
    (calls) => `有 ${count(calls)} 次调用使用了智能体自带的工具，没有经过护栏。`,
  ],
  counts: ["A stop counts under each rule behind it.", "一次拦截会计入触发它的每条规则。"],
  countsPerturbed: [
    "A stop counts under each rule behind it. Perturbed runs count too.",
    "一次拦截会计入触发它的每条规则。含扰动运行。",
  ],
})

export const judgeWords = bilingual({
  title: ["Judge", "评审模型"],
  note: [
    "The table counts unperturbed runs. A question is not asked where the verdict is known without it.",
    "表中只统计无扰动的运行。不问也能得出判定时，不会询问评审模型。",
  ],
  met: ["Met", "达标"],
  missed: ["Missed", "未达标"],
  partial: ["Of them partly", "其中部分达标"],
  unknown: ["No verdict", "无法判定"],
  skipped: ["Not asked", "未询问"],
  corrected: ["Met, corrected", "校正后达标率"],
  uncalibrated: ["not calibrated", "未校准"],
  chance: ["no better than chance", "与随机猜测无异"],
  chanceNote: [
    "On people’s labels the judge is no better than chance, so do not rely on what rests on it.",
    "对照人工标注，评审模型与随机猜测无异，依赖它的数字不可信。",
  ],
  uncalibratedNote: [
    "The judge is not calibrated, so its errors are in these figures.",
    "评审模型尚未校准，这些数字包含它的误差。",
  ],
  correctedNote: ["The gate reads the uncorrected rates.", "门禁使用未校正的通过率。"],
  severalNote: [
    "A rate that rests on several questions is not corrected. Each question’s own rate is.",
    "依赖多个问题的通过率不做校正，各问题的达标率已分别校正。",
  ],
  failed: [
    (requests: number) =>
      `${plural(requests, "request")} to the judge failed or ${requests === 1 ? "was" : "were"} refused.`,
    (requests) => `有 ${count(requests)} 次发给评审模型的请求失败或被拒绝。`,
  ],
  unanswered: [
    (runs: number) => `The judge left a question open in ${plural(runs, "run")}. See why`,
    (runs) => `有 ${count(runs)} 次运行的问题未得到评审结论，查看原因`,
  ],
  asked: ["Work", "工作量"],
  took: [
    (questions: number, calls: number) => `${plural(questions, "question")} took ${plural(calls, "answered call")}`,
    (questions, calls) => `${count(questions)} 个问题，成功调用 ${count(calls)} 次`,
  ],
  tokens: [(tokens: number) => plural(tokens, "token"), (tokens) => `${count(tokens)} 个 token`],
  noPrice: [
    (models: string) => `Not known: there is no price for ${models}. Give one with --prices`,
    (models) => `未知：${models} 没有价格，请用 --prices 提供`,
  ],
  noTokens: ["Not known: the judge did not report its tokens", "未知：评审模型没有返回 token 用量"],
  nothingPaid: ["No call was answered", "没有成功的调用"],
  agentJudge: ["Agent judge", "智能体评审"],
  saved: ["Saved", "节省"],
  savedBy: [
    (calls: number, spared: number, cached: number) =>
      `${plural(calls, "call")}: code had settled ${plural(spared, "question")}, and the cache answered ${count(cached)}`,
    (calls, spared, cached) =>
      `${count(calls)} 次调用：${count(spared)} 个问题已由代码判定，${count(cached)} 个命中缓存`,
  ],
  about: [(sum: string) => `about ${sum}`, (sum) => `约 ${sum}`],
  intents: ["Intents", "意图"],
})
