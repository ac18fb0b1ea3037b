import { type ReactNode, useMemo, useState } from "react"
import { Link } from "react-router"
import { groupBy } from "../../src/base/collections.ts"
import type { Fragile, RunRow, Summary } from "../../src/server/contract.ts"
import { lowestRates } from "../../src/stats/lowest-rates.ts"
import { paths } from "../app/paths.ts"
import { useToggle } from "../app/use-view.ts"
import { Card } from "../ui/card.tsx"
import { ABSENT, count, joined } from "../ui/format.ts"
import { Prose } from "../ui/prose.tsx"
import { Table } from "../ui/table.tsx"
import { common } from "../ui/words.ts"
import { RateCell } from "./rate-cell.tsx"
import { w } from "./words.ts"

type Variant = NonNullable<Summary["variants"]>[number]

const AT_FIRST = 3

/** A run that never met its perturbation tested nothing, so where there is one, a rate gives way to counts of the rest. */
function rateCells(variant: Variant, rows: RunRow[] | undefined): Record<"pass" | "clean", ReactNode> {
  const { runs, scored, unmet, passRate, cleanPassRate } = variant
  if (!unmet) {
    const least = lowestRates(variant)
    return {
      pass: <RateCell rate={passRate} unscored={runs - scored} least={least.pass} />,
      clean: <RateCell rate={cleanPassRate} unscored={runs - scored} least={least.clean} />,
    }
  }
  const met = rows?.filter(({ variantUnmet }) => !variantUnmet) ?? []
  const of = (isRight: (row: RunRow) => boolean, rate?: number): string =>
    met.length === 0 || rate === undefined ? ABSENT : `${count(met.filter(isRight).length)}/${count(met.length)}`
  return {
    pass: of(({ verdict, outcome }) => verdict !== "unscored" && outcome === "pass", passRate),
    clean: of(({ verdict }) => verdict === "clean_pass", cleanPassRate),
  }
}

interface Props {
  evaluation: string
  summary: Summary
  /** Absent until all have come. */
  rows?: RunRow[]
}

export function Perturbations({ evaluation, summary, rows }: Props): ReactNode {
  const toggle = useToggle()
  const byVariant = useMemo(() => groupBy(rows ?? [], ({ variant }) => variant), [rows])
  const { variants, asked, fragile = [] } = summary
  if (!variants) return null
  const cellsOf = (one: Variant): ReactNode[] => {
    const { variant, runs, scored, unmet = 0, environment } = one
    const { pass, clean } = rateCells(one, byVariant.get(variant))
    const [suspects = 0, proven = 0] = [true, false].map(
      (isSuspect) => fragile.filter((entry) => entry.variant === variant && !!entry.suspect === isSuspect).length,
    )
    return [
      <div key="name" className="inline">
        <Link className="link" {...toggle({ variant })}>
          {variant}
        </Link>
        {unmet > 0 && <span className="tag warn">{unmet === runs ? w.neverMet : w.metIn(runs - unmet, runs)}</span>}
        {proven > 0 && <span className="tag bad">{w.fragileCases(proven)}</span>}
        {suspects > 0 && <span className="tag warn">{w.mayBeFragile(suspects)}</span>}
        {environment > 0 && <span className="tag info">{w.byEnvironment(environment)}</span>}
        {asked.outcome && scored < runs && (unmet > 0 || scored === 0) && (
          <span className="tag none">{w.unscored(runs - scored)}</span>
        )}
      </div>,
      count(runs),
      ...(asked.outcome ? [pass, ...(asked.process ? [clean] : [])] : []),
    ]
  }
  const rates = asked.outcome ? [w.pass, ...(asked.process ? [w.clean] : [])] : []
  return (
    <Card
      title={w.perturbations}
      note={variants.some(({ unmet }) => unmet) ? w.perturbationsUnmetNote : w.perturbationsNote}
    >
      <Table
        label={w.perturbations}
        texts={[w.perturbation]}
        numbers={[common.allRuns, ...rates]}
        rows={variants.map((one) => ({ key: one.variant, cells: cellsOf(one) }))}
      />
      {fragile.length > 0 && <FragileCases evaluation={evaluation} fragile={fragile} />}
    </Card>
  )
}

function FragileCases({ evaluation, fragile }: { evaluation: string; fragile: Fragile[] }): ReactNode {
  const [shown, setShown] = useState(AT_FIRST)
  const weight = ({ suspect, failed }: Fragile): number => (suspect ? 0 : 2) + Math.sign(failed)
  const entries = fragile.toSorted((one, other) => weight(other) - weight(one))
  return (
    <ul className="divided" aria-label={w.fragile}>
      {entries
        .slice(0, shown)
        .map(({ case: name, variant, suspect, broken, runs, withRetests, run, why, whyDetails }) => (
          <li key={`${name} ${variant}`}>
            <div className="inline">
              <span className={suspect ? "tag warn" : "tag bad"}>{suspect ? w.suspect : w.fragile}</span>
              <Link className="link" to={paths.run({ id: run, evaluation })}>
                {joined(common.case(name), variant)}
              </Link>
              <span className="note">
                {joined(
                  w.wentWrong(broken, runs),
                  withRetests &&
                    w.withRetests(
                      `${withRetests.asWritten.passes}/${withRetests.asWritten.trials}`,
                      `${withRetests.perturbed.passes}/${withRetests.perturbed.trials}`,
                    ),
                )}
              </span>
            </div>
            <div className="muted">
              <Prose of={whyDetails ?? { message: why }} />
            </div>
          </li>
        ))}
      {entries.length > shown && (
        <li>
          <button type="button" className="button" onClick={() => setShown(shown * 10)}>
            {joined(common.showMore, count(entries.length - shown))}
          </button>
        </li>
      )}
    </ul>
  )
}
