import type { ReactNode } from "react"

/** The first rule by name, and how many more. */
export function RuleTags({ rules: [first, ...others] }: { rules: readonly string[] }): ReactNode {
  if (first === undefined) return null
  return (
    <span className="tag warn" title={[first, ...others].join(", ")}>
      <span className="clip">{first}</span>
      {others.length > 0 && <span className="number">+{others.length}</span>}
    </span>
  )
}
