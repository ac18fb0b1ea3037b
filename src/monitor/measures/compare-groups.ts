import { addToGroup } from "../../base/collections.ts"
import { InputError } from "../../base/errors.ts"
import type { Message } from "../../base/message.ts"
import { nearest } from "../../base/wording.ts"
import { message, text, type Values } from "../../messages/message.ts"
import type { GroupComparison, GroupFigure } from "../../report/groups.ts"
import { differenceOf, type Estimate, meanEstimate, quantileEstimate, shareEstimate } from "../../stats/estimates.ts"
import type { Measures, Period, RunMeasures } from "../../store/runs/measures.ts"
import { seriesName } from "./history.ts"

const MOST_GROUPS = 50

/** The fault is in what was asked for, and not in the store. */
export class NoSuchGroups extends InputError {
  readonly reason: Message

  constructor(reason: Message) {
    super(text(reason))
    this.reason = reason
  }
}

type Read = (run: Measures) => boolean | number | undefined
type Figure = [name: Message, unit: GroupFigure["unit"], read: Read, estimate: (values: number[]) => Estimate]

const isIn =
  (wanted: string): Read =>
  ({ verdict }) =>
    verdict === undefined || verdict === "pass" || verdict === "failure" ? undefined : verdict === wanted

function hasFailedCall({ tools }: Measures): boolean | undefined {
  const failed = Object.values(tools)
  return failed.length === 0 ? undefined : failed.includes(true)
}

const named = (figure: Values<"group_figure">["figure"]): Message => message("group_figure", { figure })

const FIGURES: Figure[] = [
  [named("cleanPass"), "share", isIn("clean_pass"), shareEstimate],
  [named("luckyPass"), "share", isIn("lucky_pass"), shareEstimate],
  [named("outcomeRight"), "share", ({ passed }) => passed, shareEstimate],
  [named("brokeRule"), "share", ({ broke }) => broke, shareEstimate],
  [named("toolFailed"), "share", hasFailedCall, shareEstimate],
  [named("thumbsDown"), "share", ({ thumbsDown }) => thumbsDown, shareEstimate],
  [named("meanCost"), "dollars", ({ cost }) => cost, meanEstimate],
  [named("medianLatency"), "milliseconds", ({ duration }) => duration, (values) => quantileEstimate(values, 0.5)],
  [named("p95Latency"), "milliseconds", ({ duration }) => duration, (values) => quantileEstimate(values, 0.95)],
]

/** Scores lie from 0 to 1, so they vary no more than a rate with their mean would. */
const scoreFigure = (id: string, run: Measures): Figure => [
  seriesName(id, run.series?.[id]),
  "share",
  ({ scores }) => scores[id],
  shareEstimate,
]

/** Sets each group of an attribute against `baseline`, or else against the one that was seen first. */
export async function compareGroups(
  measures: RunMeasures,
  { by, baseline, mayBeUnset, ...period }: Period & { by: string; baseline?: string; mayBeUnset?: boolean },
): Promise<GroupComparison & { attributes: string[] }> {
  const figures = new Map<string | number, Figure>(FIGURES.entries())
  const groups = new Map<string, { runs: number; values: Map<Figure, number[]> }>()
  const attributes = new Set<string>()
  let without = 0
  for await (const page of measures.within(period)) {
    for (const run of page) {
      if (attributes.size < 200) for (const name of Object.keys(run.groups)) attributes.add(name)
      const value = Object.hasOwn(run.groups, by) ? run.groups[by] : undefined
      if (value === undefined) {
        without++
        continue
      }
      const group = groups.get(value) ?? { runs: 0, values: new Map() }
      // Runs come newest first, so the group that was seen first ends up last.
      groups.delete(value)
      if (groups.set(value, group).size > MOST_GROUPS)
        throw new NoSuchGroups(message("groups_too_many", { by, most: MOST_GROUPS }))
      group.runs++
      for (const series of Object.keys(run.scores))
        if (series !== "outcome" && !figures.has(series)) figures.set(series, scoreFigure(series, run))
      for (const figure of figures.values()) {
        const read = figure[2](run)
        if (read !== undefined) addToGroup(group.values, figure, Number(read))
      }
    }
  }
  const others = (given: string, known: string[]) => ({ nearest: nearest(given, known), known })
  if (groups.size === 0 && without > 0 && !mayBeUnset)
    throw new NoSuchGroups(message("attribute_unseen", { by, ...others(by, [...attributes]) }))
  if (baseline !== undefined && groups.size > 0 && !groups.has(baseline))
    throw new NoSuchGroups(message("group_unseen", { by, group: baseline, ...others(baseline, [...groups.keys()]) }))

  const base = baseline ?? [...groups.keys()].at(-1) ?? ""
  const compared = [...groups]
    .reverse()
    .sort(([one], [other]) => Number(other === base) - Number(one === base))
    .map(([value, { runs, values }]) => ({
      value,
      runs,
      figures: [...figures.values()].flatMap((figure): GroupFigure[] => {
        const [name, unit, , estimate] = figure
        const [own, theirs] = [values.get(figure), groups.get(base)?.values.get(figure)]
        if (!own) return []
        const found = estimate(own)
        const difference = theirs && value !== base ? differenceOf(found, estimate(theirs)) : undefined
        return [{ name: text(name), nameDetails: name, unit, runs: own.length, ...found, difference }]
      }),
    }))
  return {
    by,
    from: period.from,
    to: period.to,
    baseline: compared[0]?.value,
    groups: compared,
    without,
    attributes: [...attributes],
  }
}
