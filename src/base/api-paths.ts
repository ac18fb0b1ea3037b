const part = encodeURIComponent

/** What the app asks for. A report written by `--html` holds its answers under the same paths. */
export const apiPaths = {
  evaluations: (limit = 100): string => `api/evaluations?limit=${limit}`,
  evaluation: (id: string): string => `api/evaluations/${part(id)}`,
  history: (id: string, limit: number): string => `${apiPaths.evaluation(id)}/history?limit=${limit}`,
  rows: (id: string, offset: number): string => `${apiPaths.evaluation(id)}/runs?offset=${offset}`,
  run: (id: string, run: string): string => `${apiPaths.evaluation(id)}/run?${new URLSearchParams({ id: run })}`,
  comparison: (id: string, baseline: string): string =>
    `${apiPaths.evaluation(id)}/comparison?baseline=${part(baseline)}`,
}
