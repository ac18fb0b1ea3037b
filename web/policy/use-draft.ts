import { useState } from "react"
import { setting } from "../app/settings.ts"

export interface Draft {
  text: string
  edit(text: string): void
  /** The file is no longer as it was when the edit began. */
  isBehind: boolean
  /** Present when there is an edit to put aside, or one that was put aside. */
  undo?(): void
  redo?(): void
}

/** The browser keeps the edit, so that it outlasts a look at a run, or a reload. */
export function useDraft(name: string, original: string): Draft {
  const [[edited, base]] = useState(() => [setting(`draft.${name}`), setting(`draft-base.${name}`)] as const)
  const [aside, setAside] = useState<{ text: string; from?: string }>()
  const [text, from] = [edited.use() ?? original, base.use()]
  const put = (next: string, since = from ?? original): void => {
    edited.set(next === original ? undefined : next)
    base.set(next === original ? undefined : since)
  }
  const undo = (): void => {
    setAside({ text, from })
    put(original)
  }
  const isEdited = text !== original
  return {
    text,
    edit: (next) => put(next, isEdited ? from : original),
    isBehind: isEdited && from !== original,
    undo: isEdited ? undo : undefined,
    redo: !isEdited && aside ? () => put(aside.text, aside.from) : undefined,
  }
}
