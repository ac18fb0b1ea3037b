import type { ReactNode } from "react"
import type { Summary } from "../../src/grade/evaluation.ts"
import { type Bar, Bars, outOf, ruleBar } from "../ui/bars.tsx"
import { Card } from "../ui/card.tsx"
import { count, joined, known, percent } from "../ui/format.ts"
import type { Tone } from "../ui/verdict.tsx"
import { causes, common, layers } from "../ui/words.ts"
import { w } from "./words.ts"

const rate = (share: number | undefined): Pick<Bar, "share" | "figure"> => ({
  share: share ?? 0,
  figure: known(share, percent),
})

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

export function Breakdowns({ summary }: { summary: Summary }): ReactNode {
  const { asked, noRuleApplied, variants = [], goals = [], tags = [], questions = [] } = summary
  const rules = summary.rules.toSorted((one, other) => other.broken - one.broken).map((rule) => ruleBar(rule))
  // The causes are counted over these runs alone.
  const failures = {
    verdict: asked.process ? "valuable_failure" : "failure",
    ...(variants.length > 0 && { unperturbed: "1" }),
  }
  const byCause = ranked(summary.causes, (cause) => ({ name: causes[cause], filter: { ...failures, cause } }))
  const byLayer = ranked(summary.layers, (layer) => ({ name: layers[layer] }))
  const card = (title: string, note: string, bars: Bar[], tone?: Tone): ReactNode =>
    bars.length > 0 && (
      <Card title={title} note={note}>
        <Bars bars={bars} tone={tone} />
      </Card>
    )
  return (
    <aside className="stack">
      {card(w.rules, `${w.rulesNote} ${noRuleApplied > 0 ? w.noRuleApplied(noRuleApplied) : ""}`, rules, "warn")}
      {byCause.length + byLayer.length > 0 && (
        <Card title={w.causes}>
          <Bars title={asked.process ? w.ofValuable : w.ofFailures} bars={byCause} tone="info" />
          <Bars title={w.layers} bars={byLayer} tone="none" />
        </Card>
      )}
      {card(
        w.perturbations,
        w.perturbationsNote,
        variants.map(({ variant, passRate }) => ({ name: variant, filter: { variant }, ...rate(passRate) })),
      )}
      {card(
        w.goals,
        w.goalsNote,
        goals.map(({ id, veto, met, missed, unknown }) => ({
          name: id,
          remark: joined(veto && common.veto, unknown > 0 && common.undecidedIn(unknown)),
          ...outOf(missed, met + missed),
        })),
        "bad",
      )}
      {card(
        w.questions,
        w.questionsNote,
        questions.map(({ question, model, met, missed, unknown }) => ({
          name: question,
          remark: joined(model, unknown > 0 && common.undecidedIn(unknown)),
          ...outOf(missed, met + missed),
        })),
        "bad",
      )}
      {card(
        w.tags,
        w.tagsNote,
        tags.map(({ tag, passRate }) => ({ name: tag, ...rate(passRate) })),
      )}
    </aside>
  )
}
