import { type ReactNode, useState } from "react"
import { count, joined } from "../ui/format.ts"
import { Mark, type Tone } from "../ui/verdict.tsx"
import { common } from "../ui/words.ts"
import { StepLink } from "./step-link.tsx"

const ENTRIES_AT_ONCE = 20

export interface CardEntry {
  tone?: Tone
  /** It did not count. */
  plain?: boolean
  name: ReactNode
  facts?: string
  steps?: (number | undefined)[]
  body?: ReactNode
}

export function Entries({ entries }: { entries: CardEntry[] }): ReactNode {
  const [shown, setShown] = useState(ENTRIES_AT_ONCE)
  if (entries.length === 0) return null
  return (
    <ul className="divided">
      {entries.slice(0, shown).map(({ tone, plain, name, facts, body, steps = [] }, index) => (
        // biome-ignore lint/suspicious/noArrayIndexKey: entries may repeat, and never move.
        <li key={index} className="entry">
          {tone && <Mark tone={tone} plain={plain} />}
          <div>
            <p className="inline">
              <b>{name}</b>
              {facts && <span className="note">{facts}</span>}
              {[...new Set(steps)].map((number) => (
                <StepLink key={number ?? 0} number={number} />
              ))}
            </p>
            {body}
          </div>
        </li>
      ))}
      {entries.length > shown && (
        <li>
          <button type="button" className="button" onClick={() => setShown(shown * 5)}>
            {joined(common.showMore, count(entries.length - shown))}
          </button>
        </li>
      )}
    </ul>
  )
}
