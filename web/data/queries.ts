import { QueryCache, QueryClient, type UseQueryResult, useInfiniteQuery, useQuery } from "@tanstack/react-query"
import { createContext, useCallback, useContext, useEffect, useMemo } from "react"
import { apiPaths } from "../../src/base/api-paths.ts"
import type { Evaluation, EvaluationList, RowPage, RunDocument, RunRow } from "../../src/server/contract.ts"
import type { Access } from "../app/access.ts"
import type { RunName } from "../app/paths.ts"
import { isRefusedToken, request } from "./request.ts"

export const statusQuery = {
  queryKey: ["status"],
  queryFn: () => request<Pick<Access, "project" | "scope">>("api/status"),
  retryOnMount: false,
}

export const queryClient: QueryClient = new QueryClient({
  defaultOptions: {
    // The server is often on this machine, so a browser that is offline can still reach it.
    queries: { retry: false, networkMode: "always", staleTime: 10_000, refetchOnWindowFocus: false },
    mutations: { networkMode: "always" },
  },
  queryCache: new QueryCache({
    onError(error, { queryKey }) {
      // The frame asks for a token once its own request is refused.
      if (isRefusedToken(error) && queryKey[0] !== "status") queryClient.invalidateQueries(statusQuery)
    },
  }),
})

const REFRESH_MS = 15_000

interface Options<Answer> {
  /** Whether to ask again from time to time. */
  live?: (answer: Answer) => boolean
  /** Shows the last answer while the next is on its way. */
  keep?: boolean
  select?: (answer: Answer) => Answer
}

/** Asks nothing without a path. */
export function useAnswer<Answer>(
  path: string | undefined,
  { live, keep, select }: Options<Answer> = {},
): UseQueryResult<Answer> {
  return useQuery<Answer>({
    queryKey: [path],
    queryFn: ({ signal }) => request<Answer>(path ?? "", { signal }),
    enabled: path !== undefined,
    select,
    refetchInterval: ({ state: { data } }) => (data !== undefined && live?.(data) ? REFRESH_MS : false),
    placeholderData: keep ? (last) => last : undefined,
  })
}

export function useEvaluations(limit?: number): UseQueryResult<EvaluationList> {
  return useAnswer(apiPaths.evaluations(limit), { keep: true, live: () => true })
}

export function useEvaluation(id: string | undefined): UseQueryResult<Evaluation> {
  return useAnswer<Evaluation>(id && apiPaths.evaluation(id), { live: ({ conclusion }) => !conclusion })
}

/** Production asks for none: an outcome comes only if it is posted. */
export function useAsksOutcomes(evaluation: string | undefined): boolean {
  return useEvaluation(evaluation).data?.conclusion?.summary.asked.outcome ?? evaluation !== undefined
}

/** The grade that a policy in the editor gives the run that is shown, in place of its stored one. */
export const DraftGrade = createContext<RunDocument["grade"] | undefined>(undefined)

export function useRun(name: RunName | undefined): UseQueryResult<RunDocument> {
  const grade = useContext(DraftGrade)
  const select = useCallback((run: RunDocument) => (grade ? { ...run, grade, cause: undefined } : run), [grade])
  const path =
    name &&
    (name.evaluation === undefined ? `api/runs/${encodeURIComponent(name.id)}` : apiPaths.run(name.evaluation, name.id))
  return useAnswer<RunDocument>(path, {
    select,
    live: ({ judging }) => ["waiting", "queued"].includes(judging?.status ?? ""),
  })
}

export interface Rows {
  rows: RunRow[]
  /** Every page has come. */
  whole: boolean
  error: Error | null
  refetch(): unknown
}

/** An evaluation's runs, page after page, so that the first are shown while the rest arrive. */
export function useRows(evaluation: string, finished = true): Rows {
  const { data, error, hasNextPage, isFetching, fetchNextPage, refetch } = useInfiniteQuery({
    queryKey: ["rows", evaluation, finished],
    queryFn: ({ pageParam, signal }) => request<RowPage>(apiPaths.rows(evaluation, pageParam), { signal }),
    initialPageParam: 0,
    getNextPageParam: ({ next }) => next,
    staleTime: finished ? Infinity : 0,
    refetchInterval: finished ? false : REFRESH_MS,
    structuralSharing: false,
  })
  useEffect(() => {
    if (data && hasNextPage && !isFetching && !error) fetchNextPage()
  }, [data, hasNextPage, isFetching, error, fetchNextPage])
  const rows = useMemo(() => data?.pages.flatMap(({ runs }) => runs) ?? [], [data])
  return { rows, whole: data !== undefined && !hasNextPage, error, refetch }
}
