import type { ReactNode } from "react"
import { w } from "./words.ts"

/** A key, with what leads up to it, or a line that is a comment. */
const TINTED = /^(\s*(?:- )?)([\p{L}\p{N}_.-]+(?=:(?: |$))|#.*)(.*)$/u

interface Props {
  text: string
  /** The numbers of the lines with a mistake. */
  faulty: ReadonlySet<number | undefined>
  onChange(text: string): void
}

/** A plain text area, so that undo, input methods and screen readers all work. What shows is drawn behind it. */
export function Editor({ text, faulty, onChange }: Props): ReactNode {
  const lines = text.split(/\r?\n/).map((line, index) => {
    const [, lead = line, name = "", rest] = TINTED.exec(line) ?? []
    const number = index + 1
    return (
      <div key={number} className={faulty.has(number) ? "bad" : undefined}>
        {lead}
        <span className={name.startsWith("#") ? "muted" : "key"}>{name}</span>
        {rest}
      </div>
    )
  })
  return (
    <div className="editor code">
      <div>
        <div aria-hidden>{lines}</div>
        <textarea
          aria-label={w.editor}
          spellCheck={false}
          autoCapitalize="off"
          value={text}
          onChange={(event) => onChange(event.target.value)}
        />
      </div>
    </div>
  )
}
