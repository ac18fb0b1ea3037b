import type { ReactNode } from "react"
import { withQuery } from "../app/paths.ts"
import { useView } from "../app/use-view.ts"
import { useAnswer } from "../data/queries.ts"
import { Select } from "../ui/controls.tsx"
import { Empty, Loaded } from "../ui/states.tsx"
import { common } from "../ui/words.ts"
import { Judged, type Measured, Users } from "./breakdown.tsx"
import { Groups } from "./groups.tsx"
import { Guard } from "./guard.tsx"
import { Incidents } from "./incidents.tsx"
import { JudgeSpend, type Signals } from "./judge-spend.tsx"
import { ProductionModes } from "./modes.tsx"
import { NoTraffic, ProductionHead } from "./section.tsx"
import { MeasureTrends, VerdictTrend } from "./trends.tsx"
import { w } from "./words.ts"

export function ProductionPage(): ReactNode {
  const { view, change } = useView()
  const { span = "14d", service } = view
  const trends = useAnswer<Measured>(withQuery("api/trends", { span, service }), { keep: true, live: () => true })
  const signals = useAnswer<Signals>("api/signals", { live: () => true })
  const spans = [
    ...[1, 24].map((hours) => [`${hours}h`, w.hours(hours)] as const),
    ...[7, 14, 30, 90].map((days) => [`${days}d`, w.days(days)] as const),
  ]
  const services = (trends.data?.services ?? []).map((name) => [name, name] as const)
  const isUnused = trends.data?.runs === 0 && !service
  return (
    <>
      <ProductionHead>
        <Select
          label={w.service}
          value={service}
          options={[["", common.all], ...services]}
          onChange={(service) => change({ service, baseline: undefined })}
        />
        <Select
          label={w.period}
          value={span}
          options={spans}
          onChange={(span) => change({ span, baseline: undefined })}
        />
      </ProductionHead>
      {isUnused ? (
        <NoTraffic />
      ) : (
        <div className="with-side overview">
          <aside className="stack">
            <Loaded query={signals}>
              {(signals) => (
                <>
                  <Incidents {...signals} />
                  <JudgeSpend judge={signals.judge} />
                </>
              )}
            </Loaded>
            {trends.data && <Judged trends={trends.data} />}
          </aside>
          <div className="stack">
            <Loaded query={trends}>
              {(trends) =>
                trends.runs === 0 ? (
                  <Empty title={w.noneInPeriod} />
                ) : (
                  <>
                    <VerdictTrend trends={trends} />
                    <ProductionModes from={trends.from} to={trends.to} />
                    <div className="tiles">
                      <Guard trends={trends} />
                      <MeasureTrends trends={trends} />
                      <Users trends={trends} />
                    </div>
                    <Groups from={trends.from} to={trends.to} judgedRules={trends.judgedRules} />
                  </>
                )
              }
            </Loaded>
          </div>
        </div>
      )}
    </>
  )
}
