import { type ReactNode, useMemo } from "react"
import { Link } from "react-router"
import type { RunRow } from "../../src/server/contract.ts"
import { paths, withQuery } from "../app/paths.ts"
import { useToggle, useView } from "../app/use-view.ts"
import { Card } from "../ui/card.tsx"
import { FilterChips, wordIn } from "../ui/filter-chips.tsx"
import { count, joined } from "../ui/format.ts"
import { LongList } from "../ui/long-list.tsx"
import { LongName } from "../ui/long-text.tsx"
import { Why } from "../ui/prose.tsx"
import { Empty } from "../ui/states.tsx"
import {
  countStates,
  Glyph,
  QUADRANTS,
  RUN_STATES,
  type RunState,
  stateOf,
  TONES,
  type Tone,
  VerdictCounts,
  VerdictName,
} from "../ui/verdict.tsx"
import { common, verdicts } from "../ui/words.ts"
import { contrast, KINDS, type Pair, type PairKind } from "./pairs.ts"
import { kinds, w } from "./words.ts"

export function Moves({ pairs }: { pairs: Pair[] }): ReactNode {
  const toggle = useToggle()
  const counts = new Map<string, number>()
  for (const { from, to } of pairs) counts.set(`${from} ${to}`, (counts.get(`${from} ${to}`) ?? 0) + 1)
  const shown = (side: "from" | "to"): RunState[] => {
    const seen = new Set(pairs.map((pair) => pair[side]))
    const hasQuadrants = QUADRANTS.some((verdict) => seen.has(verdict))
    return RUN_STATES.filter(
      (verdict) => seen.has(verdict) || (hasQuadrants && QUADRANTS.some((one) => one === verdict)),
    )
  }
  const columns = shown("to")
  const cell = (from: RunState, to: RunState): ReactNode => {
    const cases = counts.get(`${from} ${to}`)
    if (!cases) return <span className="muted">·</span>
    const label = `${verdicts[from]} → ${verdicts[to]}: ${common.cases(cases)}`
    return (
      <Link
        className={from === to ? undefined : `${TONES[to]} toned`}
        aria-label={label}
        {...toggle({ from, to, kind: undefined })}
      >
        {count(cases)}
      </Link>
    )
  }
  return (
    <Card title={w.moves} note={`${w.movesNote} ${pairs.some(({ variant }) => variant) ? w.perturbedNote : ""}`}>
      <table className="moves">
        <thead>
          <tr>
            <td />
            {columns.map((to) => (
              <th key={to}>
                <VerdictName verdict={to} />
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {shown("from").map((from) => (
            <tr key={from}>
              <th scope="row">
                <VerdictName verdict={from} />
              </th>
              {columns.map((to) => (
                <td key={to}>{cell(from, to)}</td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </Card>
  )
}

const KIND_TONES: Partial<Record<PairKind, Tone>> = {
  regressed: "bad",
  became_lucky: "warn",
  suspect: "warn",
  fixed: "good",
  flaky: "info",
}
const MARKS_SHOWN = 6

const FILTER_NAMES = {
  from: (verdict: string) => joined(w.baseline, wordIn(verdicts)(verdict)),
  to: (verdict: string) => joined(w.candidate, wordIn(verdicts)(verdict)),
}

export type ComparedIds = Record<"baseline" | "candidate", string>

interface Props extends ComparedIds {
  pairs: Pair[]
  asksOutcomes: boolean
}

export function PairList({ pairs, baseline, candidate, asksOutcomes }: Props): ReactNode {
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
              className={`badge kind ${KIND_TONES[kind] ?? "none"}`}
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
                ? withQuery("/compare/runs", {
                    baseline,
                    candidate,
                    before: before.id,
                    after: after.id,
                    kind: view.kind,
                    from: view.from,
                    to: view.to,
                  })
                : paths.run({ id: (after ?? before)?.id ?? "", evaluation: after ? candidate : baseline })
            return (
              <div className="row covered">
                <span>
                  <span className={`tag ${KIND_TONES[pair.kind] ?? "none"}`}>{kinds[pair.kind]}</span>
                </span>
                <Link className="line cover" to={to} data-case={pair.case}>
                  <LongName name={pair.case} />
                  <span className="note clip">{pair.variant}</span>
                </Link>
                <Runs asksOutcomes={asksOutcomes} rows={pair.before} />
                <Runs asksOutcomes={asksOutcomes} rows={pair.after} />
                <span className="line">
                  <Remarks pair={pair} />
                  <Why
                    rules={after?.broken ?? []}
                    of={pair.change?.why === undefined ? after : pair.change}
                    list={{ evaluation: candidate }}
                  />
                </span>
              </div>
            )
          }}
        </LongList>
      )}
    </Card>
  )
}

/** What the kind of a change does not say. */
function Remarks({ pair: { kind, change, after } }: { pair: Pair }): ReactNode {
  const { faults, withRetests } = change ?? {}
  const remarks = joined(
    after.length > 0 && after.every(({ variantUnmet }) => variantUnmet) && w.neverMet,
    faults?.includes("veto") && w.newVeto,
    kind === "new" && faults && w.failsGate,
    (kind === "regressed" || kind === "became_lucky") && !faults && w.allowed,
    withRetests && w.withRetests(withRetests.outcome, withRetests.process),
  )
  return remarks && <span className="tag none">{remarks}</span>
}

function Runs({ rows, asksOutcomes }: { rows: RunRow[]; asksOutcomes: boolean }): ReactNode {
  const state = (row: RunRow): RunState => stateOf(row, asksOutcomes)
  if (rows.length > MARKS_SHOWN) return <VerdictCounts counts={countStates(rows.map(state))} />
  return (
    <span className="line runs">
      {rows.map((row) => (
        <Glyph key={row.id} verdict={state(row)} named />
      ))}
    </span>
  )
}

function titleOf(pairs: Pair[]): string {
  const cases = new Set(pairs.map((pair) => pair.case)).size
  return joined(common.cases(cases), cases < pairs.length && w.rows(pairs.length))
}
