import { useInfiniteQuery } from "@tanstack/react-query"
import { useEffect, useMemo, useState } from "react"
import type { Preview } from "../../src/server/contract.ts"
import { request } from "../data/request.ts"

/** More are tried only when asked for, as each key that is typed starts again. */
const RUNS_AT_FIRST = 5000

export interface Previewing {
  preview?: Preview
  isBusy: boolean
  error: Error | null
  refetch(): unknown
  /** Present when it has stopped short of the last run. */
  tryAll?(): void
}

function sum(slices: Preview[]): Preview | undefined {
  const [first, ...others] = slices
  if (!first) return undefined
  const total = (count: (slice: Preview) => number | undefined): number =>
    slices.reduce((sum, slice) => sum + (count(slice) ?? 0), 0)
  const rules = first.rules.map((rule, at) => ({
    ...rule,
    applied: total(({ rules }) => rules[at]?.applied),
    broken: total(({ rules }) => rules[at]?.broken),
    undecided: total(({ rules }) => rules[at]?.undecided),
    waiting: total(({ rules }) => rules[at]?.waiting),
  }))
  return {
    ...first,
    mistakes: first.mistakes ?? others.find(({ mistakes }) => mistakes)?.mistakes,
    rules,
    tried: total(({ tried }) => tried),
    changed: slices.flatMap(({ changed }) => changed),
    undecided: slices.flatMap(({ undecided }) => undecided),
  }
}

/** Tries a policy on the stored runs, slice after slice. */
export function usePreview(policy: string, evaluation: string | undefined): Previewing {
  const [wholly, setWholly] = useState<string>()
  const { data, error, refetch, hasNextPage, isFetching, fetchNextPage } = useInfiniteQuery({
    queryKey: ["preview", evaluation, policy],
    queryFn: ({ pageParam, signal }) =>
      request<Preview>("api/policy/trial", { body: { policy, evaluation, cursor: pageParam || undefined }, signal }),
    initialPageParam: "",
    getNextPageParam: ({ next }) => next,
    placeholderData: (last) => last,
    structuralSharing: false,
  })
  const preview = useMemo(() => sum(data?.pages ?? []), [data])
  const goesOn = hasNextPage && !error && (wholly === policy || (preview?.tried ?? 0) < RUNS_AT_FIRST)
  useEffect(() => {
    if (data && goesOn && !isFetching) fetchNextPage()
  }, [data, goesOn, isFetching, fetchNextPage])
  const tryAll = hasNextPage && !goesOn && !error ? () => setWholly(policy) : undefined
  return { preview, isBusy: isFetching || goesOn, error, refetch, tryAll }
}
