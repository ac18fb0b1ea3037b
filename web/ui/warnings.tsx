import type { ReactNode } from "react"
import { Fold } from "./long-text.tsx"
import { Prose } from "./prose.tsx"
import { Notice } from "./states.tsx"
import { common } from "./words.ts"

export function Warnings({ warnings }: { warnings: readonly string[] }): ReactNode {
  if (warnings.length === 0) return null
  const text = <Prose text={warnings.join("\n")} />
  return (
    <Notice tone="warn">
      {warnings.length > 2 ? <Fold summary={common.warnings(warnings.length)}>{() => text}</Fold> : text}
    </Notice>
  )
}
