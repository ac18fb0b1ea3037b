import type { ReactNode } from "react"
import { Link } from "react-router"
import { groupBy } from "../../src/base/collections.ts"
import type { Trends } from "../../src/server/contract.ts"
import { Card } from "../ui/card.tsx"
import { count } from "../ui/format.ts"
import { Fold } from "../ui/long-text.tsx"
import { Meter } from "../ui/meter.tsx"
import { Prose } from "../ui/prose.tsx"
import type { Tone } from "../ui/verdict.tsx"
import { common } from "../ui/words.ts"
import { useRunsOf } from "./links.ts"
import { statuses, w } from "./words.ts"

export type Measured = Trends & { judgedRules: string[] }

const RULES_AT_FIRST = 6

function Row(props: { to: string; share: number; tone?: Tone; figure: string; children: ReactNode }): ReactNode {
  return (
    <Link className="bar-row" to={props.to}>
      <span>{props.children}</span>
      <Meter value={props.share} tone={props.tone} />
      <span className="number">{props.figure}</span>
    </Link>
  )
}

export function Rules({ trends }: { trends: Measured }): ReactNode {
  const runsOf = useRunsOf(trends)
  const { rules, judgedRules } = trends
  if (rules.length === 0) return null
  const list = (some: typeof rules): ReactNode => (
    <ul>
      {some.map(({ id, hits, runs }) => (
        <li key={id}>
          <Row to={runsOf({ rule: id })} share={hits / runs} tone="warn" figure={common.part(hits, runs)}>
            {id} {judgedRules.includes(id) && <span className="note">{w.inSample}</span>}
          </Row>
        </li>
      ))}
    </ul>
  )
  const others = rules.slice(RULES_AT_FIRST)
  return (
    <Card title={w.rules} note={w.rulesNote}>
      {list(rules.slice(0, RULES_AT_FIRST))}
      {others.length > 0 && <Fold summary={w.moreRules(others.length)}>{() => list(others)}</Fold>}
    </Card>
  )
}

export function Users({ trends }: { trends: Trends }): ReactNode {
  const runsOf = useRunsOf(trends)
  const [first] = trends.users
  if (!first) return null
  return (
    <Card title={w.users} note={w.usersNote}>
      <ul>
        {trends.users.map(({ id, runs }) => (
          <li key={id}>
            <Row to={runsOf({ user: id })} share={runs / first.runs} tone="warn" figure={common.runs(runs)}>
              {id}
            </Row>
          </li>
        ))}
      </ul>
    </Card>
  )
}

const TONES: Record<Trends["judging"][number]["status"], Tone> = {
  failed: "bad",
  skipped: "warn",
  queued: "info",
  waiting: "info",
  judged: "good",
}

const runsIn = (kinds: Trends["judging"]): number => kinds.reduce((sum, { runs }) => sum + runs, 0)

/** What became of the runs that were chosen for the judge. One row a status, as the list has no filter for reasons. */
export function Judged({ trends }: { trends: Trends }): ReactNode {
  const runsOf = useRunsOf(trends)
  const chosen = trends.judging.filter(({ status, reason }) => status !== "skipped" || reason)
  if (chosen.length === 0) return null
  const total = runsIn(chosen)
  return (
    <Card title={w.judged} note={trends.runs > total && w.notChosen(trends.runs - total)}>
      <ul>
        {[...groupBy(chosen, ({ status }) => status)].map(([status, kinds]) => (
          <li key={status} data-judging={status}>
            <Row
              to={runsOf({ judging: status === "skipped" ? "missed" : status })}
              share={runsIn(kinds) / total}
              tone={TONES[status]}
              figure={count(runsIn(kinds))}
            >
              {statuses[status]}
            </Row>
            {kinds.map(
              ({ runs, reason }) =>
                reason && (
                  <div key={reason.code} className="note">
                    {kinds.length > 1 && <b>{common.runs(runs)}</b>}
                    <Prose of={reason} />
                  </div>
                ),
            )}
          </li>
        ))}
      </ul>
    </Card>
  )
}
