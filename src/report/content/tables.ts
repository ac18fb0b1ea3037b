import { plural } from "../../base/wording.ts"
import type { Amount, Summary, TagSummary } from "../../grade/evaluation.ts"
import { countCases } from "../../grade/fragility.ts"
import { amounts, count, dollars, percent } from "../../messages/figures.ts"
import { bilingual } from "../../messages/language.ts"
import { aside, clauses, sentences, stopped } from "./punctuation.ts"
import { terms } from "./words.ts"

const w = bilingual({
  perturbations: ["Perturbations", "扰动测试"],
  perturbation: ["perturbation", "扰动"],
  notInRates: ["not in the rates above", "不计入上面的比率"],
  neverMet: ["never met", "从未触发"],
  environment: ["environment", "环境导致"],
  mayBeFragile: ["may be fragile", "可能脆弱"],
  tags: ["Tags", "标签"],
  tag: ["tag", "标签"],
  goal: ["goal", "目标"],
  runs: ["runs", "运行次数"],
  pass: ["pass", "通过率"],
  clean: ["clean", "干净通过率"],
  counts: ["counts of runs", "运行次数"],
  countsWithPerturbed: ["counts of runs, perturbed ones too", "运行次数，含扰动运行"],
  withPerturbed: [
    (runs: number, perturbed: number) => `${plural(runs, "run")} and ${plural(perturbed, "perturbed run")}`,
    (runs, perturbed) => `${count(runs)} 次运行和 ${count(perturbed)} 次扰动运行`,
  ],
  knownFor: [(n: number) => `known for ${plural(n, "run")}`, (n) => `仅 ${count(n)} 次运行有数据`],
  cost: [
    (total: string, each: string) => `Cost ${total} in all, ${each} a run`,
    (total, each) => `总费用 ${total}，平均每次运行 ${each}`,
  ],
  unconverted: [
    (total: string, runs: number, isFurther: boolean) =>
      `${isFurther ? "Another" : "Cost"} ${total} over ${plural(runs, "run")}, with no rate to US dollars.`,
    (total, runs, isFurther) =>
      `${isFurther ? "另有 " : ""}${count(runs)} 次运行共花费 ${total}，没有汇率可折算成美元。`,
  ],
  meanTime: [(time: string) => `Mean time ${time} a run`, (time) => `平均每次运行耗时 ${time}`],
  retests: [
    (runs: number, cases: number) => `Retests: ${plural(runs, "more run")} of ${plural(cases, "case")}`,
    (runs, cases) => `复测：${count(cases)} 个用例又运行了 ${count(runs)} 次`,
  ],
  atBound: ["which is the bound", "已达上限"],
  retestCost: [(cost: string) => `cost ${cost}`, (cost) => `花费 ${cost}`],
  retestTime: [(time: string) => `took ${time} of trial time`, (time) => `累计耗时 ${time}`],
  retestsSpent: [(spent: string[]) => `They ${spent.join(" and ")}.`, (spent) => `复测${clauses(...spent)}。`],
  retestsCount: ["They count in the gate, and in no rate.", "复测计入门禁，但不计入任何比率。"],
})

/** Makes a user's text safe for one format. */
export type Quote = (text: string) => string

/** A table for the terminal and Markdown alike. The first row is the header, and the first column holds names. */
export interface TitledTable {
  title: string
  note: string
  rows: string[][]
}

export function variantTable({ variants = [], fragile = [], asked }: Summary, quote: Quote): TitledTable {
  const rows = variants.map((slice) => [
    quote(slice.variant),
    // The rates of a perturbation that tested nothing would read as resilience.
    ...rateCells(slice, asked, slice.unmet === slice.runs ? w.neverMet : undefined),
    count(slice.environment),
    ...[false, true].map((isSuspect) =>
      count(
        countCases(
          fragile.filter(({ variant, suspect = false }) => variant === slice.variant && suspect === isSuspect),
        ),
      ),
    ),
  ])
  const header = [w.perturbation, ...rateHeads(asked), w.environment, terms.fragile, w.mayBeFragile]
  return {
    title: w.perturbations,
    note: w.notInRates,
    rows: withoutZeros([header, ...rows], [terms.unscored, w.environment, w.mayBeFragile]),
  }
}

