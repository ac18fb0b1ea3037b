import { useMutation, useQuery } from "@tanstack/react-query"
import { Activity, FlaskConical, GitCompareArrows, ListChecks, LogOut, Moon, ScrollText, Sun } from "lucide-react"
import { type ReactNode, useState } from "react"
import { Link, Outlet, ScrollRestoration, useLocation } from "react-router"
import { queryClient, statusQuery } from "../data/queries.ts"
import { isRefusedToken, RequestError, reportStart, request } from "../data/request.ts"
import { useTitle } from "../ui/page-head.tsx"
import { Notice } from "../ui/states.tsx"
import { Glyph, QUADRANTS } from "../ui/verdict.tsx"
import { common } from "../ui/words.ts"
import { locale, switchLanguage } from "./language.ts"
import { settings } from "./settings.ts"
import { w } from "./words.ts"

async function signIn(token: string): Promise<void> {
  // No server has such a token, and a header could not carry it.
  if (!/^[!-~]+$/.test(token)) throw new RequestError(w.wrongToken, 401)
  await request("api/status", { token })
  settings.token.set(token)
  await queryClient.resetQueries()
}

function SignIn(): ReactNode {
  const [token, setToken] = useState("")
  const { mutate, error, isPending } = useMutation({ mutationFn: signIn })
  useTitle(w.signIn)
  return (
    <form className="card narrow" action={() => mutate(token.trim())}>
      <h1>{w.signIn}</h1>
      <p className="muted">{w.tokenHelp}</p>
      <label className="field">
        {w.token}
        <input
          type="password"
          autoComplete="current-password"
          required
          value={token}
          onChange={(event) => setToken(event.target.value)}
        />
      </label>
      {error && (
        <Notice tone="bad" alert>
          {isRefusedToken(error) ? w.wrongToken : error.message}
        </Notice>
      )}
      <button type="submit" className="button primary" disabled={isPending}>
        {w.signIn}
      </button>
    </form>
  )
}

const PAGES = [
  { name: "evaluations", Icon: FlaskConical, holds: /^\/evaluations/ },
  { name: "compare", Icon: GitCompareArrows, holds: /^\/compare/ },
  { name: "production", Icon: Activity, holds: /^\/(production|runs)/ },
  { name: "review", Icon: ListChecks, holds: /^\/review/ },
  { name: "policy", Icon: ScrollText, holds: /^\/policy/ },
] as const

/** A report reaches its one comparison from the evaluation. */
const IN_A_REPORT = PAGES.slice(0, 1)

export function Frame(): ReactNode {
  const { pathname } = useLocation()
  const { error } = useQuery({ ...statusQuery, enabled: !reportStart })
  const signedOut = isRefusedToken(error)
  const pages = reportStart ? IN_A_REPORT : PAGES
  return (
    <>
      <header className="top">
        <button type="button" className="button skip" onClick={() => document.querySelector("main")?.focus()}>
          {w.skip}
        </button>
        <Link to="/" className="brand">
          <span className="logo" aria-hidden>
            {QUADRANTS.map((verdict) => (
              <Glyph key={verdict} verdict={verdict} plain />
            ))}
          </span>
          nofluke
        </Link>
        <nav aria-label={w.pages}>
          {!signedOut &&
            pages.map(({ name, Icon, holds }) => (
              <Link key={name} to={`/${name}`} aria-current={holds.test(pathname) ? "page" : undefined}>
                <Icon aria-hidden />
                {common[name]}
              </Link>
            ))}
        </nav>
        <Preferences signedIn={!signedOut} />
      </header>
      <main tabIndex={-1}>{signedOut ? <SignIn /> : <Outlet />}</main>
      <ScrollRestoration />
    </>
  )
}

function Preferences({ signedIn }: { signedIn: boolean }): ReactNode {
  const theme = settings.theme.use()
  const token = settings.token.use()
  const isDark = theme ? theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches
  const [otherTheme, otherLanguage] = [isDark ? "light" : "dark", locale() === "en" ? "zh-CN" : "en"] as const
  const signOut = (): void => {
    settings.token.set(undefined)
    queryClient.resetQueries()
  }
  return (
    <div className="inline">
      <button type="button" className="quiet" lang={otherLanguage} onClick={() => switchLanguage(otherLanguage)}>
        {w.otherLanguage}
      </button>
      <button type="button" className="quiet" title={w[otherTheme]} onClick={() => settings.theme.set(otherTheme)}>
        {isDark ? <Sun aria-hidden /> : <Moon aria-hidden />}
      </button>
      {signedIn && token && !reportStart && (
        <button type="button" className="quiet" onClick={signOut}>
          <LogOut aria-hidden />
          {w.signOut}
        </button>
      )}
    </div>
  )
}
