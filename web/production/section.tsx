import "./production.css"
import type { ReactNode } from "react"
import { Link, useLocation } from "react-router"
import { Tabs } from "../ui/controls.tsx"
import { PageHead } from "../ui/page-head.tsx"
import { Empty } from "../ui/states.tsx"
import { common } from "../ui/words.ts"
import { w } from "./words.ts"

/** `to` lists the runs that the figure counts. */
export function Headline({ figure, to, children }: { figure: string; to?: string; children?: ReactNode }): ReactNode {
  return (
    <p className="inline headline-figure">
      <span className="figure">
        {to ? (
          <Link className="link" to={to}>
            {figure}
          </Link>
        ) : (
          figure
        )}
      </span>
      <span className="note">{children}</span>
    </p>
  )
}

export function ProductionHead({ children }: { children?: ReactNode }): ReactNode {
  const { pathname } = useLocation()
  const tabs = [
    { name: w.overview, to: "/production" },
    { name: common.allRuns, to: "/runs" },
  ].map((tab) => ({ ...tab, on: tab.to === pathname }))
  return (
    <PageHead title={common.production} badge={<Tabs label={common.production} tabs={tabs} />}>
      {children}
    </PageHead>
  )
}

export function NoTraffic(): ReactNode {
  const server = new URL(".", location.href).href.replace(/\/$/, "")
  return <Empty title={w.none} help={w.noneHelp} commands={[`export OTEL_EXPORTER_OTLP_ENDPOINT=${server}`]} />
}