export function tagTable({ tags = [], asked }: Summary, quote: Quote): TitledTable {
  const rows = asked.outcome ? tags.map((slice) => [quote(slice.tag), ...rateCells(slice, asked)]) : []
  return {
    title: w.tags,
    note: terms.unperturbed,
    rows: withoutZeros([[w.tag, ...rateHeads(asked)], ...rows], [terms.unscored]),
  }
}

/** The goals most often missed come first, since a long table is cut. */
export function goalTable({ goals = [], variants }: Summary, quote: Quote): TitledTable {
  const rows = goals
    .toSorted((one, other) => other.missed + other.unknown - one.missed - one.unknown)
    .map(({ id, veto, met, missed, unknown, left_out }) => [
      quote(id) + aside(veto && terms.veto),
      ...[met, missed, unknown, left_out].map(count),
    ])
  const { met, missed, unknown, left_out } = terms.goalStatus
  return { title: terms.goals, note: countsOf(variants), rows: [[w.goal, met, missed, unknown, left_out], ...rows] }
}

export function countsOf(variants: Summary["variants"]): string {
  return variants ? w.countsWithPerturbed : w.counts
}

export function allRuns({ runs, variants = [] }: Summary): number {
  return variants.reduce((sum, variant) => sum + variant.runs, runs)
}

export function runsText(summary: Summary): string {
  const perturbed = allRuns(summary) - summary.runs
  return perturbed > 0 ? w.withPerturbed(summary.runs, perturbed) : terms.runs(summary.runs)
}

export function spendingNote(summary: Summary): string | undefined {
  const { cost, unconverted, duration } = summary
  const known = ({ runs }: Amount) => aside(runs < allRuns(summary) && w.knownFor(runs))
  return (
    sentences(
      cost && stopped(w.cost(dollars(cost.total), dollars(cost.total / cost.runs)) + known(cost)),
      unconverted && w.unconverted(amounts(unconverted.total), unconverted.runs, cost !== undefined),
      duration && stopped(w.meanTime(terms.duration(duration.total / duration.runs)) + known(duration)),
    ) || undefined
  )
}

export function retestNote({ retests }: Summary): string | undefined {
  if (!retests) return undefined
  const { runs, cases, most, cost, duration } = retests
  const spent = [
    cost && w.retestCost(dollars(cost.total)) + aside(cost.runs < runs && w.knownFor(cost.runs)),
    duration && w.retestTime(terms.duration(duration.total)),
  ].filter((part) => part !== undefined)
  return sentences(
    stopped(clauses(w.retests(runs, cases), runs >= most && w.atBound)),
    spent.length > 0 && w.retestsSpent(spent),
    w.retestsCount,
  )
}

/** Leaves out those of the `optional` columns that have nothing to say. */
export function withoutZeros(rows: string[][], optional: string[]): string[][] {
  const [header = [], ...body] = rows
  const kept = header.map(
    (name, at) => !optional.includes(name) || body.some((row) => !["0", "-"].includes(row[at] ?? "")),
  )
  return rows.map((row) => row.filter((_, at) => kept[at]))
}

export function rateCell(rate: number | undefined): string {
  return rate === undefined ? "-" : percent(rate)
}

function rateHeads(asked: Summary["asked"]): string[] {
  return [w.runs, w.pass, ...(asked.process ? [w.clean] : []), terms.unscored]
}

function rateCells(
  { runs, scored, passRate, cleanPassRate }: Omit<TagSummary, "tag">,
  asked: Summary["asked"],
  instead?: string,
): string[] {
  const [pass, clean] = instead ? [instead, "-"] : [rateCell(passRate), rateCell(cleanPassRate)]
  return [count(runs), pass, ...(asked.process ? [clean] : []), count(runs - scored)]
}
