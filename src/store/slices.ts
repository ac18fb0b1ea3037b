/** Well within both databases' limits on the parameters of a statement. */
const ROWS_PER_STATEMENT = 500

export function* slices<Row>(rows: readonly Row[]): Generator<Row[]> {
  for (let start = 0; start < rows.length; start += ROWS_PER_STATEMENT)
    yield rows.slice(start, start + ROWS_PER_STATEMENT)
}

/** One query for each slice, and all of their rows. */
export async function inSlices<Item, Row>(
  items: readonly Item[],
  query: (slice: Item[]) => { execute(): Promise<Row[]> },
): Promise<Row[]> {
  const rows: Row[][] = []
  for (const slice of slices(items)) rows.push(await query(slice).execute())
  return rows.flat()
}
