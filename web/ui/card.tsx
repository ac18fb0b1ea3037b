import { type ReactNode, useId } from "react"

interface Props {
  title: ReactNode
  /** Stands across from the title. */
  aside?: ReactNode
  note?: ReactNode
  className?: string
  children?: ReactNode
}

export function Card({ title, aside, note, className = "", children }: Props): ReactNode {
  const id = useId()
  return (
    <section className={`card ${className}`} aria-labelledby={id}>
      <header>
        <h2 id={id}>{title}</h2>
        {aside}
      </header>
      {children}
      {note && <p className="note">{note}</p>}
    </section>
  )
}
