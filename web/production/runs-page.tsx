import { useInfiniteQuery } from "@tanstack/react-query"
import { RotateCw } from "lucide-react"
import { type ReactNode, useMemo } from "react"
import { Link } from "react-router"
import type { RunSummary } from "../../src/server/contract.ts"
import { paths, withQuery } from "../app/paths.ts"
import { useView } from "../app/use-view.ts"
import { request } from "../data/request.ts"
import { costOf } from "../run/step-words.ts"
import { SearchBox, Select } from "../ui/controls.tsx"
import { FilterChips, type FilterNames } from "../ui/filter-chips.tsx"
import { duration, joined, known, moment } from "../ui/format.ts"
import { LongList } from "../ui/long-list.tsx"
import { RuleTags } from "../ui/prose.tsx"
import { Empty, Failed, Loading } from "../ui/states.tsx"
import { stateOf, VERDICTS, VerdictName } from "../ui/verdict.tsx"
import { common, processes, verdicts } from "../ui/words.ts"
import { NoTraffic, ProductionHead } from "./section.tsx"
import { w } from "./words.ts"

const PAGE = 100

const CHIPS: FilterNames = {
  from: (time) => `${w.from} ${moment(time)}`,
  to: (time) => `${w.to} ${moment(time)}`,
  rule: (id) => common.broke(id),
  mode: (id) => common.mode(id),
  ...Object.fromEntries(
    (["service", "agent", "version", "user", "conversation"] as const).map((name) => [
      name,
      (value: string) => `${w[name]} ${value}`,
    ]),
  ),
}

export function RunsPage(): ReactNode {
  const { view, change } = useView()
  const filters = Object.fromEntries(
    ["text", "verdict", "process", ...Object.keys(CHIPS)].map((name) => [name, view[name]]),
  )
  const { data, error, refetch, hasNextPage, isFetching, fetchNextPage } = useInfiniteQuery({
    queryKey: ["runs", filters],
    queryFn: ({ pageParam, signal }) =>
      request<{ runs: RunSummary[]; next?: string }>(
        withQuery("api/runs", { ...filters, limit: PAGE, cursor: pageParam }),
        { signal },
      ),
    initialPageParam: "",
    getNextPageParam: ({ next }) => next,
    placeholderData: (last) => last,
  })
  const runs = useMemo(() => data?.pages.flatMap((page) => page.runs), [data])
  const all = ["", common.all] as const
  const head = (
    <div className="row">
      {[w.started, common.verdict, w.asked, w.service].map((name) => (
        <span key={name}>{name}</span>
      ))}
      <span className="number">{common.time}</span>
      <span className="number">{common.cost}</span>
    </div>
  )
  return (
    <>
      <ProductionHead>
        <FilterChips names={CHIPS} />
        <SearchBox label={common.search} value={view.text} onChange={(text) => change({ text })} />
        <Select
          label={common.verdict}
          value={view.verdict}
          options={[all, ...VERDICTS.map((one) => [one, verdicts[one]] as const)]}
          onChange={(verdict) => change({ verdict })}
        />
        <Select
          label={w.process}
          value={view.process}
          options={[all, ...Object.entries(processes)]}
          onChange={(process) => change({ process })}
        />
        <button type="button" className="quiet" title={common.refresh} onClick={() => refetch()}>
          <RotateCw aria-hidden />
        </button>
      </ProductionHead>
      <Failed error={error} refetch={refetch} />
      {!runs ? (
        !error && <Loading />
      ) : runs.length === 0 ? (
        Object.values(filters).some(Boolean) ? (
          <Empty title={common.noMatch} />
        ) : (
          <NoTraffic />
        )
      ) : (
        <div className="card fills served-runs" aria-busy={isFetching}>
          <LongList
            key={JSON.stringify(filters)}
            items={runs}
            label={common.allRuns}
            height={36}
            head={head}
            wholeUpTo={PAGE - 1}
            onEnd={() => hasNextPage && !error && fetchNextPage({ cancelRefetch: false })}
          >
            {(run) => (
              <Link className="row" to={paths.run(run)} data-run={run.id}>
                <span className="muted clip">{moment(run.start)}</span>
                <VerdictName verdict={stateOf(run)} />
                <span className="line">
                  <RuleTags rules={run.process.broken} />
                  <span className="clip">
                    {run.input ?? run.id} <span className="muted">{run.output && `→ ${run.output}`}</span>
                  </span>
                </span>
                <span className="muted clip">{joined(run.service, run.version)}</span>
                <span className="number">{known(run.duration, duration)}</span>
                <span className="number">{known(costOf(run), String)}</span>
              </Link>
            )}
          </LongList>
        </div>
      )}
    </>
  )
}
