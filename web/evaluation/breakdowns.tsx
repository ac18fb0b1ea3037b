import type { ReactNode } from "react"
import { amounts } from "../../src/messages/figures.ts"
import { requirementOf } from "../../src/messages/requirement.ts"
import type { RuleSummary, Summary } from "../../src/server/contract.ts"
import type { View } from "../app/use-view.ts"
import { type Bar, Bars, outOf, ruleBar } from "../ui/bars.tsx"
import { Card } from "../ui/card.tsx"
import { count, dollars, duration, joined, percent } from "../ui/format.ts"
import { Fold } from "../ui/long-text.tsx"
import type { Tone } from "../ui/verdict.tsx"
import { common, layers, signs } from "../ui/words.ts"
import { Facts } from "./facts.tsx"
import { w } from "./words.ts"

/** Verdicts, modes and signs are counted over the unperturbed runs. */
export const countedRuns = ({ variants }: Summary): View => (variants?.length ? { unperturbed: "1" } : {})

/** The largest first, each against the largest. */
function ranked<Key extends string>(
  counts: Partial<Record<Key, number>>,
  name: (key: Key) => Omit<Bar, "share" | "figure">,
): Bar[] {
  const entries = (Object.entries(counts) as [Key, number][])
    .filter(([, runs]) => runs > 0)
    .sort(([, a], [, b]) => b - a)
  return entries.map(([key, runs]) => ({ ...name(key), share: runs / (entries[0]?.[1] ?? 1), figure: count(runs) }))
}

function describedBar({ description, ...rule }: RuleSummary): Bar {
  const bar = { ...ruleBar(rule), title: undefined }
  return description ? { ...bar, name: description, remark: joined(rule.id, bar.remark) } : bar
}

/** With unscored runs, the passes are counted against all of the tag's runs. */
function tagBar({ tag, runs, scored, passRate = 0, cleanPassRate }: NonNullable<Summary["tags"]>[number]): Bar {
  const clean = cleanPassRate !== undefined && cleanPassRate !== passRate && `${w.clean} ${percent(cleanPassRate)}`
  return scored < runs
    ? { name: tag, remark: joined(w.unscored(runs - scored), clean), ...outOf(Math.round(passRate * scored), runs) }
    : { name: tag, remark: joined(common.runs(runs), clean), share: passRate, figure: percent(passRate) }
}

export function Breakdowns({ summary }: { summary: Summary }): ReactNode {
  const { asked, noRuleApplied, variants, goals = [], tags = [] } = summary
  const rules = summary.rules.toSorted((one, other) => other.broken - one.broken)
  const bySign = ranked(
    Object.fromEntries(summary.signs?.map((one) => [one.code, asked.outcome ? one.passes : one.runs]) ?? []),
    (sign) => ({
      name: signs[sign as keyof typeof signs] ?? sign,
      filter: { sign, ...(asked.outcome && { outcome: "pass" }), ...countedRuns(summary) },
    }),
  )
  const byLayer = ranked(summary.layers, (layer) => ({ name: layers[layer] }))
  const byGoal = goals
    .toSorted((one, other) => other.missed + other.unknown - one.missed - one.unknown)
    .map(({ id, veto, met, missed, unknown, left_out }) => ({
      name: id,
      remark: joined(
        veto && common.veto,
        unknown > 0 && common.undecidedIn(unknown),
        left_out > 0 && w.leftOut(left_out),
      ),
      ...outOf(missed, met + missed),
    }))
  const card = (title: string, note: string, bars: Bar[], tone?: Tone, more?: ReactNode): ReactNode =>
    bars.length > 0 && (
      <Card title={title} note={note}>
        <Bars bars={bars} tone={tone} />
        {more}
      </Card>
    )
  const conditions = (
    <Fold summary={w.conditions}>
      {() => (
        <dl className="stack tight">
          {rules.map(({ id, requires }) => (
            <div key={id}>
              <dt>{id}</dt>
              <dd className="text code">{requirementOf(requires)}</dd>
            </div>
          ))}
        </dl>
      )}
    </Fold>
  )
  const perturbedToo = variants && w.perturbedToo
  const rulesNote = w.sentences([w.rulesNote, perturbedToo, noRuleApplied > 0 && w.noRuleApplied(noRuleApplied)])
  return (
    <aside className="stack">
      {card(w.rules, rulesNote, rules.map(describedBar), "warn", conditions)}
      {card(w.worthALook, asked.outcome ? w.worthALookNote : w.worthALookRunsNote, bySign, "info")}
      {card(w.layers, "", byLayer, "none")}
      {card(w.goals, w.sentences([w.goalsNote, perturbedToo]), byGoal, "bad")}
      {card(w.tags, w.tagsNote, asked.outcome ? tags.map(tagBar) : [])}
      <Spending summary={summary} />
    </aside>
  )
}

function Spending({ summary }: { summary: Summary }): ReactNode {
  const { cost, unconverted, unpriced, duration: time, retests, variants = [] } = summary
  if (!(cost || unconverted || unpriced || time || retests)) return null
  const all = variants.reduce((sum, { runs }) => sum + runs, summary.runs)
  const knownFor = ({ runs }: { runs: number }, of = all): string | false => runs < of && w.knownFor(runs, of)
  return (
    <Card title={w.spending} note={retests && w.retestsNote}>
      <Facts
        facts={[
          [common.cost, cost && joined(w.inAll(dollars(cost.total), dollars(cost.total / cost.runs)), knownFor(cost))],
          [w.otherCurrencies, unconverted && w.unconverted(amounts(unconverted.total), unconverted.runs)],
          [w.noPrice, unpriced && w.givePrices(unpriced.join(", "))],
          [common.time, time && joined(w.aRun(duration(time.total / time.runs)), knownFor(time))],
          [
            w.retests,
            retests &&
              joined(
                w.retested(retests.runs, retests.cases),
                retests.runs >= retests.most && w.atBound,
                retests.cost && joined(dollars(retests.cost.total), knownFor(retests.cost, retests.runs)),
                retests.duration && duration(retests.duration.total),
              ),
          ],
        ]}
      />
    </Card>
  )
}
