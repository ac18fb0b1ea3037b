import type { ReactNode } from "react"
import { ABSENT, percent } from "../ui/format.ts"
import { w } from "./words.ts"

interface Props {
  rate?: number
  /** The runs that the rate leaves out. */
  unscored: number
  /** The rate if they all failed, where that matters. */
  least?: number
}

/** A rate in a table. It never stands alone where runs were left out of it. */
export function RateCell({ rate, unscored, least }: Props): ReactNode {
  if (rate === undefined) return ABSENT
  if (unscored === 0) return percent(rate)
  return (
    <>
      <span className={least === undefined ? undefined : "warn toned"}>{percent(rate)}</span>
      <p className="note">{w.unscored(unscored)}</p>
      {least !== undefined && <p className="note">{w.least(percent(least))}</p>}
    </>
  )
}
