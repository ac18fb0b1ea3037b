import { QueryClientProvider } from "@tanstack/react-query"
import { type ReactNode, useLayoutEffect } from "react"
import { createHashRouter, Link, Navigate, type RouteObject, RouterProvider, useRouteError } from "react-router"
import { ComparePage } from "../compare/compare-page.tsx"
import { SideBySidePage } from "../compare/side-by-side-page.tsx"
import { queryClient } from "../data/queries.ts"
import { reportStart } from "../data/request.ts"
import { EvaluationPage } from "../evaluation/evaluation-page.tsx"
import { EvaluationsPage } from "../evaluation/evaluations-page.tsx"
import { DraftRunPage } from "../policy/draft-run-page.tsx"
import { PolicyPage } from "../policy/policy-page.tsx"
import { ProductionPage } from "../production/production-page.tsx"
import { ReviewPage } from "../review/review-page.tsx"
import { RunPage } from "../run/run-page.tsx"
import { RunsPage } from "../runs/runs-page.tsx"
import { Empty } from "../ui/states.tsx"
import { Frame } from "./frame.tsx"
import { locale } from "./language.ts"
import { watchSession } from "./session.ts"
import { owner, settings } from "./settings.ts"
import { ForWriters } from "./sign-in.tsx"
import { w } from "./words.ts"

const SERVED: RouteObject[] = [
  { path: "/production", Component: ProductionPage },
  { path: "/runs/:id", Component: RunPage },
  {
    path: "/review",
    element: (
      <ForWriters>
        <ReviewPage />
      </ForWriters>
    ),
  },
  { path: "/policy", Component: PolicyPage },
  { path: "/policy/runs/:id", Component: DraftRunPage },
  { path: "/policy/evaluations/:evaluation/run", Component: DraftRunPage },
]

const PAGES: RouteObject[] = [
  { path: "/", element: <Navigate replace to={reportStart ?? "/evaluations"} /> },
  { path: "/evaluations", Component: EvaluationsPage },
  { path: "/evaluations/:evaluation", Component: EvaluationPage },
  { path: "/evaluations/:evaluation/run", Component: RunPage },
  { path: "/runs", Component: RunsPage },
  { path: "/compare", Component: ComparePage },
  { path: "/compare/runs", Component: SideBySidePage },
  ...(reportStart ? [] : SERVED),
  { path: "*", Component: NoPage },
]

const router = createHashRouter([{ Component: Frame, children: [{ ErrorBoundary: BrokenPage, children: PAGES }] }])

if (!reportStart) watchSession(() => queryClient.clear())

export function App(): ReactNode {
  settings.token.use()
  settings.language.use()
  const [lang, theme] = [locale(), settings.theme.use()]
  useLayoutEffect(() => {
    document.documentElement.lang = lang
    document.documentElement.dataset.theme = theme ?? "system"
  }, [lang, theme])
  return (
    <QueryClientProvider client={queryClient}>
      <RouterProvider key={`${lang} ${owner()}`} router={router} />
    </QueryClientProvider>
  )
}

function NoPage(): ReactNode {
  return (
    <Empty title={w.noPage} help={w.noPageHelp} whole>
      <Link className="button" to="/">
        {w.firstPage}
      </Link>
    </Empty>
  )
}

function BrokenPage(): ReactNode {
  return (
    <Empty title={w.broken} help={w.brokenHelp} whole>
      <code>{String(useRouteError())}</code>
    </Empty>
  )
}
