import { type RefObject, useEffect, useRef } from "react"
import { useLocation } from "react-router"

/** A long list makes a step anew each time that it is scrolled to, which is no arrival. */
let arrivedAt: object | undefined

/** Once a link has led to a step, brings what the grade says of it into view, and the keyboard with it. */
export function useArrival(isCurrent: boolean | undefined): RefObject<HTMLDivElement | null> {
  const step = useRef<HTMLDivElement>(null)
  const location = useLocation()
  useEffect(() => {
    if (!isCurrent || arrivedAt === location) return
    // The list and the router place their scroll bars first.
    const frame = requestAnimationFrame(() => {
      if (!step.current) return
      arrivedAt = location
      const target = step.current.querySelector<HTMLElement>(".pinned:not(:empty)") ?? step.current
      step.current.scrollIntoView({ block: "nearest" })
      target.scrollIntoView({ block: "nearest" })
      if (target.getBoundingClientRect().height > innerHeight / 2) target.scrollIntoView()
      if (!step.current.contains(document.activeElement)) target.focus({ preventScroll: true })
    })
    return () => cancelAnimationFrame(frame)
  }, [isCurrent, location])
  return step
}
