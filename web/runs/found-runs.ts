import { useInfiniteQuery, useQuery } from "@tanstack/react-query"
import { useDeferredValue, useEffect, useMemo } from "react"
import { say, sayOf } from "../../src/messages/language.ts"
import { actsIn, GUARD_ACTS } from "../../src/run/guard-acts.ts"
import type { FilterValues, RunCount, RunRow, RunSummary, ServedModes } from "../../src/server/contract.ts"
import { withQuery } from "../app/paths.ts"
import { useView } from "../app/use-view.ts"
import { useEvaluation, useRows } from "../data/queries.ts"
import { reportStart, request } from "../data/request.ts"
import { byConcern } from "../evaluation/cases.ts"
import { VERDICTS } from "../ui/verdict.tsx"
import { type Filters, filtersIn, trimmed } from "./filters.ts"

export type Values = Partial<Record<keyof FilterValues | "user" | "mode", readonly string[]>>

/** What the list shows, wherever its runs come from. */
export interface Found<Run> {
  /** Absent until it is known whether any matches. */
  runs?: readonly Run[]
  count?: RunCount
  /** More are on their way, and are not counted yet. */
  isGrowing?: boolean
  isBusy: boolean
  values: Values
  /** The names of the failure modes, by id. */
  modes: ReadonlyMap<string, string>
  error: Error | null
  refetch(): unknown
  more?(): void
}

export const PAGE = 100
const LARGEST_PAGE = 1000
const MODES_OFFERED = 200
/** How often an empty list asks again: soon for the first run of all, and seldom where a search reads every run. */
const AGAIN_MS = { unfiltered: 2000, filtered: 15_000 }

type Page = { runs: RunSummary[]; next?: string }

function usePages(query: Filters & { evaluation?: string; limit: number }, enabled: boolean, againMs?: number) {
  return useInfiniteQuery({
    queryKey: ["runs", "pages", query],
    queryFn: ({ pageParam, signal }) =>
      request<Page>(withQuery("api/runs", { ...query, cursor: pageParam }), { signal }),
    initialPageParam: "",
    getNextPageParam: ({ next }) => next,
    enabled,
    placeholderData: againMs ? (last) => last : undefined,
    refetchInterval: ({ state }) => (state.data?.pages[0]?.runs.length === 0 && againMs) || false,
  })
}

/** `stamp` changes when the answer may have. */
function useAbout<Answer>(path: string, enabled: boolean, stamp?: unknown, keep = false) {
  return useQuery<Answer>({
    queryKey: ["runs", path, stamp],
    queryFn: ({ signal }) => request<Answer>(path, { signal }),
    enabled,
    placeholderData: keep ? (last) => last : undefined,
  })
}

export function useServedRuns(given: Filters): Found<RunSummary> {
  const filters = trimmed(given)
  const againMs = AGAIN_MS[Object.keys(given).length > 0 ? "filtered" : "unfiltered"]
  const pages = usePages({ ...filters, limit: PAGE }, true, againMs)
  const { data, hasNextPage, isPlaceholderData: isOld } = pages
  const all = useMemo(() => data?.pages.flatMap((page) => page.runs), [data])
  const runs = (isOld && all?.length === 0) || (pages.error && isOld) ? undefined : all
  const counted = useAbout<RunCount>(withQuery("api/run-count", filters), hasNextPage && !isOld, runs?.[0]?.id)
  const hasRuns = Boolean(all?.length)
  const values = useAbout<Values>("api/run-filters", data !== undefined, hasRuns, true)
  const served = useAbout<ServedModes>(`api/modes?limit=${MODES_OFFERED}`, data !== undefined, hasRuns, true)
  const modes = new Map(served.data?.modes.map((mode) => [mode.id, say(mode.messageDetails)]))
  const queries = [pages, counted, values, served]
  return {
    runs,
    count: !runs || isOld ? undefined : hasNextPage ? counted.data : { runs: runs.length },
    isBusy: isOld,
    values: { ...values.data, mode: [...modes.keys()] },
    modes,
    error: queries.find(({ error }) => error)?.error ?? null,
    refetch: () => queries.filter(({ error }) => error).map(({ refetch }) => refetch()),
    more: () => hasNextPage && !isOld && !pages.error && pages.fetchNextPage({ cancelRefetch: false }),
  }
}

