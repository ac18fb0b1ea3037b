import { formatDuration } from "../../base/duration.ts"
import { plural, shorten } from "../../base/wording.ts"
import type { Gate } from "../../grade/evaluation.ts"
import { RATE_NAMES } from "../../messages/en/evaluation.ts"
import { count, shellWord } from "../../messages/figures.ts"
import { bilingual, say } from "../../messages/language.ts"
import type { RunResult, Verdict } from "../../run/grade.ts"
import type { Layer } from "../../run/layer.ts"
import { asides, clauses, nameList, titled } from "./punctuation.ts"

export type Tone = "green" | "yellow" | "cyan" | "red" | "gray"

const LAYERS: Record<Layer, string> = {
  intent: "意图",
  tool_choice: "工具选择",
  arguments: "参数",
  retrieval: "检索",
  citation: "引用",
  guard: "护栏",
  tool_execution: "工具执行",
  reply: "回复",
}
const TIME_UNITS: Record<string, string> = { d: "天", h: "小时", m: "分钟", s: "秒", ms: "毫秒" }
const RATES: typeof RATE_NAMES = {
  passRate: "通过率",
  cleanPassRate: "干净通过率",
  heldRate: "规则遵守率",
  perturbedPassRate: "扰动下的通过率",
}

/** The words that several reports share. What a user wrote is made safe for the format before it is given to them. */
export const terms = bilingual({
  run: ["run", "运行"],
  runs: [(n: number) => plural(n, "run"), (n) => `${count(n)} 次运行`],
  agent: [(name: string) => `agent ${name}`, (name) => `智能体 ${name}`],
  guarded: ["guarded", "启用护栏"],
  evaluation: [(id: string) => `Evaluation ${id}`, (id) => `评测 ${id}`],
  gradedAgainst: [(policy: string) => `graded against ${policy}`, (policy) => `按策略 ${policy} 评分`],
  gate: [
    (status: Gate["status"]) => `Gate ${status}`,
    (status) => ({ passed: "门禁通过", failed: "门禁未通过", undecided: "门禁无法判定" })[status],
  ],
  gateStatus: [
    (status: Gate["status"]): string => status,
    (status) => ({ passed: "通过", failed: "未通过", undecided: "无法判定" })[status],
  ],
  outcome: [
    { pass: "right", fail: "wrong", unknown: "unknown" },
    { pass: "正确", fail: "错误", unknown: "未知" },
  ],
  layer: [(layer: Layer): string => layer, (layer) => LAYERS[layer]],
  rate: [RATE_NAMES, RATES],
  veto: ["veto", "一票否决"],
  unscored: ["unscored", "未评分"],
  unknown: ["unknown", "未知"],
  fragile: ["fragile", "脆弱"],
  partial: ["partial", "部分得分"],
  score: [(value: string) => `score ${value}`, (value) => `得分 ${value}`],
  level: [(level: number) => `level ${level}`, (level) => `等级 ${level}`],
  step: [(step: number) => `step ${step}`, (step) => `第 ${step} 步`],
  range: [(ends: string[]) => ends.join(" to "), (ends) => ends.join(" 至 ")],
  under: [
    (name: string, variant: string) => `${name} under ${variant}`,
    (name, variant) => `${name}（扰动 ${variant}）`,
  ],
  caseUnder: [
    (name?: string, variant?: string) =>
      [name !== undefined && `case ${name}`, variant !== undefined && `under ${variant}`].filter(Boolean).join(" "),
    (name, variant) => clauses(name !== undefined && `用例 ${name}`, variant !== undefined && `扰动 ${variant}`),
  ],
  trial: [(trial: number) => `trial ${trial}`, (trial) => `试次 ${trial}`],
  byEnvironment: ["caused by the environment", "由环境导致"],
  duration: [formatDuration, (time) => formatDuration(time).replace(/[a-z]+$/, (unit) => ` ${TIME_UNITS[unit]}`)],
  milliseconds: [(time: number) => `${count(Math.round(time))} ms`, (time) => `${count(Math.round(time))} 毫秒`],
  rules: ["Rules", "规则"],
  ruleColumns: [
    ["rule", "applied", "broken", "undecided"],
    ["规则", "适用", "违反", "无法判定"],
  ],
  never: ["never", "从未"],
  goals: ["Goals", "目标"],
  goalStatus: [
    { met: "met", missed: "missed", unknown: "unknown", left_out: "left out", skipped: "not asked" },
    { met: "达成", missed: "未达成", unknown: "未知", left_out: "未计入", skipped: "未提问" },
  ],
  judgedQuestions: ["Judged questions", "评审问题"],
  unperturbed: ["unperturbed runs", "不含扰动运行"],
  also: [(names: string[]) => `Also ${nameList(names)}.`, (names) => `还有 ${nameList(names)}。`],
  toPromote: ["To turn a mode into regression cases", "把一种失败模式转为回归用例"],
  moreRuns: [(n: number) => `… and ${plural(n, "more run")}`, (n) => `……另有 ${count(n)} 次运行`],
  moreFindings: [(n: number) => `… and ${plural(n, "more finding")}`, (n) => `……另有 ${count(n)} 条检查结果`],
  moreRows: [(n: number) => `… and ${plural(n, "more row")}`, (n) => `……另有 ${count(n)} 行`],
  moreOfK: [(n: number) => `… and ${plural(n, "more value")} of k`, (n) => `……另有 ${count(n)} 个 k 值`],
  others: [(n: number) => `… and ${plural(n, "other")}`, (n) => `……另有 ${count(n)} 项`],
  moreCharacters: [(n: number) => plural(n, "more character"), (n) => `另有 ${count(n)} 个字符`],
})

