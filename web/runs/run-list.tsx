import "./runs.css"
import { ListFilter } from "lucide-react"
import { type ReactNode, useId, useState } from "react"
import { Link } from "react-router"
import { paths } from "../app/paths.ts"
import { useView } from "../app/use-view.ts"
import { NoTraffic } from "../production/section.tsx"
import { SearchBox } from "../ui/controls.tsx"
import { FilterChips } from "../ui/filter-chips.tsx"
import { joined, runLabel } from "../ui/format.ts"
import { LongList } from "../ui/long-list.tsx"
import { Empty, Failed, Loading } from "../ui/states.tsx"
import { common } from "../ui/words.ts"
import { FilterControls } from "./filter-controls.tsx"
import { type FilterName, filterNames, filtersIn, NO_FILTERS } from "./filters.ts"
import { type Found, PAGE, useEvaluatedRuns, useServedRuns } from "./found-runs.ts"
import { EvaluatedHead, EvaluatedRow, type RowProps, ServedHead, ServedRow } from "./rows.tsx"
import { w } from "./words.ts"

interface Props {
  /** Without it, production. */
  evaluation?: string
  /** It is all that its page shows, and not one card among others. */
  fills?: boolean
}

type Opened = { open: boolean; setOpen(open: boolean): void }

/** The runs that the filters in the address keep, with their controls. */
export function RunList({ evaluation, fills }: Props): ReactNode {
  const [open, setOpen] = useState(Boolean(fills) && matchMedia("(min-width: 721px)").matches)
  const shared = { fills, open, setOpen }
  return evaluation === undefined ? (
    <Served {...shared} />
  ) : (
    <Evaluated key={evaluation} evaluation={evaluation} {...shared} />
  )
}

function Served(props: Props & Opened): ReactNode {
  const found = useServedRuns(filtersIn(useView().view, undefined))
  const look = { className: "served-runs", head: <ServedHead />, Row: ServedRow, none: <NoTraffic /> }
  return <Listed {...props} {...look} found={found} />
}

function Evaluated(props: Props & Opened & { evaluation: string }): ReactNode {
  const found = useEvaluatedRuns(props.evaluation, props.open)
  const first = found.runs?.slice(0, 200) ?? []
  const look = {
    className: first.some((run) => runLabel(run).length > 24) ? "evaluated-runs long-names" : "evaluated-runs",
    head: <EvaluatedHead hasCases={first.some((run) => run.case !== undefined)} />,
    Row: EvaluatedRow,
    none: <Empty title={w.noRuns} />,
  }
  return <Listed {...props} {...look} found={found} />
}

interface ListedProps<Run> extends Props, Opened {
  found: Found<Run>
  className: string
  head: ReactNode
  Row(props: RowProps<Run>): ReactNode
  /** Stands for the list where there is no run at all. */
  none: ReactNode
}

function Listed<Run extends { id: string }>(props: ListedProps<Run>): ReactNode {
  const { evaluation, fills, open, setOpen, found, className, head, Row, none } = props
  const { view, linkTo, change } = useView()
  const title = useId()
  const { runs, count, error } = found
  const filters = filtersIn(view, evaluation)
  const names = filterNames(filters, found.modes)
  const { q, ...chips } = names
  const on = (Object.entries(filters) as [FilterName, string][]).map(([name, value]) => names[name](value))
  if (runs?.length === 0 && on.length === 0 && !error) return none

  const counted = count && (count.atLeast ? w.atLeast(common.runs(count.runs)) : common.runs(count.runs))
  const clear = { to: linkTo(NO_FILTERS), preventScrollReset: true }
  // The bare address of a list is where a run's page leads back to anyway.
  const here = linkTo({})
  const list = here === paths.listOf({ id: "", evaluation }, {}) ? undefined : here
  return (
    <section className={`card run-list ${className} ${fills ? "fills" : ""}`} aria-labelledby={title}>
      <header>
        <h2 id={title} aria-live="polite">
          {counted ? joined(counted, found.isGrowing && !error && w.stillLoading) : common.allRuns}
        </h2>
        <div className="filters">
          <SearchBox
            label={common.search}
            hint={w.searchHint}
            value={filters.q}
            onChange={(q) => change({ q, text: undefined })}
          />
          <button type="button" className="button" aria-expanded={open} onClick={() => setOpen(!open)}>
            <ListFilter aria-hidden />
            {w.filters}
          </button>
        </div>
      </header>
      {open && <FilterControls filters={filters} found={found} />}
      {on.length > (filters.q ? 1 : 0) && (
        <div className="inline filters">
          <FilterChips names={Object.fromEntries(Object.entries(chips).filter(([name]) => name in filters))} />
          {on.length > 1 && (
            <Link className="link note" {...clear}>
              {w.clearShort}
            </Link>
          )}
        </div>
      )}
      <Failed error={error} refetch={found.refetch} />
      {!runs ? (
        !error && <Loading />
      ) : runs.length === 0 ? (
        on.length > 0 && (
          <Empty title={common.noMatch} help={w.filtersOn(on)}>
            <Link className="button" {...clear}>
              {w.clear}
            </Link>
          </Empty>
        )
      ) : (
        <LongList
          key={JSON.stringify(filters)}
          items={runs}
          label={common.allRuns}
          className={found.isBusy && evaluation === undefined ? "stale" : ""}
          height={36}
          head={head}
          arrows={w.keys}
          wholeUpTo={found.more ? PAGE - 1 : undefined}
          onEnd={found.more}
        >
          {(run) => (
            <Row run={run} to={paths.run({ id: run.id, evaluation }, { list })} list={{ evaluation, ...filters }} />
          )}
        </LongList>
      )}
    </section>
  )
}
