import { useState } from "react"
import type { PolicySource } from "../../src/server/contract.ts"
import { personal } from "../app/settings.ts"

const STARTER = `rules:
  - id: my-rule
    before: my_tool
    must: args.amount <= 100
`

export interface Draft {
  text: string
  edit(text: string): void
  isEdited: boolean
  /** The file is no longer as it was when the edit began. */
  isBehind: boolean
  /** Present when there is an edit to put aside, or one that was put aside. */
  undo?(): void
  redo?(): void
}

/** The browser keeps the edit, so that it outlasts a look at a run, or a reload. */
export function useDraft(source: string, { file: name = source, text: original = STARTER }: PolicySource): Draft {
  const [[edited, base]] = useState(() => [personal(`draft.${name}`), personal(`draft-base.${name}`)] as const)
  const [aside, setAside] = useState<{ text: string; from?: string }>()
  const [text, from] = [edited.use() ?? original, base.use()]
  const put = (next: string, since = from ?? original): void => {
    base.set(next === original ? undefined : since)
    edited.set(next === original ? undefined : next)
  }
  const undo = (): void => {
    setAside({ text, from })
    put(original)
  }
  const isEdited = text !== original
  return {
    text,
    edit: (next) => put(next, isEdited ? from : original),
    isEdited,
    isBehind: isEdited && from !== original,
    undo: isEdited ? undo : undefined,
    redo: !isEdited && aside ? () => put(aside.text, aside.from) : undefined,
  }
}