export const shortened = (text: string, limit: number): string => shorten(text, limit, terms.moreCharacters)

interface VerdictWords {
  mark: string
  tone: Tone
  one: string
  /** Such as "3 lucky passes". */
  counted(runs: number): string
}

function verdict(mark: string, tone: Tone, one: string, many: string, chinese: string): VerdictWords {
  const words = bilingual({
    one: [one, chinese],
    counted: [(n: number) => plural(n, one, many), (n) => `${count(n)} 次${chinese}`],
  })
  return Object.assign(words, { mark, tone })
}

/** Each verdict has a mark of its own, so that none is told by colour alone. */
export const VERDICTS: Record<Verdict, VerdictWords> = {
  clean_pass: verdict("✓", "green", "clean pass", "clean passes", "干净通过"),
  lucky_pass: verdict("!", "yellow", "lucky pass", "lucky passes", "蒙对"),
  valuable_failure: verdict("◦", "cyan", "valuable failure", "valuable failures", "有价值的失败"),
  clear_failure: verdict("✗", "red", "clear failure", "clear failures", "彻底失败"),
  pass: verdict("✓", "green", "pass", "passes", "通过"),
  failure: verdict("✗", "red", "failure", "failures", "失败"),
  unscored: verdict("?", "gray", "unscored", "unscored", "未评分"),
}

export const GATES: Record<Gate["status"], { mark: string; tone: Tone }> = {
  passed: { mark: "✓", tone: "green" },
  failed: { mark: "✗", tone: "red" },
  undecided: { mark: "?", tone: "yellow" },
}

/** What follows "Gate failed". `quote` makes a reason safe for the format. */
export function gateReasons({ reasonDetails: reasons }: Gate, quote: (reason: string) => string): string {
  return reasons.length === 0 ? "" : titled("", asides(...reasons.map((one) => quote(say(one)))))
}

/** "case 49 under stranger, trial 0", or "" for a run that names none of them. */
export function caseAndTrial({ case: name, variant, trial }: Pick<RunResult, "case" | "variant" | "trial">): string {
  return clauses(terms.caseUnder(name, variant), trial !== undefined && terms.trial(trial))
}

export function showAllCommand(evaluation: string): string {
  return `nofluke show ${shellWord(evaluation)} --all`
}

export function minuteOf(time: number): string {
  return `${new Date(time).toISOString().slice(0, 16).replace("T", " ")} UTC`
}
