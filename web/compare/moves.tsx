import type { ReactNode } from "react"
import { Link } from "react-router"

import { useToggle } from "../app/use-view.ts"
import { Card } from "../ui/card.tsx"
import { count } from "../ui/format.ts"
import { QUADRANTS, STANDINGS, type Standing, TONES, VerdictName } from "../ui/verdict.tsx"
import { common, verdicts } from "../ui/words.ts"
import type { Pair } from "./pairs.ts"
import { w } from "./words.ts"

export function Moves({ pairs }: { pairs: Pair[] }): ReactNode {
  const toggle = useToggle()
  const counts = new Map<string, number>()
  for (const { from, to } of pairs) counts.set(`${from} ${to}`, (counts.get(`${from} ${to}`) ?? 0) + 1)
  const shown = (side: "from" | "to"): Standing[] => {
    const seen = new Set(pairs.map((pair) => pair[side]))
    const hasQuadrants = QUADRANTS.some((verdict) => seen.has(verdict))
    return STANDINGS.filter(
      (verdict) => seen.has(verdict) || (hasQuadrants && QUADRANTS.some((one) => one === verdict)),
    )
  }
  const columns = shown("to")
  const cell = (from: Standing, to: Standing): ReactNode => {
    const cases = counts.get(`${from} ${to}`)
    if (!cases) return <span className="muted">·</span>
    const label = `${verdicts[from]} → ${verdicts[to]}: ${common.cases(cases)}`
    return (
      <Link
        className={from === to ? undefined : `${TONES[to]} toned`}
        aria-label={label}
        {...toggle({ from, to, kind: undefined })}
      >
        {count(cases)}
      </Link>
    )
  }
  return (
    <Card title={w.moves} note={`${w.movesNote} ${pairs.some(({ variant }) => variant) ? w.perturbedNote : ""}`}>
      <table className="moves">
        <thead>
          <tr>
            <td />
            {columns.map((to) => (
              <th key={to}>
                <VerdictName verdict={to} />
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {shown("from").map((from) => (
            <tr key={from}>
              <th scope="row">
                <VerdictName verdict={from} />
              </th>
              {columns.map((to) => (
                <td key={to}>{cell(from, to)}</td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </Card>
  )
}
