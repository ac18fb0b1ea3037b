import type { ReactNode } from "react"
import { Link } from "react-router"
import type { GuardCounts } from "../../src/run/grade.ts"
import { STOPS } from "../../src/run/guard-acts.ts"
import type { Summary } from "../../src/server/contract.ts"
import { useToggle } from "../app/use-view.ts"
import { Card } from "../ui/card.tsx"
import { count } from "../ui/format.ts"
import { Notice } from "../ui/states.tsx"
import { Table } from "../ui/table.tsx"
import { guardWords as w } from "./words.ts"

/** What the guard prevented, which no verdict shows. */
export function GuardCard({ summary }: { summary: Summary }): ReactNode {
  const toggle = useToggle()
  const { guard, asked, variants } = summary
  if (!guard) return null
  const { shadow, unsettled, unguarded } = guard
  const { pass, fail, unknown } = guard.stopped
  const stopped = pass + fail + unknown
  const acts = ([...STOPS, "retried"] as const).filter((act) => guard[act] > 0)
  const descriptions = new Map(summary.rules.map(({ id, description }) => [id, description]))
  const rowsOf = (rules: GuardCounts["rules"] = [], isShadow = false) =>
    rules.map((rule) => ({ ...rule, isShadow, description: descriptions.get(rule.id) }))
  const rules = [...rowsOf(guard.rules), ...rowsOf(shadow?.rules, true)]
  const columns = STOPS.filter((stop) => rules.some((rule) => rule[stop] > 0))
  const runs = (stopped > 0 || rules.some(({ isShadow }) => isShadow)) && (
    <Link className="link" {...toggle({ guard: stopped > 0 ? "stopped" : "shadow" })}>
      {w.runs}
    </Link>
  )
  return (
    <Card title={w.title} aside={runs} note={rules.length > 0 && (variants ? w.countsPerturbed : w.counts)}>
      {acts.length > 0 && (
        <dl className="totals">
          {acts.map((act) => (
            <div key={act}>
              <dt className="muted">{w[act]}</dt>
              <dd className="figure">{count(guard[act])}</dd>
            </div>
          ))}
        </dl>
      )}
      {acts.length === 0 && !shadow && <p>{w.nothing}</p>}
      {shadow && <p>{w.would(shadow.denied, shadow.held, shadow.withheld)}</p>}
      {asked.outcome && stopped > 0 && <p>{w.stillSucceeded(pass, stopped, unknown)}</p>}
      {unsettled > 0 && <Notice tone="warn">{w.unsettled(unsettled)}</Notice>}
      {unguarded > 0 && <Notice tone="warn">{w.unguarded(unguarded)}</Notice>}
      {rules.length > 0 && (
        <Table
          label={w.title}
          texts={[w.rule]}
          numbers={columns.map((stop) => w[stop])}
          rows={rules.map((rule) => ({
            key: `${rule.id} ${rule.isShadow}`,
            cells: [
              <span key="name">
                {rule.description ?? rule.id} {rule.description && <span className="note">{rule.id}</span>}{" "}
                {rule.isShadow && <span className="tag none">{w.shadow}</span>}
              </span>,
              ...columns.map((stop) => count(rule[stop])),
            ],
          }))}
        />
      )}
    </Card>
  )
}
