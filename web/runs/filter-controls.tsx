import { type ReactNode, useId } from "react"
import { useView } from "../app/use-view.ts"
import { reportStart } from "../data/request.ts"
import { Select, useTyped } from "../ui/controls.tsx"
import { common } from "../ui/words.ts"
import { type Filters, filterNames } from "./filters.ts"
import type { Found } from "./found-runs.ts"
import { w } from "./words.ts"

const CHOSEN = ["verdict", "process", "rule", "mode", "sign", "feedback", "judging", "guard"] as const

/** A filter that no run has a value for gets no control. */
export function FilterControls({ filters, found }: { filters: Filters; found: Found<unknown> }): ReactNode {
  const { change } = useView()
  const names = { ...filterNames(filters, found.modes), rule: String }
  const { user: users = [] } = found.values
  return (
    <div className="filter-controls">
      {CHOSEN.map((name) => {
        const values = [...new Set([...(found.values[name] ?? []), ...(filters[name] ? [filters[name]] : [])])]
        return (
          values.length > 0 && (
            <Select
              key={name}
              label={name === "verdict" ? common.verdict : w[name]}
              value={filters[name]}
              options={[["", common.all], ...values.map((value) => [value, names[name](value)] as const)]}
              onChange={(value) => change({ [name]: value })}
            />
          )
        )
      })}
      {!reportStart && (
        <Typed label={w.user} value={filters.user} offered={users} onChange={(user) => change({ user })} />
      )}
      <Typed label={w.id} hint={w.idHint} value={filters.id} onChange={(id) => change({ id })} />
    </div>
  )
}

interface TypedProps {
  label: string
  hint?: string
  value: string | undefined
  offered?: readonly string[]
  onChange(value: string): void
}

function Typed({ label, hint = common.all, value, offered = [], onChange }: TypedProps): ReactNode {
  const [typed, setTyped] = useTyped(value, onChange)
  const list = useId()
  return (
    <div>
      <label className="select">
        <span>{label}</span>
        <input
          list={offered.length > 0 ? list : undefined}
          placeholder={hint}
          autoCapitalize="none"
          autoComplete="off"
          spellCheck={false}
          value={typed}
          onChange={(event) => setTyped(event.target.value)}
        />
      </label>
      <datalist id={list}>
        {offered.map((one) => (
          <option key={one} value={one} />
        ))}
      </datalist>
    </div>
  )
}
