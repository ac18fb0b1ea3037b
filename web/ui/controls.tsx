import { Search } from "lucide-react"
import { type ReactNode, useEffect, useEffectEvent, useState } from "react"
import { Link } from "react-router"

export function Tabs({ label, tabs }: { label: string; tabs: { name: string; to: string; on: boolean }[] }): ReactNode {
  return (
    <nav className="tabs" aria-label={label}>
      {tabs.map(({ name, to, on }) => (
        <Link key={to} to={to} aria-current={on} preventScrollReset>
          {name}
        </Link>
      ))}
    </nav>
  )
}

interface SelectProps {
  label: string
  value: string | undefined
  options: readonly (readonly [value: string, name: string])[]
  onChange(value: string): void
}

/** A value that came from the address is shown even when it is not among the options. */
export function Select({ label, value = "", options, onChange }: SelectProps): ReactNode {
  const all = options.some(([one]) => one === value) ? options : [[value, value], ...options]
  return (
    <label className="select">
      <span>{label}</span>
      <select value={value} onChange={(event) => onChange(event.target.value)}>
        {all.map(([one, name]) => (
          <option key={one} value={one}>
            {name}
          </option>
        ))}
      </select>
    </label>
  )
}

const PAUSE_MS = 250

/** Tells of `value` once typing has paused. */
export function usePause(value: string, tell: (value: string) => void): void {
  const onPause = useEffectEvent(tell)
  useEffect(() => {
    const timer = setTimeout(() => onPause(value), PAUSE_MS)
    return () => clearTimeout(timer)
  }, [value])
}

/** The text of a box whose value is in the address. */
export function useTyped(
  inAddress: string | undefined,
  onChange: (value: string) => void,
): [string, (typed: string) => void] {
  const value = inAddress ?? ""
  const [typed, setTyped] = useState(value)
  const [told, setTold] = useState(value)
  const [given, setGiven] = useState(value)
  if (given !== value) {
    setGiven(value)
    // The address changed by a link, or by going back, and not by what was typed.
    if (value !== told) setTyped(value)
    setTold(value)
  }
  usePause(typed, (text) => {
    setTold(text)
    if (text !== value) onChange(text)
  })
  return [typed, setTyped]
}

export function SearchBox(props: {
  label: string
  hint?: string
  value: string | undefined
  onChange(value: string): void
}): ReactNode {
  const { label, hint = label, value, onChange } = props
  const [typed, setTyped] = useTyped(value, onChange)
  return (
    <label className="search">
      <Search aria-hidden />
      <input
        type="search"
        aria-label={label}
        placeholder={hint}
        value={typed}
        onChange={(event) => setTyped(event.target.value)}
      />
    </label>
  )
}
