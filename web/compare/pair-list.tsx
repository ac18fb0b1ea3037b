import { type ReactNode, useMemo } from "react"
import { Link } from "react-router"
import type { Row } from "../../src/report/pages/rows.ts"
import { paths, withQuery } from "../app/paths.ts"
import { useToggle, useView } from "../app/use-view.ts"
import { Card } from "../ui/card.tsx"
import { FilterChips, wordIn } from "../ui/filter-chips.tsx"
import { count, joined } from "../ui/format.ts"
import { LongList } from "../ui/long-list.tsx"
import { LongName } from "../ui/long-name.tsx"
import { Why } from "../ui/prose.tsx"
import { Empty } from "../ui/states.tsx"
import { countStandings, Glyph, standingOf, Tally, type Tone } from "../ui/verdict.tsx"
import { common, verdicts } from "../ui/words.ts"
import { contrast, KINDS, type Kind, type Pair } from "./pairs.ts"
import { kinds, w } from "./words.ts"

const TONES: Partial<Record<Kind, Tone>> = { regressed: "bad", became_lucky: "warn", fixed: "good", flaky: "info" }
const MARKS_SHOWN = 6

const FILTER_NAMES = {
  from: (verdict: string) => joined(w.baseline, wordIn(verdicts)(verdict)),
  to: (verdict: string) => joined(w.candidate, wordIn(verdicts)(verdict)),
}

export function PairList({
  pairs,
  baseline,
  candidate,
}: {
  pairs: Pair[]
  baseline: string
  candidate: string
}): ReactNode {
  const { view } = useView()
  const toggle = useToggle()
  const shown = useMemo(() => {
    const filters = (["kind", "from", "to"] as const).filter((name) => view[name])
    return pairs.filter((pair) =>
      filters.length > 0 ? filters.every((name) => pair[name] === view[name]) : pair.kind !== "same",
    )
  }, [pairs, view])
  const filters = (
    <div className="inline">
      <FilterChips names={FILTER_NAMES} />
      {KINDS.map((kind) => {
        const cases = pairs.filter((pair) => pair.kind === kind).length
        return (
          cases > 0 && (
            <Link
              key={kind}
              className={`badge kind ${TONES[kind] ?? "none"}`}
              {...toggle({ kind, from: undefined, to: undefined })}
            >
              {kinds[kind]} <b>{count(cases)}</b>
            </Link>
          )
        )
      })}
    </div>
  )
  const head = (
    <div className="row">
      {[w.change, w.case, w.baseline, w.candidate, w.why].map((name) => (
        <span key={name}>{name}</span>
      ))}
    </div>
  )
  return (
    <Card title={titleOf(shown)} aside={filters} className="pairs">
      {shown.length === 0 ? (
        <Empty title={w.noChange} />
      ) : (
        <LongList items={shown} label={w.moves} height={36} head={head}>
          {(pair) => {
            const [before, after] = contrast(pair)
            const to =
              before && after
                ? withQuery("/compare/runs", { baseline, candidate, before: before.id, after: after.id })
                : paths.run({ id: (after ?? before)?.id ?? "", evaluation: after ? candidate : baseline })
            const why = pair.change?.why ?? after?.why
            return (
              <Link className="row" to={to} data-case={pair.case}>
                <span>
                  <span className={`tag ${TONES[pair.kind] ?? "none"}`}>{kinds[pair.kind]}</span>
                </span>
                <span className="line">
                  <LongName name={pair.case} />
                  <span className="note clip">{pair.variant}</span>
                </span>
                <Runs rows={pair.before} />
                <Runs rows={pair.after} />
                <Why rules={after?.broken ?? []} why={why} />
              </Link>
            )
          }}
        </LongList>
      )}
    </Card>
  )
}

function Runs({ rows }: { rows: Row[] }): ReactNode {
  if (rows.length > MARKS_SHOWN) return <Tally counts={countStandings(rows)} />
  return (
    <span className="line runs">
      {rows.map((row) => (
        <Glyph key={row.id} verdict={standingOf(row)} named />
      ))}
    </span>
  )
}

function titleOf(pairs: Pair[]): string {
  const cases = new Set(pairs.map((pair) => pair.case)).size
  return joined(common.cases(cases), cases < pairs.length && w.rows(pairs.length))
}
