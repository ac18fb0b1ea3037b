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

export const paths = {
  evaluation: (id: string): string => `/evaluations/${encodeURIComponent(id)}`,
  run: ({ id, evaluation }: RunName, query: Query = {}): string =>
    evaluation === undefined
      ? withQuery(`/runs/${encodeURIComponent(id)}`, query)
      : withQuery(`${paths.evaluation(evaluation)}/run`, { id, ...query }),
  compare: (baseline: string | undefined, candidate: string): string => withQuery("/compare", { baseline, candidate }),
}
