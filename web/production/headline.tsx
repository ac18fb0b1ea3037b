import type { ReactNode } from "react"

export function Headline({ figure, children }: { figure: string; children?: ReactNode }): ReactNode {
  return (
    <p className="inline headline-figure">
      <span className="figure">{figure}</span>
      <span className="note">{children}</span>
    </p>
  )
}
