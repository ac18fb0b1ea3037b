import { plural } from "../../base/wording.ts"
import type { Summary } from "../../grade/evaluation.ts"
import { count, percent } from "../../messages/figures.ts"
import { bilingual } from "../../messages/language.ts"
import type { Verdict } from "../../run/grade.ts"
import { LAYERS } from "../../run/layer.ts"
import type { Interval } from "../../stats/interval.ts"
import { lowestRates } from "../../stats/lowest-rates.ts"
import { spendingNote } from "./tables.ts"
import { type Tone, terms, VERDICTS } from "./words.ts"

const w = bilingual({
  processHeld: ["process held", "过程合规"],
  processBroken: ["process broken", "过程违规"],
  outcomeRight: ["outcome right", "结果正确"],
  outcomeWrong: ["outcome wrong", "结果错误"],
  held: [(n: number) => `${count(n)} held every rule`, (n) => `${count(n)} 次遵守了全部规则`],
  broke: [(n: number) => `${count(n)} broke a rule`, (n) => `${count(n)} 次违反了规则`],
  undecided: [(n: number) => `${count(n)} undecided`, (n) => `${count(n)} 次无法判定`],
  passRate: ["Pass rate", "通过率"],
  cleanPassRate: ["Clean pass rate", "干净通过率"],
  correctedPassRate: ["Corrected pass rate", "校正后的通过率"],
  correctedCleanPassRate: ["Corrected clean pass rate", "校正后的干净通过率"],
  asLowAs: [
    (least: string, n: number) => `but as low as ${least} with the ${plural(n, "unscored run")}`,
    (least, n) => `算上 ${count(n)} 次未评分的运行，最低可能只有 ${least}`,
  ],
  interval: [(range: string) => `95% interval ${range}`, (range) => `95% 置信区间 ${range}`],
  nothingToGradeBy: [
    (n: number) => `${plural(n, "run")} had no rule to be graded by.`,
    (n) => `${count(n)} 次运行没有可用来评分的规则。`,
  ],
  withoutRules: [
    (n: number, passed: number, failed: number) =>
      `${plural(n, "run")} had no rule: ${count(passed)} passed and ${count(failed)} failed. The grid and the clean figures leave them out.`,
    (n, passed, failed) =>
      `${count(n)} 次运行没有规则，其中 ${count(passed)} 次通过，${count(failed)} 次失败。四象限和干净通过的各项数字都不含这些运行。`,
  ],
  processOnly: [
    "No outcomes were given, so only the process was graded. Add goals or outcomes to find lucky passes.",
    "没有提供结果，因此只对过程评分。补上目标或结果，才能找出蒙对的运行。",
  ],
  nothingGraded: [
    "Nothing was graded: there are no outcomes and no rules. Add goals or outcomes, or draft a policy with nofluke suggest.",
    "既没有结果也没有规则，因此没有评分。请补上目标或结果，或用 nofluke suggest 起草一份策略。",
  ],
  noneScored: [
    (n: number) => `No run was scored, so there is no rate; ${count(n)} unscored.`,
    (n) => `${count(n)} 次运行全部未评分，因此没有通过率。`,
  ],
  over: [
    (scored: number, cases: number, unscored: number) =>
      `Over ${plural(scored, "scored run")} of ${plural(cases, "case")}; ${count(unscored)} unscored.`,
    (scored, cases, unscored) =>
      `基于 ${count(cases)} 个用例的 ${count(scored)} 次已评分运行；${count(unscored)} 次未评分。`,
  ],
  oneCase: ["No interval can be given for one case.", "只有一个用例，无法给出置信区间。"],
  partial: [(n: number) => `${plural(n, "failure")} had a partial score.`, (n) => `${count(n)} 次失败有部分得分。`],
  noRules: [
    "There are no rules, so a pass may be luck. To find out, draft a policy with nofluke suggest.",
    "没有规则，所以通过也可能是蒙对的。想弄清楚，可以用 nofluke suggest 起草一份策略。",
  ],
  passHatK: ["pass^k is the chance that k trials of a case all pass.", "pass^k 是同一用例的 k 个试次全部通过的概率。"],
  cleanPassHatK: ["clean pass^k", "干净 pass^k"],
  noRuleApplied: [
    (n: number, runs: number) =>
      `No rule applied to ${count(n)} of ${plural(runs, "run")}, so nothing in them could break one.`,
    (n, runs) => `${count(runs)} 次运行中有 ${count(n)} 次没有适用的规则，因此它们不可能违规。`,
  ],
  unreadable: [
    (n: number) => `${plural(n, "record")} could not be read, and ${n === 1 ? "is" : "are"} in no figure.`,
    (n) => `${count(n)} 条记录无法读取，未计入任何数字。`,
  ],
})

// The summary in words, for the terminal and Markdown alike. Nothing here holds a user's text.

export interface TonedText {
  text: string
  /** Absent for a count of 0, which should not catch the eye. */
  tone?: Tone
}

