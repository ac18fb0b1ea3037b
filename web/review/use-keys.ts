import { useEffect, useEffectEvent } from "react"

/** What each key does, by its name in lower case, while the person is not typing into a field. */
export function useKeys(actions: Record<string, (() => void) | undefined>): void {
  const onKey = useEffectEvent((event: KeyboardEvent): void => {
    const { key, target, ctrlKey, metaKey, altKey, repeat } = event
    // A drop-down keeps the focus after a choice, and a letter would only change that choice.
    const owners = key === "Enter" ? "input, select, textarea, button, a, summary" : "input, textarea"
    if (ctrlKey || metaKey || altKey || repeat || (target as Element).closest(owners)) return
    const action = actions[key.toLowerCase()]
    if (!action) return
    event.preventDefault()
    action()
  })
  useEffect(() => {
    document.addEventListener("keydown", onKey)
    return () => document.removeEventListener("keydown", onKey)
  }, [])
}
