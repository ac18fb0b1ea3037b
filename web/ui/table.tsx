import type { ReactNode } from "react"

interface Props {
  label: string
  /** The headings of the columns of text, and then of those of figures. */
  texts: ReactNode[]
  numbers?: ReactNode[]
  rows: { key: string; cells: ReactNode[] }[]
}

/** For a few rows. The first cell of each names it. */
export function Table({ label, texts, numbers = [], rows }: Props): ReactNode {
  const columns = [...texts, ...numbers].map((head, at) => ({
    head,
    at,
    kind: at < texts.length ? undefined : "number",
  }))
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it.
    <div className="table" tabIndex={0}>
      <table aria-label={label}>
        <thead>
          <tr>
            {columns.map(({ head, at, kind }) => (
              <th key={at} className={kind}>
                {head}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map(({ key, cells }) => (
            <tr key={key}>
              <th scope="row">{cells[0]}</th>
              {columns.slice(1).map(({ at, kind }) => (
                <td key={at} className={kind}>
                  {cells[at]}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  )
}
