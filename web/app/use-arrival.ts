import { type RefObject, useEffect, useLayoutEffect, useRef } from "react"
import { useLocation, useNavigationType } from "react-router"
import { reportStart } from "../data/request.ts"
import { owner } from "./settings.ts"

/**
 * An address holds filters, such as a user's id, and the tab's history outlasts a sign-out. So each entry notes whose it
 * is. A link that was opened before signing in is nobody's yet.
 */
export function useIsOthersAddress(isSignedIn: boolean): boolean {
  useLocation()
  const noted: string | undefined = history.state?.owner
  useLayoutEffect(() => {
    if (isSignedIn && !reportStart && history.state?.owner === undefined)
      history.replaceState({ ...history.state, owner: owner() }, "")
  })
  return noted !== undefined && noted !== owner()
}

/** After a link, the keyboard goes on from the top of the new content, unless the page has put the focus somewhere. */
export function useFocusOnArrival(): RefObject<HTMLElement | null> {
  const main = useRef<HTMLElement>(null)
  const { key } = useLocation()
  const isInPlace = useNavigationType() === "REPLACE"
  const last = useRef(key)
  useEffect(() => {
    if (last.current !== key && !isInPlace && !main.current?.contains(document.activeElement))
      main.current?.focus({ preventScroll: true })
    last.current = key
  }, [key, isInPlace])
  return main
}
