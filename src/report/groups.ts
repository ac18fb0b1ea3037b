import type { Message } from "../base/message.ts"
import { plural } from "../base/wording.ts"
import { count, percent } from "../messages/figures.ts"
import { bilingual, say } from "../messages/language.ts"
import { distinctMessages, isSameMessage } from "../messages/values.ts"
import type { Estimate } from "../stats/estimates.ts"
import { sentences } from "./content/punctuation.ts"
import { minuteOf, terms } from "./content/words.ts"
import type { TerminalOptions } from "./report.ts"
import { createPage } from "./terminal/page.ts"
import { table } from "./terminal/table.ts"

const w = bilingual({
  points: [(value: number) => `${(100 * value).toFixed(1)} pt`, (value) => `${(100 * value).toFixed(1)} 个百分点`],
  noRun: [
    (since: string) => `No run has started since ${since}. Look further back with --since.`,
    (since) => `自 ${since} 以来没有新的运行。可用 --since 查看更早的运行。`,
  ],
  size: [
    (group: string, runs: number) => `${group} (${plural(runs, "run")})`,
    (group, runs) => `${group}（${count(runs)} 次运行）`,
  ],
  compared: [
    (baseline: string) =>
      `Brackets hold 95% intervals. The last column is the change from ${baseline}, and * marks one whose interval leaves out 0.`,
    (baseline) => `方括号内是 95% 区间。最后一列是相对于 ${baseline} 的变化，* 表示其区间不包含 0。`,
  ],
  alone: [
    "Brackets hold 95% intervals. There is only one group, so nothing is compared.",
    "方括号内是 95% 区间。只有一个分组，因此没有比较。",
  ],
  without: [
    (without: number, by: string) => `${count(without)} more had no ${by}.`,
    (without, by) => `另有 ${count(without)} 次运行没有 ${by}。`,
  ],
  title: [
    (by: string, since: string, sizes: string[]) => `By ${by} since ${since}: ${sizes.join(", ")}`,
    (by, since, sizes) => `自 ${since} 起，按 ${by} 分组：${sizes.join("、")}`,
  ],
  tooFew: ["[too few]", "[样本太少]"],
})

export interface GroupFigure extends Estimate {
  name: string
  nameDetails: Message
  unit: "share" | "dollars" | "milliseconds"
  /** Those of the group's runs of which it is known. */
  runs: number
  /** From the baseline's figure. */
  difference?: Estimate
}

export interface GroupComparison {
  by: string
  from: number
  to: number
  baseline?: string
  /** The baseline first. */
  groups: { value: string; runs: number; figures: GroupFigure[] }[]
  /** Runs that lack the attribute. */
  without: number
}

type Format = (value: number) => string

const money: Format = (value) =>
  `$${Number(value.toPrecision(3)).toLocaleString("en-US", { maximumFractionDigits: 9 })}`
const VALUES: Record<GroupFigure["unit"], Format> = {
  share: percent,
  dollars: money,
  milliseconds: (time) => terms.milliseconds(time),
}
const CHANGES: typeof VALUES = { ...VALUES, share: (value) => w.points(value) }

export function groupsText({ by, from, baseline, groups, without }: GroupComparison, options: TerminalOptions): string {
  const page = createPage(options)
  if (baseline === undefined) return page.lines(w.noRun(minuteOf(from)))
  const names = distinctMessages(groups.flatMap(({ figures }) => figures.map((one) => one.nameDetails)))
  const blocks = names.map((name) => {
    const rows = groups.flatMap(({ value, figures }) => {
      const figure = figures.find((one) => isSameMessage(one.nameDetails, name))
      return figure ? [[page.name(value), ...cellsOf(figure)]] : []
    })
    return page.lines(page.paint.bold(page.name(say(name)))) + table(page, rows, { right: [1, 3], gap: "  " })
  })
  const sizes = groups.map(({ value, runs }) => w.size(page.name(value), runs))
  const notes = [
    groups.length > 1 ? w.compared(page.name(baseline)) : w.alone,
    ...(without > 0 ? [w.without(without, page.name(by))] : []),
  ]
  return [page.lines(w.title(page.name(by), minuteOf(from), sizes)), ...blocks, page.lines(sentences(...notes))].join(
    "\n",
  )
}

function cellsOf({ unit, value, interval, runs, difference }: GroupFigure): string[] {
  const range = (ends: Estimate["interval"], format: Format): string =>
    ends ? `[${ends.map(format).join(", ")}]` : w.tooFew
  const signed: Format = (change) => `${change < 0 ? "-" : "+"}${CHANGES[unit](Math.abs(change))}`
  const [low = 0, high = 0] = difference?.interval ?? []
  return [
    VALUES[unit](value),
    range(interval, (end) => VALUES[unit](Math.max(0, end))),
    `n=${count(runs)}`,
    difference
      ? `${signed(difference.value)} ${range(difference.interval, signed)}${low > 0 || high < 0 ? " *" : ""}`
      : "",
  ]
}
