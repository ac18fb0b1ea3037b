import type { ReactNode } from "react"
import { Link } from "react-router"
import type { GuardCounts, Stops } from "../../src/run/grade.ts"
import { STOPS } from "../../src/run/guard-acts.ts"
import type { Trends } from "../../src/server/contract.ts"
import { Card } from "../ui/card.tsx"
import { ABSENT, count } from "../ui/format.ts"
import { Notice } from "../ui/states.tsx"
import { Table } from "../ui/table.tsx"
import { type RunsOf, useRunsOf } from "./links.ts"
import { Headline } from "./section.tsx"
import { stops, w } from "./words.ts"

export function Guard({ trends }: { trends: Trends }): ReactNode {
  const runsOf = useRunsOf(trends)
  const { guard } = trends.total
  if (!guard) return null
  const { runs, stoppedRuns, retried, unsettled, unguarded, shadow } = guard
  const notes = [retried > 0 && w.retried(retried), unguarded > 0 && w.unguarded(unguarded)]
  return (
    <>
      <Card title={w.guard} note={[stoppedRuns > 0 && w.guardNote, ...notes].filter(Boolean).join(w.space)}>
        <Headline figure={count(stoppedRuns)} to={stoppedRuns > 0 ? runsOf({ guard: "stopped" }) : undefined}>
          {w.stoppedRuns(runs)}
        </Headline>
        {unsettled > 0 && <Notice tone="warn">{w.unsettled(unsettled)}</Notice>}
        <StopTable label={w.guard} counts={guard} runsOf={runsOf} />
      </Card>
      {shadow && (
        <Card title={STOPS.some((stop) => shadow[stop] > 0) ? w.shadow : w.shadowCalm}>
          <StopTable label={w.shadow} counts={shadow} act="shadow" runsOf={runsOf} />
        </Card>
      )}
    </>
  )
}

interface Props {
  label: string
  counts: Stops & Pick<GuardCounts, "rules">
  /** What lists the runs, where that is not the kind of stop. */
  act?: "shadow"
  runsOf: RunsOf
}

function StopTable({ label, counts, act, runsOf }: Props): ReactNode {
  const kinds = STOPS.filter((stop) => counts[stop] > 0)
  if (kinds.length === 0) return null
  const cells = (row: Stops, rule?: string): ReactNode[] =>
    kinds.map((stop) =>
      row[stop] === 0 ? (
        ABSENT
      ) : (
        <Link
          key={stop}
          className="link count"
          aria-label={`${rule ?? w.allRules}, ${stops[stop]}: ${count(row[stop])}`}
          to={runsOf({ guard: act ?? stop, rule })}
        >
          {count(row[stop])}
        </Link>
      ),
    )
  const size = (row: Stops): number => row.denied + row.held + row.withheld
  const rows = [
    { key: "", cells: [<b key="all">{w.allRules}</b>, ...cells(counts)] },
    ...counts.rules
      .toSorted((one, other) => size(other) - size(one))
      .map((rule) => ({ key: rule.id, cells: [rule.id, ...cells(rule, rule.id)] })),
  ]
  return <Table label={label} texts={[w.rule]} numbers={kinds.map((stop) => stops[stop])} rows={rows} />
}