function tally(like: Verdict, number: number, counted = VERDICTS[like].counted): TonedText {
  const { mark, tone } = VERDICTS[like]
  return { text: `${mark} ${counted(number)}`, ...(number > 0 && { tone }) }
}

/** The rows of the 2×2 grid under its header, where both halves were graded. */
export function grid({ asked, verdicts }: Summary): TonedText[][] | undefined {
  if (!asked.outcome || !asked.process) return undefined
  const cell = (verdict: Verdict) => tally(verdict, verdicts[verdict] ?? 0)
  return [
    [{ text: "" }, { text: w.processHeld }, { text: w.processBroken }],
    [{ text: w.outcomeRight }, cell("clean_pass"), cell("lucky_pass")],
    [{ text: w.outcomeWrong }, cell("valuable_failure"), cell("clear_failure")],
  ]
}

/** In place of the grid, the counts of the one half that was graded. */
export function halfCounts({ asked, verdicts, processes, withoutRules = 0 }: Summary): TonedText[] {
  if (asked.outcome) return [tally("pass", verdicts.pass ?? 0), tally("failure", verdicts.failure ?? 0)]
  if (!asked.process) return []
  return [
    tally("pass", processes.pass, w.held),
    tally("failure", processes.fail, w.broke),
    tally("unscored", processes.unknown - withoutRules, w.undecided),
  ]
}

/** A row for each rate: its name, its value and its interval. */
export function rates(summary: Summary): RateRow[] {
  const { passRate, passRateInterval, cleanPassRate, cleanPassRateInterval } = summary
  const least = lowestRates(summary)
  return [
    ...rateRow(summary, w.passRate, passRate, passRateInterval, least.pass),
    ...rateRow(summary, w.cleanPassRate, cleanPassRate, cleanPassRateInterval, least.clean),
    ...correctedRates(summary),
  ]
}

export function correctedRates(summary: Summary): RateRow[] {
  const { correctedPassRate, correctedPassRateInterval, correctedCleanPassRate, correctedCleanPassRateInterval } =
    summary
  return [
    ...rateRow(summary, w.correctedPassRate, correctedPassRate, correctedPassRateInterval),
    ...rateRow(summary, w.correctedCleanPassRate, correctedCleanPassRate, correctedCleanPassRateInterval),
  ]
}

type RateRow = [name: string, rate: string, interval: string, isInDoubt?: true]

function rateRow(
  { asked, cases, runs, scored }: Summary,
  name: string,
  rate?: number,
  interval?: Interval,
  least?: number,
): RateRow[] {
  if (rate === undefined || !asked.outcome) return []
  const unscored = runs - scored
  if (least !== undefined) return [[name, percent(rate), w.asLowAs(percent(least), unscored), true]]
  return [[name, percent(rate), interval && cases > 1 ? w.interval(terms.range(interval.map(percent))) : ""]]
}

/** What the rates rest on, or why there are none. */
export function rateNotes(summary: Summary): string[] {
  const spending = spendingNote(summary)
  return [...basis(summary), withoutRulesNote(summary), spending].filter((note) => note !== undefined)
}

function withoutRulesNote({ asked, withoutRules, verdicts: { pass = 0, failure = 0 } }: Summary): string | undefined {
  if (!withoutRules) return undefined
  return asked.outcome ? w.withoutRules(withoutRules, pass, failure) : w.nothingToGradeBy(withoutRules)
}

function basis({ asked, runs, scored, cases, partial }: Summary): string[] {
  if (!asked.outcome) return [asked.process ? w.processOnly : w.nothingGraded]
  if (scored === 0) return [w.noneScored(runs)]
  const notes = [w.over(scored, cases, runs - scored)]
  if (cases === 1) notes.push(w.oneCase)
  if (partial > 0) notes.push(w.partial(partial))
  if (!asked.process) notes.push(w.noRules)
  return notes
}

export const PASS_HAT_K_SHOWN = 8
export const passHatKMeaning = (): string => w.passHatK

/** A header and a row for each k, or nothing where no case had a second trial. */
export function passHatKRows({ asked, passHatK, cleanPassHatK }: Summary): string[][] {
  if (!asked.outcome || passHatK.length < 2) return []
  const rows = passHatK.map((rate, index) => {
    const clean = cleanPassHatK?.[index]
    return [String(index + 1), percent(rate), ...(clean === undefined ? [] : [percent(clean)])]
  })
  return [["k", "pass^k", ...(cleanPassHatK ? [w.cleanPassHatK] : [])], ...rows]
}

/** Each layer that was named with its count of runs, the commonest first. */
export function layers(summary: Summary): [string, number][] {
  const counts = LAYERS.map((layer): [string, number] => [terms.layer(layer), summary.layers[layer] ?? 0])
  return counts.filter(([, runs]) => runs > 0).sort((one, other) => other[1] - one[1])
}

export function noRuleNote({ asked, noRuleApplied, runs }: Summary): string | undefined {
  if (!asked.process || noRuleApplied === 0) return undefined
  return w.noRuleApplied(noRuleApplied, runs)
}

export function unreadableNote(problems: number): string {
  return w.unreadable(problems)
}
