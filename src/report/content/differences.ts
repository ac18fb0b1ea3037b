import { plural } from "../../base/wording.ts"
import type { Comparison, MeanSpending } from "../../grade/evaluation.ts"
import { count, dollars, percent } from "../../messages/figures.ts"
import { bilingual } from "../../messages/language.ts"
import type { PairedTest } from "../../stats/paired-test.ts"
import { clauses } from "./punctuation.ts"
import { type Quote, type TitledTable, withoutZeros } from "./tables.ts"
import { terms } from "./words.ts"

const w = bilingual({
  findings: [
    { worse: "worse", better: "better", same: "no change", too_few: "cannot tell" },
    { worse: "变差", better: "变好", same: "无变化", too_few: "无法判断" },
  ],
  cost: ["cost of a run", "单次运行费用"],
  duration: ["time of a run", "单次运行耗时"],
  against: ["Against the baseline", "与基线对比"],
  columns: [
    ["", "before", "after", "change", "95% interval", ""],
    ["", "之前", "之后", "变化", "95% 置信区间", ""],
  ],
  noTest: [
    "No case has a known result on both sides, so there is no paired test.",
    "没有哪个用例在两边都有已知结果，因此无法做配对检验。",
  ],
  meanings: [
    (rate: string) => ({
      worse: `the ${rate} is worse`,
      better: `the ${rate} is better`,
      same: `the ${rate} has not changed by more than 5 points`,
      too_few: `the sample is too small to tell whether the ${rate} changed`,
    }),
    (rate) => ({
      worse: `${rate}下降了`,
      better: `${rate}上升了`,
      same: `${rate}的变化不超过 5 个百分点`,
      too_few: `样本太少，无法判断${rate}是否有变化`,
    }),
  ],
  paired: [
    (cases: number, meaning: string, p: string) => `Paired test over ${plural(cases, "case")}: ${meaning} (${p}).`,
    (cases, meaning, p) => `对 ${count(cases)} 个用例做配对检验：${meaning}（${p}）。`,
  ],
  tag: [(tag: string) => `tag ${tag}`, (tag) => `标签 ${tag}`],
  rule: [(rule: string) => `rule ${rule}`, (rule) => `规则 ${rule}`],
  allCases: ["all cases", "全部用例"],
  fell: ["Rates that fell", "下降的指标"],
  fellColumns: [
    ["of", "rate", "change", ""],
    ["范围", "指标", "变化", ""],
  ],
  thenAndNow: ["baseline → now", "基线 → 本次"],
  byTag: ["By tag", "按标签"],
  tagColumns: [
    ["tag", "pass", "clean", "cost", "time"],
    ["标签", "通过率", "干净通过率", "费用", "耗时"],
  ],
})

export function differenceTable({ baseline, tests, ...spending }: Comparison, quote: Quote): TitledTable {
  const rates = Object.entries(terms.rate).flatMap(([rate, name]) => {
    const test = tests[rate as keyof typeof tests]
    if (!test) return []
    const { before, after, difference, interval, finding } = test
    return [
      [
        name,
        percent(before),
        percent(after),
        points(difference),
        terms.range(interval.map(points)),
        w.findings[finding],
      ],
    ]
  })
  const amounts = (["cost", "duration"] as const).flatMap((what) => {
    const means = spending[what]
    if (!means) return []
    const unit = what === "cost" ? dollars : terms.duration
    return [[w[what], unit(means.before), unit(means.after), growth(means, what), "", ""]]
  })
  return {
    title: w.against,
    note: clauses(quote(baseline.evaluation), baseline.agent !== undefined && terms.agent(quote(baseline.agent))),
    rows: [w.columns, ...rates, ...amounts],
  }
}

/** The paired test of the headline rate, in words. */
export function testSentence({ tests }: Comparison): string {
  const rate = (["cleanPassRate", "passRate", "heldRate"] as const).find((name) => tests[name])
  const test = rate && tests[rate]
  if (!test) return w.noTest
  const [name, p] = [terms.rate[rate], test.p < 0.001 ? "p < 0.001" : `p = ${Number(test.p.toPrecision(2))}`]
  return w.paired(test.cases, w.meanings(name)[test.finding], p)
}

export function groupTable({ groups = [] }: Comparison, quote: Quote): TitledTable {
  const rows = groups.map(({ tag, rule, rate, before, after, finding }) => [
    tag !== undefined ? w.tag(quote(tag)) : rule !== undefined ? w.rule(quote(rule)) : w.allCases,
    terms.rate[rate],
    `${percent(before)} → ${percent(after)}`,
    w.findings[finding === "worse" ? finding : "too_few"],
  ])
  return { title: w.fell, note: w.thenAndNow, rows: [w.fellColumns, ...rows] }
}

export function tagDifferenceTable({ tags }: Comparison, quote: Quote): TitledTable {
  const shift = (test?: PairedTest): string => (test ? `${percent(test.before)} → ${percent(test.after)}` : "-")
  const fall = ({ cleanPassRate, passRate }: Comparison["tags"][number]) => (cleanPassRate ?? passRate)?.difference ?? 0
  const rows = tags
    .toSorted((one, other) => fall(one) - fall(other))
    .map(({ tag, passRate, cleanPassRate, cost, duration }) => [
      quote(tag),
      shift(passRate),
      shift(cleanPassRate),
      growth(cost, "cost"),
      growth(duration, "duration"),
    ])
  const header = w.tagColumns
  return { title: w.byTag, note: w.thenAndNow, rows: withoutZeros([header, ...rows], header.slice(2)) }
}

function points(difference: number): string {
  const text = Math.abs(100 * difference).toFixed(1)
  return text === "0.0" ? text : `${difference < 0 ? "-" : "+"}${text}`
}

/** Below this many milliseconds, a change in time is the machine's noise. */
const NOISE = { cost: 0, duration: 100 }

function growth(means: MeanSpending["cost"], what: keyof typeof NOISE): string {
  return !means || means.before === 0 || Math.max(means.before, means.after) < NOISE[what]
    ? "-"
    : `${points(means.after / means.before - 1)}%`
}
