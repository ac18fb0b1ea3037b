import type { ReactNode } from "react"

const TAIL = 5

/** Is cut in the middle where there is no room, as names that begin alike differ at their end. */
export function LongName({ name }: { name: string }): ReactNode {
  const letters = [...name]
  if (letters.length <= 2 * TAIL) return <span className="clip">{name}</span>
  return (
    <span className="long-name">
      <span>{letters.slice(0, -TAIL).join("")}</span>
      <span>{letters.slice(-TAIL).join("")}</span>
    </span>
  )
}
