import { type ReactNode, useState } from "react"
import { Link } from "react-router"
import { apiPaths } from "../../src/base/api-paths.ts"
import type { Evaluation, History, HistoryEntry } from "../../src/server/contract.ts"
import { paths } from "../app/paths.ts"
import { useAnswer } from "../data/queries.ts"
import { Card } from "../ui/card.tsx"
import { count, day, joined, known, moment, percent, roundPercent } from "../ui/format.ts"
import { Fold } from "../ui/long-text.tsx"
import { Failed } from "../ui/states.tsx"
import { Table } from "../ui/table.tsx"
import { Badge, GateBadge, Mark } from "../ui/verdict.tsx"
import { common } from "../ui/words.ts"
import { originOf, ratesOf, shortCommit } from "./headings.ts"
import { RateCell } from "./rate-cell.tsx"
import { w } from "./words.ts"

const AT_FIRST = 30
/** The most that the API gives. */
const MOST = 1000
const NAMES_SHOWN = 5
const TICKS = 4

type Kind = "pass" | "clean"

interface Point {
  entry: HistoryEntry
  rate?: number
  /** Why it cannot be compared with the others. Empty for a point on the line. */
  apart: string
}

function pointOf(entry: HistoryEntry, kind: Kind, policy: string | undefined): Point {
  const { summary, filtered, unreadable } = entry
  if (!summary) return { entry, apart: w.unfinished }
  const { rate, unscored } = ratesOf(entry)[kind]
  const apart = joined(
    filtered && w.filtered,
    unscored > 0 && w.unscored(unscored),
    unreadable !== undefined && w.unreadableShort(unreadable),
    rate === undefined ? w.withoutRate : kind === "clean" && entry.policy !== policy && w.otherPolicy,
  )
  return { entry, rate, apart }
}

/** The evaluations of this one's suite and agent. Those under the guard are a history of their own. */
export function HistoryCard({ evaluation }: { evaluation: Evaluation }): ReactNode {
  const [limit, setLimit] = useState(AT_FIRST)
  const { data, error, refetch } = useAnswer<History>(apiPaths.history(evaluation.id, limit), { keep: true })
  if (!data || data.evaluations.length < 2) return <Failed error={error} refetch={refetch} />
  const { id, policy, guarded, conclusion } = evaluation
  const hasClean = conclusion?.summary.asked.process ?? data.evaluations.some((one) => one.summary?.asked.process)
  const kind = hasClean ? "clean" : "pass"
  const points = data.evaluations.map((entry) => pointOf(entry, kind, policy))
  const hasRates = points.some(({ rate }) => rate !== undefined)
  const legend = hasRates && (
    <span className="legend">
      <span>
        <i className="point" />
        {hasClean ? common.cleanPassRate : common.passRate}
      </span>
      {points.some(({ apart }) => apart) && (
        <span>
          <i className="point apart" />
          {w.notComparable}
        </span>
      )}
      {points.some(({ entry }) => entry.firstWrong) && (
        <span>
          <Mark tone="bad" />
          {w.firstWrong}
        </span>
      )}
    </span>
  )
  return (
    <Card title={joined(w.history, guarded && w.guarded)} aside={legend} className="history">
      <Failed error={error} refetch={refetch} />
      {hasRates && <Plot points={points.toReversed()} current={id} />}
      <Fold summary={w.historyTable(points.length)} open={!hasRates}>
        {() => (
          <Table
            label={w.history}
            texts={[w.evaluation, w.gate, w.firstWrong]}
            numbers={[common.passRate, common.cleanPassRate, common.allRuns]}
            rows={points.map((point) => ({ key: point.entry.id, cells: cellsOf(point, id) }))}
          />
        )}
      </Fold>
      {data.more && limit < MOST && (
        <button type="button" className="button" onClick={() => setLimit(Math.min(MOST, 4 * limit))}>
          {w.older}
        </button>
      )}
    </Card>
  )
}

/** Its points are links, which the chart library cannot draw. The table says the same to keyboards and screen readers. */
function Plot({ points, current }: { points: Point[]; current: string }): ReactNode {
  const x = (at: number): number => (100 * (at + 0.5)) / points.length
  const line = points.flatMap(({ rate, apart }, at) =>
    apart || rate === undefined ? [] : `${x(at)},${100 * (1 - rate)}`,
  )
  const every = Math.ceil(points.length / TICKS)
  return (
    <div className="history-plot" aria-hidden>
      {[0, 0.5, 1].map((level) => (
        <span key={level} className="level" style={{ bottom: `${100 * level}%` }}>
          <span>{roundPercent(level)}</span>
        </span>
      ))}
      <svg viewBox="0 0 100 100" preserveAspectRatio="none" aria-hidden>
        <polyline points={line.join(" ")} />
      </svg>
      {points.map(({ entry, rate, apart }, at) => {
        const figure = rate === undefined ? undefined : percent(rate)
        return (
          <Link
            key={entry.id}
            to={paths.evaluation(entry.id)}
            tabIndex={-1}
            aria-current={entry.id === current}
            data-point={entry.id}
            title={[joined(figure, apart), moment(entry.createdAt), originOf(entry), firstWrongText(entry)]
              .filter(Boolean)
              .join("\n")}
          >
            {rate === undefined ? (
              <span className="no-rate">?</span>
            ) : (
              <i className={apart ? "point apart" : "point"} style={{ bottom: `${100 * rate}%` }}>
                <span className={points.length <= 2 * TICKS || entry.id === current ? "shown" : undefined}>
                  {figure}
                </span>
              </i>
            )}
            {entry.firstWrong && <Mark tone="bad" />}
            {(points.length - 1 - at) % every === 0 && (
              <span className="tick">{shortCommit(entry) ?? day(Date.parse(entry.createdAt))}</span>
            )}
          </Link>
        )
      })}
    </div>
  )
}

function firstWrongText({ firstWrong }: HistoryEntry): string {
  const named = (names: string[] = [], word: (names: string) => string): string | false =>
    names.length > 0 &&
    word(names.slice(0, NAMES_SHOWN).join(", ")) +
      (names.length > NAMES_SHOWN ? w.andMore(names.length - NAMES_SHOWN) : "")
  return joined(named(firstWrong?.cases, common.case), named(firstWrong?.rules, w.rule))
}

function cellsOf({ entry, apart }: Point, current: string): ReactNode[] {
  const { pass, clean } = ratesOf(entry)
  return [
    <Link key="name" to={paths.evaluation(entry.id)} aria-current={entry.id === current && "page"}>
      <span className="link">{moment(entry.createdAt)}</span>
      <p className="note">{joined(entry.id, originOf(entry))}</p>
      {apart && <p className="note warn toned">{w.notComparableAs(apart)}</p>}
    </Link>,
    <GateOrUnfinished key="gate" gate={entry.gate} />,
    firstWrongText(entry),
    <RateCell key="pass" {...pass} />,
    <RateCell key="clean" {...clean} />,
    known(entry.runs, count),
  ]
}

export function GateOrUnfinished({ gate }: Pick<HistoryEntry, "gate">): ReactNode {
  return gate ? <GateBadge status={gate} /> : <Badge tone="none">{w.unfinished}</Badge>
}
