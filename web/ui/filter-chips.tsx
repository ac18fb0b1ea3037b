import { X } from "lucide-react"
import type { ReactNode } from "react"
import { Link } from "react-router"
import { useView } from "../app/use-view.ts"
import { common } from "./words.ts"

/** For each filter in the address, how to say its value. */
export type FilterNames = Record<string, (value: string) => string>

export function FilterChips({ names }: { names: FilterNames }): ReactNode {
  const { view, linkTo } = useView()
  return Object.entries(names).map(([filter, name]) => {
    const value = view[filter]
    return (
      value && (
        <Link
          key={filter}
          className="chip"
          to={linkTo({ [filter]: undefined })}
          aria-label={common.remove(name(value))}
          preventScrollReset
        >
          <span className="clip">{name(value)}</span>
          <X aria-hidden />
        </Link>
      )
    )
  })
}

/** An address may hold anything, so a value without a word is shown as it is. */
export function wordIn(words: Readonly<Record<string, string>>): (value: string) => string {
  return (value) => (Object.hasOwn(words, value) && words[value]) || value
}
