import "./frame.css"
import { useQuery } from "@tanstack/react-query"
import { Activity, FlaskConical, GitCompareArrows, ListChecks, LogOut, Moon, ScrollText, Sun } from "lucide-react"
import { type ReactNode, useEffect, useMemo, useRef } from "react"
import { Link, Navigate, Outlet, ScrollRestoration, useLocation } from "react-router"
import { statusQuery } from "../data/queries.ts"
import { isRefusedToken, reportStart } from "../data/request.ts"
import { Loading } from "../ui/states.tsx"
import { Glyph, QUADRANTS } from "../ui/verdict.tsx"
import { common } from "../ui/words.ts"
import { type Access, AccessContext, DEFAULT_PROJECT } from "./access.ts"
import { locale, switchLanguage } from "./language.ts"
import { endSession } from "./session.ts"
import { settings } from "./settings.ts"
import { SignIn } from "./sign-in.tsx"
import { useFocusOnArrival, useIsOthersAddress } from "./use-arrival.ts"
import { w } from "./words.ts"

/** A revoked token takes its pages off the screen within this time, even if nobody touches them. */
const CHECK_TOKEN_MS = 5000

const PAGES = [
  { name: "evaluations", Icon: FlaskConical, holds: /^\/evaluations|^\/runs\?(.*&)?evaluation=/ },
  { name: "compare", Icon: GitCompareArrows, holds: /^\/compare/ },
  { name: "production", Icon: Activity, holds: /^\/(production|runs(?!\?(.*&)?evaluation=))/ },
  { name: "review", Icon: ListChecks, holds: /^\/review/ },
  { name: "policy", Icon: ScrollText, holds: /^\/policy/ },
] as const

/** A report reaches its one comparison from the evaluation. */
const IN_A_REPORT = PAGES.slice(0, 1)

export function Frame(): ReactNode {
  const { pathname, search } = useLocation()
  const hasToken = settings.token.use() !== undefined
  const { data, error, isFetched } = useQuery({
    ...statusQuery,
    enabled: !reportStart,
    refetchInterval: hasToken && CHECK_TOKEN_MS,
    refetchIntervalInBackground: true,
    refetchOnWindowFocus: hasToken && "always",
  })
  const signedOut = isRefusedToken(error)
  const status = signedOut ? undefined : data
  const { project = DEFAULT_PROJECT, scope = "write" } = status ?? {}
  const access = useMemo((): Access => ({ project, scope, hasToken }), [project, scope, hasToken])
  const isOthers = useIsOthersAddress(status !== undefined)
  const main = useFocusOnArrival()
  const pages = reportStart ? IN_A_REPORT : PAGES
  return (
    <AccessContext value={access}>
      <header className="top">
        <Link
          to={pathname + search}
          className="button skip"
          onClick={(event) => {
            event.preventDefault()
            main.current?.focus()
          }}
        >
          {w.skip}
        </Link>
        <Link to="/" className="brand">
          <span className="logo" aria-hidden>
            {QUADRANTS.map((verdict) => (
              <Glyph key={verdict} verdict={verdict} plain />
            ))}
          </span>
          nofluke
        </Link>
        {status && (
          <p className="project" title={`${w.project} ${project}`}>
            <span className="muted">{w.project} </span>
            <span className="clip">{project}</span>
            {scope === "read" && <span className="tag">{w.readOnly}</span>}
          </p>
        )}
        <nav aria-label={w.pages}>
          {!signedOut &&
            pages.map(({ name, Icon, holds }) => (
              <Link key={name} to={`/${name}`} aria-current={holds.test(pathname + search) ? "page" : undefined}>
                <Icon aria-hidden />
                {common[name]}
              </Link>
            ))}
        </nav>
        <Preferences signedIn={!signedOut} />
      </header>
      <main tabIndex={-1} ref={main}>
        {isOthers ? (
          <Navigate replace to="/" />
        ) : signedOut ? (
          <SignIn />
        ) : reportStart || isFetched ? (
          <Outlet />
        ) : (
          <Loading />
        )}
      </main>
      <ScrollRestoration />
    </AccessContext>
  )
}

/** A switch of language draws the whole app anew, which would take the focus off the switch. */
let hasJustSwitched = false

function Preferences({ signedIn }: { signedIn: boolean }): ReactNode {
  const theme = settings.theme.use()
  const token = settings.token.use()
  const isDark = theme ? theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches
  const [otherTheme, otherLanguage] = [isDark ? "light" : "dark", locale() === "en" ? "zh-CN" : "en"] as const
  const languageSwitch = useRef<HTMLButtonElement>(null)
  useEffect(() => {
    if (hasJustSwitched) languageSwitch.current?.focus()
    hasJustSwitched = false
  }, [])
  const onSwitch = (): void => {
    hasJustSwitched = true
    switchLanguage(otherLanguage)
  }
  return (
    <div className="inline">
      <button type="button" className="quiet" lang={otherLanguage} ref={languageSwitch} onClick={onSwitch}>
        {w.otherLanguage}
      </button>
      <button type="button" className="quiet" title={w[otherTheme]} onClick={() => settings.theme.set(otherTheme)}>
        {isDark ? <Sun aria-hidden /> : <Moon aria-hidden />}
      </button>
      {signedIn && token && !reportStart && (
        <button type="button" className="quiet sign-out" aria-label={w.signOut} onClick={endSession}>
          <LogOut aria-hidden />
          <span>{w.signOut}</span>
        </button>
      )}
    </div>
  )
}
