import { Fragment, type ReactNode } from "react"
import { Link, useNavigate } from "react-router"
import { DAY } from "../../src/base/duration.ts"
import type { Message } from "../../src/base/message.ts"
import { say } from "../../src/messages/language.ts"
import { hasCode } from "../../src/messages/message.ts"
import type { TrendBucket, Trends } from "../../src/server/contract.ts"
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
import { Glyph, TONES, VERDICTS } from "../ui/verdict.tsx"
import { common, verdicts } from "../ui/words.ts"
import { type Measured, Rules } from "./breakdown.tsx"
import { between, useRunsOf } from "./links.ts"
import { Headline } from "./section.tsx"
import { figures, w } from "./words.ts"

/** What all the charts share. A click on a bar lists the runs of that moment. */
function useAxis({ buckets, from, to, bucketMs }: Trends): Pick<ChartProps, "at" | "tick" | "title" | "onPick"> {
  const navigate = useNavigate()
  const runsOf = useRunsOf({ from, to })
  return {
    at: buckets.map(({ start }) => start),
    tick: to - from > 2 * DAY ? day : clock,
    title: moment,
    onPick: (start) => navigate(runsOf(between(Math.max(from, start), Math.min(to, start + bucketMs)))),
  }
}

export function VerdictTrend({ trends }: { trends: Trends }): ReactNode {
  const { buckets, total, from, to } = trends
  const runsOf = useRunsOf(trends)
  const seen = VERDICTS.filter((verdict) => total.verdicts[verdict])
  const legend = (
    <span className="legend">
      {seen.map((verdict) => (
        <span key={verdict}>
          <Glyph verdict={verdict} />
          <Link className="link" to={runsOf({ verdict })}>
            {verdicts[verdict]} <b>{count(total.verdicts[verdict] ?? 0)}</b>
          </Link>
        </span>
      ))}
    </span>
  )
  const unscoredNote = total.brokeUnscored > 0 && (
    <Link className="link" to={runsOf({ verdict: "unscored", process: "fail" })}>
      {w.brokeUnscored(total.brokeUnscored)}
    </Link>
  )
  const series = seen.map((verdict) => ({
    name: verdicts[verdict],
    tone: TONES[verdict],
    values: buckets.map((bucket) => bucket.verdicts[verdict] ?? 0),
  }))
  return (
    <Card title={w.verdicts} aside={legend} note={unscoredNote} className="tall">
      <Headline figure={count(total.runs)} to={runsOf()}>
        {joined(common.allRuns, `${moment(from)} – ${moment(to)}`)}
      </Headline>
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

export function MeasureTrends({ trends }: { trends: Measured }): ReactNode {
  const { buckets, total, judgedRules, posted } = trends
  const runsOf = useRunsOf(trends)
  const axis = useAxis(trends)
  const line = (name: string, value: (bucket: TrendBucket) => number | undefined): Series => ({
    name,
    values: buckets.map(value),
  })
  const broke = ({ broke }: TrendBucket): number | undefined => (broke.runs > 0 ? broke.hits / broke.runs : undefined)
  const cost = ({ cost }: TrendBucket): number | undefined => cost && cost.total / cost.runs
  const down = ({ thumbsDown }: TrendBucket): number | undefined => thumbsDown && thumbsDown.hits / thumbsDown.runs
  // Left to itself, a scale that nears 100% would go on to 150%.
  const shares = (share: typeof broke): Pick<ChartProps, "format" | "scale" | "top"> => ({
    format: percent,
    scale: roundPercent,
    top: buckets.some((bucket) => (share(bucket) ?? 0) > 0.6) ? 1 : undefined,
  })
  const all = Object.values(trends.series)
  const names = Object.entries(trends.series).map(([id, name]) => [id, scoreName(name, all)] as const)
  const scores = names.map(([id, name]) => line(name, (bucket) => bucket.scores[id]?.mean))
  const latencies = [line(w.median, ({ latency }) => latency?.median), line("p95", ({ latency }) => latency?.p95)]
  const card = (
    title: string,
    series: Series[],
    head: ReactNode,
    chart: Pick<ChartProps, "format" | "scale" | "top">,
    { empty, note }: { empty?: ReactNode; note?: ReactNode } = {},
  ): ReactNode => (
    <Card title={title} note={note} aside={series.length > 1 && <LineLegend series={series} />}>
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
  const unchecked = total.runs - total.broke.runs
  const brokeNote = [
    judgedRules.length > 0 && w.judgedRules(judgedRules),
    total.broke.runs > 0 && unchecked > 0 && w.unchecked(unchecked),
  ]
  const uncosted = total.runs - (total.cost?.runs ?? 0)
  const postedScores = posted.length > 0 && (
    <dl className="facts">
      {posted.map(({ name, runs, mean }) => (
        <Fragment key={name}>
          <dt>{name}</dt>
          <dd>{joined(mean === undefined ? w.noValue : w.mean(score(mean)), common.runs(runs))}</dd>
        </Fragment>
      ))}
    </dl>
  )
  const isJudged = trends.judging.some(({ status, reason }) => status !== "skipped" || reason)
  const hasFeedback = total.thumbsDown !== undefined || posted.length > 0
  return (
    <>
      {card(
        w.broke,
        [{ ...line(w.broke, broke), tone: "warn" }],
        <Headline figure={known(broke(total), percent)}>{common.part(total.broke.hits, total.broke.runs)}</Headline>,
        shares(broke),
        { empty: <p className="empty muted">{w.noRuleChecked}</p>, note: brokeNote.filter(Boolean).join(w.space) },
      )}
      <Rules trends={trends} />
      {total.thumbsDown &&
        card(
          w.feedback,
          [{ ...line(figures.thumbsDown, down), tone: "bad" }],
          <Headline figure={known(down(total), percent)} to={runsOf({ feedback: "down" })}>
            {w.thumbsDown(total.thumbsDown.hits, total.thumbsDown.runs)}
          </Headline>,
          shares(down),
        )}
      {postedScores && <Card title={w.posted}>{postedScores}</Card>}
      {(scores.length > 0 || !hasFeedback) &&
        card(
          w.scores,
          scores,
          <div className="inline means">
            {names.map(([id, name]) => (
              <Headline key={id} figure={known(total.scores[id]?.mean, (mean) => mean.toFixed(2))}>
                {name}
              </Headline>
            ))}
          </div>,
          { format: score, top: scores.every(({ values }) => values.every((value = 0) => value <= 1)) ? 1 : undefined },
          { empty: <Empty title={w.noScores} help={isJudged ? w.noScoresJudged : w.noScoresHelp} /> },
        )}
      {card(
        common.cost,
        [line(common.cost, cost)],
        <Headline figure={known(cost(total), dollars)}>
          {joined(w.perRun, w.inAll(known(total.cost?.total, dollars)), common.runs(total.cost?.runs ?? 0))}
        </Headline>,
        { format: dollars },
        { empty: <p className="empty muted">{w.costUnknown}</p>, note: uncosted > 0 && w.uncosted(uncosted) },
      )}
      {card(
        w.latency,
        latencies,
        <Headline figure={known(total.latency?.median, duration)}>
          {joined(w.median, `p95 ${known(total.latency?.p95, duration)}`)}
        </Headline>,
        { format: duration, scale: (ms) => w.seconds(ms / 1000) },
      )}
    </>
  )
}
