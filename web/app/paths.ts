type Query = Record<string, string | number | undefined>

/** Leaves out what is absent or empty. */
export function withQuery(path: string, query: Query): string {
  const given = Object.entries(query).flatMap(([name, value]) =>
    value === undefined || value === "" ? [] : [[name, String(value)]],
  )
  return given.length > 0 ? `${path}?${new URLSearchParams(given)}` : path
}

/** A run without an evaluation is one that the server received. */
export interface RunName {
  id: string
  evaluation?: string
}

export const RUN_FILTERS = [
  "q",
  "id",
  "verdict",
  "rule",
  "mode",
  "sign",
  "user",
  "feedback",
  "judging",
  "guard",
  "outcome",
  "process",
  "case",
  "variant",
  "unperturbed",
  "service",
  "agent",
  "version",
  "conversation",
  "from",
  "to",
] as const

/** Without an evaluation, the runs that the server received. `feedback` is `down` or `up`. */
export type RunFilters = Partial<Record<"evaluation" | (typeof RUN_FILTERS)[number], string | number>>

export const paths = {
  runs: (filters: RunFilters = {}): string => withQuery("/runs", filters),
  /** The way back from a run's page. Its `list` is the address of the list that it was opened from, filters and all. */
  listOf: ({ evaluation }: RunName, { list }: { list?: string }): string =>
    list?.match(/^\/\w/) ? list : evaluation === undefined ? paths.runs() : paths.evaluation(evaluation),
  evaluation: (id: string): string => `/evaluations/${encodeURIComponent(id)}`,
  run: ({ id, evaluation }: RunName, query: Query = {}): string =>
    evaluation === undefined
      ? withQuery(`/runs/${encodeURIComponent(id)}`, query)
      : withQuery(`${paths.evaluation(evaluation)}/run`, { id, ...query }),
  compare: (baseline: string | undefined, candidate: string): string => withQuery("/compare", { baseline, candidate }),
}
