import type { ReactNode } from "react"
import { Link } from "react-router"
import { incidentDetail, incidentTitle } from "../../src/messages/incident.ts"
import { say, sayOf } from "../../src/messages/language.ts"
import type { Incident, Overview } from "../../src/server/contract.ts"
import { paths } from "../app/paths.ts"
import { Card } from "../ui/card.tsx"
import { moment } from "../ui/format.ts"
import { Fold, LongText } from "../ui/long-text.tsx"
import { Notice } from "../ui/states.tsx"
import { Badge, type Tone } from "../ui/verdict.tsx"
import { incidentFilter } from "./links.ts"
import { endings, incidentKinds, w } from "./words.ts"

const TONES: Record<Incident["kind"], Tone> = { regression: "bad", outage: "bad", change: "warn", possible_gap: "info" }

export function Incidents({ open, ended, undelivered }: Overview): ReactNode {
  return (
    <Card title={w.signals}>
      {undelivered.map(({ destination, waiting, givenUp, error, errorDetails }) => (
        <Notice key={destination} tone="bad">
          <b>{w.undelivered(destination, waiting, givenUp)}</b>
          {error && sayOf(errorDetails, error)}
        </Notice>
      ))}
      {open.length === 0 ? <p className="muted">{w.calm}</p> : <List incidents={open} />}
      {ended.length > 0 && <Fold summary={w.ended(ended.length)}>{() => <List incidents={ended} />}</Fold>}
    </Card>
  )
}

function List({ incidents }: { incidents: Incident[] }): ReactNode {
  return (
    <ul className="divided">
      {incidents.map((incident) => (
        <Item key={incident.id} incident={incident} />
      ))}
    </ul>
  )
}

function Item({ incident }: { incident: Incident }): ReactNode {
  const { id, kind, status, examples, openedAt, endedAt } = incident
  const filter = incidentFilter(incident)
  return (
    <li className="stack tight" data-incident={id}>
      <p className="line spread">
        {status === "open" ? (
          <Badge tone={TONES[kind]}>{incidentKinds[kind]}</Badge>
        ) : (
          <Badge tone={status === "recovered" ? "good" : "none"}>{endings[status]}</Badge>
        )}
        <span className="note">
          {endedAt === undefined ? w.since(moment(openedAt)) : `${moment(openedAt)} – ${moment(endedAt)}`}
        </span>
      </p>
      <h3>{say(incidentTitle(incident))}</h3>
      <div className="muted">
        <LongText text={say(incidentDetail(incident))} />
      </div>
      {examples.length > 0 && (
        <p className="inline note">
          {w.examples}
          {examples.map((run) => (
            <Link key={run} className="link" to={paths.run({ id: run })}>
              {run.slice(0, 6)}
            </Link>
          ))}
        </p>
      )}
      {filter && (
        <p>
          <Link className="link" to={paths.runs(filter)}>
            {filter.q === undefined ? w.listRuns : w.listNaming(incident.subject)}
          </Link>
        </p>
      )}
    </li>
  )
}
