import type { ReactNode } from "react"
import { useNavigate } from "react-router"
import { DAY } from "../../src/base/duration.ts"
import type { Message } from "../../src/base/message.ts"
import { say } from "../../src/messages/language.ts"
import { hasCode } from "../../src/messages/message.ts"
import type { TrendBucket, Trends } from "../../src/server/contract.ts"
import { withQuery } from "../app/paths.ts"
import { useView } from "../app/use-view.ts"
import { Card } from "../ui/card.tsx"
import { Chart, LineLegend } from "../ui/chart.tsx"
import {
  clock,
  count,
  day,
  dollars,
  duration,
  joined,
  known,
  moment,
  percent,
  roundPercent,
  score,
} from "../ui/format.ts"
import type { ChartProps, Series } from "../ui/series.ts"
import { Empty } from "../ui/states.tsx"
import { TONES, VERDICTS, VerdictCounts } from "../ui/verdict.tsx"
import { common, verdicts } from "../ui/words.ts"
import { Headline } from "./section.tsx"
import { w } from "./words.ts"

const MEANS_SHOWN = 3

/** What all the charts share. A click on a bar lists the runs of that moment. */
function useAxis({ buckets, from, to, bucketMs }: Trends): Pick<ChartProps, "at" | "tick" | "title" | "onPick"> {
  const navigate = useNavigate()
  const { service } = useView().view
  const iso = (time: number): string => new Date(time).toISOString()
  return {
    at: buckets.map(({ start }) => start),
    tick: to - from > 2 * DAY ? day : clock,
    title: moment,
    onPick: (start) => navigate(withQuery("/runs", { service, from: iso(start), to: iso(start + bucketMs) })),
  }
}

export function VerdictTrend({ trends }: { trends: Trends }): ReactNode {
  const { buckets, total, from, to } = trends
  const series = VERDICTS.filter((verdict) => total.verdicts[verdict]).map((verdict) => ({
    name: verdicts[verdict],
    tone: TONES[verdict],
    values: buckets.map((bucket) => bucket.verdicts[verdict] ?? 0),
  }))
  return (
    <Card title={w.verdicts} aside={<VerdictCounts counts={total.verdicts} named />} className="tall">
      <Headline figure={count(total.runs)}>{joined(common.allRuns, `${moment(from)} – ${moment(to)}`)}</Headline>
      <Chart label={w.verdicts} kind="bars" {...useAxis(trends)} series={series} format={count} />
    </Card>
  )
}

/** A judge's score is named for its question, model and version. The question is enough where it is the only one. */
export function scoreName(name: Message, all: readonly Message[]): string {
  if (!hasCode(name, "judge_series")) return say(name)
  const { question } = name.values
  const alike = all.filter((one) => hasCode(one, "judge_series") && one.values.question === question)
  return alike.length > 1 ? say(name) : question
}

export function MeasureTrends({ trends }: { trends: Trends }): ReactNode {
  const { buckets, total } = trends
  const axis = useAxis(trends)
  const line = (name: string, value: (bucket: TrendBucket) => number | undefined): Series => ({
    name,
    values: buckets.map(value),
  })
  const broke = ({ broke }: TrendBucket): number | undefined => (broke.runs > 0 ? broke.hits / broke.runs : undefined)
  const cost = ({ cost }: TrendBucket): number | undefined => cost && cost.total / cost.runs
  const all = Object.values(trends.series)
  const names = Object.entries(trends.series).map(([id, name]) => [id, scoreName(name, all)] as const)
  const scores = names.map(([id, name]) => line(name, (bucket) => bucket.scores[id]?.mean))
  const latencies = [line(w.median, ({ latency }) => latency?.median), line("p95", ({ latency }) => latency?.p95)]
  const card = (
    title: string,
    series: Series[],
    head: ReactNode,
    chart: Pick<ChartProps, "format" | "scale" | "top">,
    empty?: ReactNode,
  ): ReactNode => (
    <Card title={title} aside={series.length > 1 && <LineLegend series={series} />}>
      {series.some(({ values }) => values.some((value) => value !== undefined)) ? (
        <>
          {head}
          <Chart label={title} kind="lines" {...axis} series={series} {...chart} />
        </>
      ) : (
        (empty ?? <p className="empty muted">{w.notRecorded}</p>)
      )}
    </Card>
  )
  return (
    <div className="tiles">
      {card(
        w.broke,
        [{ ...line(w.broke, broke), tone: "warn" }],
        <Headline figure={known(broke(total), percent)}>{common.part(total.broke.hits, total.broke.runs)}</Headline>,
        { format: percent, scale: roundPercent },
      )}
      {card(
        w.scores,
        scores,
        <div className="inline means">
          {names.slice(0, MEANS_SHOWN).map(([id, name]) => (
            <Headline key={id} figure={known(total.scores[id]?.mean, (mean) => mean.toFixed(2))}>
              {name}
            </Headline>
          ))}
        </div>,
        { format: score, top: scores.every(({ values }) => values.every((value = 0) => value <= 1)) ? 1 : undefined },
        <Empty title={w.noScores} help={w.noScoresHelp} />,
      )}
      {card(
        common.cost,
        [line(common.cost, cost)],
        <Headline figure={known(cost(total), dollars)}>
          {joined(w.perRun, `${known(total.cost?.total, dollars)} ${w.inAll}`, common.runs(total.cost?.runs ?? 0))}
        </Headline>,
        { format: dollars },
      )}
      {card(
        w.latency,
        latencies,
        <Headline figure={known(total.latency?.median, duration)}>
          {joined(w.median, `p95 ${known(total.latency?.p95, duration)}`)}
        </Headline>,
        { format: duration, scale: (ms) => `${ms / 1000} s` },
      )}
    </div>
  )
}
