import type { ReactNode } from "react"
import { Link } from "react-router"
import { requirementOf } from "../../src/messages/requirement.ts"
import type { RuleSummary } from "../../src/server/contract.ts"
import { useToggle, type View } from "../app/use-view.ts"
import { count, joined } from "./format.ts"
import { Meter } from "./meter.tsx"
import type { Tone } from "./verdict.tsx"
import { common } from "./words.ts"

export interface Bar {
  name: string
  /** Said in small under the name. */
  remark?: string
  title?: string
  share: number
  figure: string
  filter?: View
}

export const outOf = (part: number, whole: number): Pick<Bar, "share" | "figure"> => ({
  share: whole && part / whole,
  figure: `${count(part)}/${count(whole)}`,
})

/** The runs that broke a rule, of those to which it applied. */
export function ruleBar(
  { id, description, requires, applied, broken, undecided }: RuleSummary,
  whyUndecided?: string,
): Bar {
  return {
    name: id,
    title: requirementOf(requires),
    remark: joined(
      description,
      undecided > 0 && joined(common.undecidedIn(undecided), whyUndecided),
      applied + undecided === 0 && common.neverApplied,
    ),
    filter: { rule: id },
    ...outOf(broken, applied),
  }
}

export function Bars({ bars, tone }: { bars: Bar[]; tone?: Tone }): ReactNode {
  const toggle = useToggle()
  if (bars.length === 0) return null
  return (
    <ul>
      {bars.map(({ name, remark, title, share, figure, filter }) => {
        const cells = (
          <>
            <span title={title}>
              {name} {remark && <span className="note">{remark}</span>}
            </span>
            <Meter value={share} tone={tone} />
            <span className={share > 0 ? "number" : "number muted"}>{figure}</span>
          </>
        )
        return (
          <li key={`${name} ${remark}`}>
            {filter ? (
              <Link className="bar-row" {...toggle(filter)}>
                {cells}
              </Link>
            ) : (
              <div className="bar-row">{cells}</div>
            )}
          </li>
        )
      })}
    </ul>
  )
}
