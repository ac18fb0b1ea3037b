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
    const change = (change: View): void => {
      // A pause in typing may end before the page is drawn for the last change, or after a link has led away.
      const now = new URL(location.hash.slice(1), "http://page")
      if (now.pathname !== new URL(pathname, now).pathname) return
      const to = withQuery(pathname, { ...Object.fromEntries(now.searchParams), ...change })
      navigate(to, { replace: true, preventScrollReset: true })
    }
    return { view, linkTo, change }
  }, [pathname, search, navigate])
}

export interface Toggle {
  to: string
  "aria-current": boolean
  preventScrollReset: true
}

/** Makes the properties of a link that sets some filters, or takes them off where they are all set. */
export function useToggle(): (filters: View) => Toggle {
  const { view, linkTo } = useView()
  return (filters) => {
    const on = Object.entries(filters).every(([name, value]) => view[name] === value)
    const off = Object.fromEntries(Object.keys(filters).map((name) => [name, undefined]))
    return { to: linkTo(on ? off : filters), "aria-current": on, preventScrollReset: true }
  }
}