/** The ids of an evaluation's runs that the store keeps for these filters. Nothing is asked where none is given. */
function useStoredIds(evaluation: string, filters: Filters) {
  const isAsked = !reportStart && Object.values(filters).some(Boolean)
  const pages = usePages({ ...filters, evaluation, limit: LARGEST_PAGE }, isAsked)
  const { data, error, hasNextPage, isFetching, fetchNextPage, refetch } = pages
  useEffect(() => {
    if (data && hasNextPage && !isFetching && !error) fetchNextPage()
  }, [data, hasNextPage, isFetching, error, fetchNextPage])
  const ids = useMemo(() => new Set(data?.pages.flatMap(({ runs }) => runs.map(({ id }) => id))), [data])
  return { ids, whole: !isAsked || (data !== undefined && !hasNextPage), error, refetch }
}

/** What the guard did in a run, or did because of one rule. */
function guardActs({ guard }: RunRow, rule?: string): string[] {
  const [own, shadow] = [guard, guard?.shadow].map((all) => (rule ? all?.rules.find(({ id }) => id === rule) : all))
  return actsIn({ ...own, shadow })
}

const fold = (text: string): string => text.normalize("NFKC").toLowerCase()

/**
 * Whether the filters in the address keep a run of this evaluation. Its rows are all in the page, for the matrix and
 * because a report has no server, so the store is asked only about what a row does not hold.
 */
export function useMatcher(evaluation: string) {
  const { view } = useView()
  const filters = useMemo(() => trimmed(filtersIn(view, evaluation)), [view, evaluation])
  const { user, feedback, judging, service, agent, version, conversation, from, to, q } = filters
  const stored = { user, feedback, judging, service, agent, version, conversation, from, to }
  const isNarrowed = Object.values(stored).some(Boolean)
  const [kept, found] = [useStoredIds(evaluation, stored), useStoredIds(evaluation, { q })]
  const matches = useMemo(() => {
    const { rule, guard, sign, id, unperturbed, q = "" } = filters
    const words = fold(q).split(/\s+/).filter(Boolean)
    const holdsWords = ({ id, case: name, variant, broken, why = "", whyDetails }: RunRow): boolean => {
      const text = fold([id, name, variant, sayOf(whyDetails, why), ...broken].join(" "))
      return words.every((word) => text.includes(word))
    }
    return (row: RunRow): boolean =>
      (["verdict", "outcome", "process", "mode", "case", "variant"] as const).every(
        (key) => !filters[key] || filters[key] === row[key],
      ) &&
      (!id || row.id.startsWith(id)) &&
      (guard ? guardActs(row, rule).includes(guard) : !rule || row.broken.includes(rule)) &&
      (!sign || (row.signs ?? []).some((code) => code === sign)) &&
      (!unperturbed || row.variant === undefined) &&
      (!isNarrowed || kept.ids.has(row.id)) &&
      (words.length === 0 || found.ids.has(row.id) || holdsWords(row))
  }, [filters, isNarrowed, kept.ids, found.ids])
  return { matches, parts: [kept, found] }
}

export function useEvaluatedRuns(evaluation: string, offersValues: boolean): Found<RunRow> {
  const { data } = useEvaluation(evaluation)
  const arrived = useRows(evaluation, data === undefined || data.conclusion !== undefined)
  const rows = useDeferredValue(arrived.rows)
  const { matches, parts } = useMatcher(evaluation)
  const runs = useMemo(() => rows.filter(matches).sort(byConcern), [rows, matches])
  const stored = useAbout<Values>(
    withQuery("api/run-filters", { evaluation }),
    offersValues && arrived.whole && !reportStart,
  )
  const inRows = useMemo((): Values => {
    const of = (values: (row: RunRow) => readonly string[] | string | undefined): string[] =>
      [...new Set(rows.flatMap((row) => values(row) ?? []))].sort()
    const [verdicts, acts] = [of((row) => row.verdict), of((row) => guardActs(row))]
    return {
      verdict: VERDICTS.filter((verdict) => verdicts.includes(verdict)),
      process: of((row) => row.process),
      rule: of((row) => row.broken),
      guard: GUARD_ACTS.filter((act) => acts.includes(act)),
      sign: of((row) => row.signs),
      mode: of((row) => row.mode),
    }
  }, [rows])
  const modes = new Map(data?.conclusion?.summary.modes?.map((mode) => [mode.id, say(mode.messageDetails)]))
  const whole = [arrived, ...parts].every((part) => part.whole) && rows === arrived.rows
  const failed = [arrived, ...parts, stored].filter(({ error }) => error)
  const isKnown = whole || runs.length > 0
  return {
    runs: isKnown ? runs : undefined,
    count: isKnown ? { runs: runs.length } : undefined,
    isGrowing: !whole,
    isBusy: !whole,
    values: { ...stored.data, ...inRows },
    modes,
    error: failed[0]?.error ?? null,
    refetch: () => failed.map(({ refetch }) => refetch()),
  }
}
