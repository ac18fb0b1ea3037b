import type { ReactNode } from "react"
import { Link } from "react-router"
import type { Summary } from "../../src/grade/evaluation.ts"
import type { View } from "../app/use-view.ts"
import { Card } from "../ui/card.tsx"
import { count, joined, known, percent } from "../ui/format.ts"
import { Meter } from "../ui/meter.tsx"
import type { Tone } from "../ui/verdict.tsx"
import { causes, common, layers } from "../ui/words.ts"
import { useToggle } from "../app/use-view.ts"
import { w } from "./words.ts"

interface Bar {
  name: string
  /** Said in small under the name. */
  remark?: string
  title?: string
  share: number
  figure: string
  filter?: View
}

const outOf = (part: number, whole: number): Pick<Bar, "share" | "figure"> => ({
  share: whole && part / whole,
  figure: `${count(part)}/${count(whole)}`,
})

const rate = (share: number | undefined): Pick<Bar, "share" | "figure"> => ({ share: share ?? 0, figure: known(share, percent) })

/** The largest first, each against the largest. */
function ranked<Key extends string>(counts: Partial<Record<Key, number>>, name: (key: Key) => Omit<Bar, "share" | "figure">): Bar[] {
  const entries = (Object.entries(counts) as [Key, number][]).filter(([, runs]) => runs > 0).sort(([, a], [, b]) => b - a)
  return entries.map(([key, runs]) => ({ ...name(key), share: runs / (entries[0]?.[1] ?? 1), figure: count(runs) }))
}

export function Breakdowns({ summary }: { summary: Summary }): ReactNode {
  const { asked, noRuleApplied, variants = [], goals = [], tags = [], questions = [] } = summary
  const rules = summary.rules
    .toSorted((one, other) => other.broken - one.broken)
    .map(({ id, requires, applied, broken, undecided }) => ({
      name: id,
      title: requires,
      remark: applied + undecided === 0 ? w.neverApplied : joined(undecided > 0 && w.undecided(undecided)),
      filter: { rule: id },
      ...outOf(broken, applied),
    }))
  // The causes are counted over these runs alone.
  const failures = { verdict: asked.process ? "valuable_failure" : "failure", ...(variants.length > 0 && { unperturbed: "1" }) }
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
          remark: joined(veto && common.veto, unknown > 0 && w.undecided(unknown)),
          ...outOf(missed, met + missed),
        })),
        "bad",
      )}
      {card(
        w.questions,
        w.questionsNote,
        questions.map(({ question, model, met, missed, unknown }) => ({
          name: question,
          remark: joined(model, unknown > 0 && w.undecided(unknown)),
          ...outOf(missed, met + missed),
        })),
        "bad",
      )}
      {card(w.tags, w.tagsNote, tags.map(({ tag, passRate }) => ({ name: tag, ...rate(passRate) })))}
    </aside>
  )
}

function Bars({ title, bars, tone }: { title?: string; bars: Bar[]; tone?: Tone }): ReactNode {
  const toggle = useToggle()
  if (bars.length === 0) return null
  return (
    <div>
      {title && <h3 className="note">{title}</h3>}
      <ul>
        {bars.map(({ name, remark, title, share, figure, filter }) => {
          const cells = (
            <>
              <span title={title}>
                {name} {remark && <span className="note">{remark}</span>}
              </span>
              <Meter value={share} tone={tone} />
              <span className={share > 0 ? "number" : "number muted"}>{figure}</span>
            </>
          )
          return (
            <li key={`${name} ${remark}`}>
              {filter ? <Link className="bar-row" {...toggle(filter)}>{cells}</Link> : <div className="bar-row">{cells}</div>}
            </li>
          )
        })}
      </ul>
    </div>
  )
}
