import { Zap } from "lucide-react"
import type { ReactNode } from "react"
import { w } from "./words.ts"

export function FragileTag({ cases }: { cases: number }): ReactNode {
  return (
    <span className="tag bad" title={w.fragileMeaning}>
      <Zap aria-hidden />
      {w.fragileCases(cases)}
    </span>
  )
}
