import { useMemo } from "react"
import { useLocation, useNavigate } from "react-router"
import { withQuery } from "./paths.ts"

export type View = Record<string, string | undefined>

export interface ViewState {
  view: View
  /** The address of this page with some of its query changed. */
  linkTo(change: View): string
  /** Changes the address in place, as typing should not fill the history. */
  change(change: View): void
}

/** All that selects what a page shows is in its address. */
export function useView(): ViewState {
  const { pathname, search } = useLocation()
  const navigate = useNavigate()
  return useMemo(() => {
    const view: View = Object.fromEntries(new URLSearchParams(search))
    const linkTo = (change: View): string => withQuery(pathname, { ...view, ...change })
    return { view, linkTo, change: (change) => navigate(linkTo(change), { replace: true, preventScrollReset: true }) }
  }, [pathname, search, navigate])
}
