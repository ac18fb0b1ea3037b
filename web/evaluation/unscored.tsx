import { type ReactNode, useMemo, useState } from "react"
import { Link } from "react-router"
import type { RunRow, Summary } from "../../src/server/contract.ts"
import { paths } from "../app/paths.ts"
import { useToggle } from "../app/use-view.ts"
import { Card } from "../ui/card.tsx"
import { count, joined, runLabel } from "../ui/format.ts"
import { Prose } from "../ui/prose.tsx"
import { common } from "../ui/words.ts"
import { type Reason, reasonsIn, remedyFor } from "./reasons.ts"
import { remedies, w } from "./words.ts"

const AT_FIRST = 4
const EXAMPLES = 3

interface Props {
  evaluation: string
  rows: RunRow[]
  asked: Summary["asked"]
}

/** What the unscored runs lack, and how to supply it. A half that nobody asked for is not missing. */
export function Unscored({ evaluation, rows, asked }: Props): ReactNode {
  const toggle = useToggle()
  const reasons = useMemo(
    () => reasonsIn(rows, ({ missing = [] }) => missing.filter(({ half }) => asked[half])),
    [rows, asked],
  )
  if (reasons.length === 0) return null
  const all = (
    <Link className="link" {...toggle(asked.outcome ? { verdict: "unscored" } : { process: "unknown" })}>
      {w.listThem}
    </Link>
  )
  return (
    <Card
      title={w.missing}
      aside={all}
      note={rows.some(({ variant }) => variant) ? w.missingPerturbedNote : w.missingNote}
    >
      <Reasons evaluation={evaluation} reasons={reasons} />
    </Card>
  )
}

export function Reasons({ evaluation, reasons }: { evaluation: string; reasons: Reason[] }): ReactNode {
  const [shown, setShown] = useState(AT_FIRST)
  return (
    <ol className="divided">
      {reasons.slice(0, shown).map(({ key, reason, rules, goals, rows }) => {
        const remedy = remedyFor(reason)
        return (
          <li key={key} className="stack tight" data-reason>
            <p className="inline">
              <b>{common.runs(rows.size)}</b>
              <span className="muted">
                {joined(
                  rules.size > 0 && w.rule([...rules].join(", ")),
                  goals.size > 0 && w.goal([...goals].join(", ")),
                )}
              </span>
            </p>
            <Prose of={reason} />
            {remedy && <p className="remedy">{remedies[remedy]}</p>}
            <p className="inline note">
              {[...rows].slice(0, EXAMPLES).map((row) => (
                <Link key={row.id} className="link clip" to={paths.run({ id: row.id, evaluation })}>
                  {runLabel(row)}
                </Link>
              ))}
              {rows.size > EXAMPLES && w.andMore(rows.size - EXAMPLES)}
            </p>
          </li>
        )
      })}
      {reasons.length > shown && (
        <li>
          <button type="button" className="button" onClick={() => setShown(shown * 5)}>
            {joined(common.showMore, count(reasons.length - shown))}
          </button>
        </li>
      )}
    </ol>
  )
}
