import type { ReactNode } from "react"

/** Leaves out those with nothing to say. */
export function Facts({ facts }: { facts: [name: string, value: string | false | undefined][] }): ReactNode {
  return (
    <dl className="facts">
      {facts.flatMap(([name, value]) => (value ? [<dt key={name}>{name}</dt>, <dd key={`${name}:`}>{value}</dd>] : []))}
    </dl>
  )
}
