import { Zap } from "lucide-react"
import { type CSSProperties, type ReactNode, useCallback, useMemo, useState } from "react"
import { Link } from "react-router"
import type { Fragile, RunRow } from "../../src/server/contract.ts"
import { paths } from "../app/paths.ts"
import { useToggle, useView } from "../app/use-view.ts"
import { useAsksOutcomes } from "../data/queries.ts"
import { w as production } from "../production/words.ts"
import { Card } from "../ui/card.tsx"
import { count, joined, runLabel } from "../ui/format.ts"
import { LongList } from "../ui/long-list.tsx"
import { LongName } from "../ui/long-text.tsx"
import { countStates, Glyph, stateOf, TONES, VerdictCounts } from "../ui/verdict.tsx"
import { verdicts } from "../ui/words.ts"
import { moveByArrows } from "./arrow-keys.ts"
import { type Case, casesOf } from "./cases.ts"
import { w } from "./words.ts"

export function FragileTag({ cases }: { cases: number }): ReactNode {
  return (
    <span className="tag bad" title={w.fragileMeaning}>
      <Zap aria-hidden />
      {w.fragileCases(cases)}
    </span>
  )
}

/** In pixels. */
const [MARK, LETTER, GAP, HEADING] = [17, 7, 14, 84]
const MARKS_ACROSS = 10
const MARKS_IN_A_CELL = 100

interface Props {
  evaluation: string
  rows: RunRow[]
  fragile?: Fragile[]
  matches(row: RunRow): boolean
}

function inLines<Item>(items: readonly Item[], across: number): Item[][] {
  return Array.from({ length: Math.ceil(items.length / across) }, (_, line) =>
    items.slice(line * across, (line + 1) * across),
  )
}

/** It passed without meeting its perturbation, which a pass's mark would show as resilience. */
const testedNothing = (row: RunRow, asksOutcomes: boolean): boolean =>
  row.variantUnmet === true && TONES[stateOf(row, asksOutcomes)] === "good"

/** Cases against perturbations and trials. As many cases stand side by side as there is room for. */
export function Matrix({ evaluation, rows, fragile, matches }: Props): ReactNode {
  const [width, setWidth] = useState(900)
  const measure = useCallback((element: HTMLDivElement) => {
    const observer = new ResizeObserver(() => setWidth(element.clientWidth))
    observer.observe(element)
    return () => observer.disconnect()
  }, [])
  const toggle = useToggle()
  const here = useView().linkTo({})
  const list = here === paths.evaluation(evaluation) ? undefined : here
  const { cases, loose, variants, trials, nameLength } = useMemo(() => casesOf(rows, fragile), [rows, fragile])
  const asksOutcomes = useAsksOutcomes(evaluation)
  const { counts, untested, brokeUnscored } = useMemo(() => {
    const tested = rows.filter((row) => !testedNothing(row, asksOutcomes))
    const states = tested.map((row) => stateOf(row, asksOutcomes))
    return {
      // As the grid counts them.
      counts: countStates(asksOutcomes ? tested.map(({ verdict }) => verdict) : states),
      untested: rows.length - tested.length,
      brokeUnscored: asksOutcomes ? (countStates(states).broke ?? 0) : 0,
    }
  }, [rows, asksOutcomes])

  const perturbed = variants.length > 1
  const nameWidth = Math.min(200, LETTER * nameLength + (perturbed ? 40 : 12))
  const cellWidth = Math.max(MARK * Math.min(trials, MARKS_ACROSS) + 6, perturbed ? HEADING : 0)
  const caseWidth = nameWidth + variants.length * cellWidth
  const across = Math.max(1, Math.floor(width / (caseWidth + GAP)))
  const lines = useMemo(
    () => [
      ...inLines(cases, across).map((cases) => ({ cases, runs: [] })),
      ...inLines(loose, Math.max(1, Math.floor(width / MARK) - 1)).map((runs) => ({ cases: [], runs })),
    ],
    [cases, loose, across, width],
  )
  const columns = perturbed
    ? `${nameWidth}px repeat(${variants.length}, minmax(${cellWidth}px, 1fr))`
    : `${nameWidth}px ${cellWidth}px`

  const mark = (row: RunRow): ReactNode => (
    <Link
      key={row.id}
      to={paths.run({ id: row.id, evaluation }, { list })}
      className={`mark ${matches(row) ? "" : "dim"}`}
      title={joined(runLabel(row), verdicts[stateOf(row, asksOutcomes)], ...row.broken, row.variantUnmet && w.unmet)}
      tabIndex={-1}
    >
      {testedNothing(row, asksOutcomes) ? <i className="unmet" /> : <Glyph verdict={stateOf(row, asksOutcomes)} />}
    </Link>
  )
  const block = ({ name, cells, fragile }: Case): ReactNode => (
    <div key={name} className="case" data-case={name}>
      <Link className="line" title={name} tabIndex={-1} {...toggle({ case: name })}>
        <LongName name={name} />
        {fragile.size > 0 && <Zap className="bad toned" role="img" aria-label={w.fragile} />}
      </Link>
      {variants.map((variant) => {
        const runs = cells.get(variant) ?? []
        return (
          <div
            key={variant}
            className={fragile.has(variant) ? "marks fragile bad" : "marks"}
            title={fragile.get(variant)}
          >
            {runs.slice(0, MARKS_IN_A_CELL).map(mark)}
            {runs.length > MARKS_IN_A_CELL && <span className="note">+{count(runs.length - MARKS_IN_A_CELL)}</span>}
          </div>
        )
      })}
    </div>
  )
  const head = perturbed && (
    <div className="cases">
      {cases.slice(0, across).map(({ name }) => (
        <div key={name} className="case">
          <span />
          {variants.map((variant) => (
            <span key={variant}>{variant || w.unperturbed}</span>
          ))}
        </div>
      ))}
    </div>
  )
  if (rows.length === 0) return null
  const fragileCases = cases.filter((one) => one.fragile.size > 0).length
  const suspects = new Set(fragile?.flatMap((one) => (one.suspect ? one.case : []))).size
  const legend = (
    <span className="inline">
      {fragileCases > 0 && <FragileTag cases={fragileCases} />}
      {suspects > 0 && <span className="tag warn">{w.mayBeFragile(suspects)}</span>}
      <VerdictCounts counts={counts} named />
      {brokeUnscored > 0 && (
        <span className="legend">
          <span>
            <Glyph verdict="broke" />
            {production.brokeUnscored(brokeUnscored)}
          </span>
        </span>
      )}
      {untested > 0 && (
        <span className="legend">
          <span>
            <i className="unmet" />
            {w.unmet} <b>{count(untested)}</b>
          </span>
        </span>
      )}
    </span>
  )
  return (
    <Card title={w.matrix} aside={legend} note={w.matrixNote}>
      {/* biome-ignore lint/a11y/noStaticElementInteractions: the keys come up from the list and its links. */}
      <div
        ref={measure}
        onKeyDown={moveByArrows}
        className="matrix"
        style={{ "--across": across, "--least": `${caseWidth}px`, "--columns": columns } as CSSProperties}
      >
        <LongList items={lines} label={w.matrixKeys} height={25} head={head} wholeUpTo={30}>
          {({ cases, runs }) =>
            cases.length > 0 ? (
              <div className="cases">{cases.map(block)}</div>
            ) : (
              <div className="marks">{runs.map(mark)}</div>
            )
          }
        </LongList>
      </div>
    </Card>
  )
}
