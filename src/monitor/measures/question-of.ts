/** The question in the name of a judge's series, which ends with its model and version in brackets. */
export function questionOf(series: string): string | undefined {
  return /^(.*) \(.*, version \w+\)$/s.exec(series)?.[1]
}
