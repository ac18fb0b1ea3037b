import type { ReactNode } from "react"
import { Link } from "react-router"
import type { EvaluationHeading } from "../../src/server/contract.ts"
import { paths } from "../app/paths.ts"
import { useView } from "../app/use-view.ts"
import { useEvaluations } from "../data/queries.ts"
import { count, joined, known, moment } from "../ui/format.ts"
import { VerdictMeter } from "../ui/meter.tsx"
import { PageHead } from "../ui/page-head.tsx"
import { Empty, Loaded } from "../ui/states.tsx"
import { Table } from "../ui/table.tsx"
import { VerdictCounts } from "../ui/verdict.tsx"
import { common } from "../ui/words.ts"
import { countsOf, originOf, ratesOf } from "./headings.ts"
import { GateOrUnfinished } from "./history.tsx"
import { FragileTag } from "./matrix.tsx"
import { RateCell } from "./rate-cell.tsx"
import { w } from "./words.ts"

function NoEvaluation(): ReactNode {
  const commands = ["nofluke grade runs.jsonl --policy policy.yaml", "nofluke init", "nofluke eval"]
  return <Empty title={w.none} help={w.noneHelp} commands={commands} />
}

export function EvaluationsPage(): ReactNode {
  const { view, linkTo } = useView()
  const query = useEvaluations(Number(view.limit) || undefined)
  return (
    <>
      <PageHead title={common.evaluations} />
      <Loaded query={query}>
        {({ evaluations, more }) =>
          evaluations.length === 0 ? (
            <NoEvaluation />
          ) : (
            <>
              <div className="card evaluations">
                <Table
                  label={common.evaluations}
                  texts={[w.evaluation, w.verdicts, w.gate]}
                  numbers={[common.passRate, common.cleanPassRate, common.allRuns, w.made]}
                  rows={evaluations.map((one) => ({ key: one.id, cells: cellsOf(one) }))}
                />
              </div>
              {more && (
                <Link className="button" to={linkTo({ limit: String(2 * evaluations.length) })} preventScrollReset>
                  {w.older}
                </Link>
              )}
            </>
          )
        }
      </Loaded>
    </>
  )
}

function cellsOf(heading: EvaluationHeading): ReactNode[] {
  const { id, name, agent, createdAt, runs = 0, gate, summary, fragile, unreadable } = heading
  const { pass, clean } = ratesOf(heading)
  return [
    <Link key="name" to={paths.evaluation(id)}>
      <b>{joined(name, agent)}</b>
      <p className="note">{joined(id, originOf(heading))}</p>
    </Link>,
    summary && (
      <div key="verdicts" className="stack tight">
        <VerdictMeter counts={countsOf(summary)} />
        <div className="inline">
          <VerdictCounts counts={countsOf(summary)} />
          {fragile ? <FragileTag cases={fragile} /> : null}
          {unreadable && <span className="tag bad">{w.unreadableShort(unreadable)}</span>}
        </div>
      </div>
    ),
    <GateOrUnfinished key="gate" gate={gate} />,
    <RateCell key="pass" {...pass} />,
    <div key="clean" className="lead">
      <RateCell {...clean} />
    </div>,
    <div key="runs">
      {known(summary?.runs, count)}
      {summary && runs > summary.runs && <p className="note">{w.perturbed(runs - summary.runs)}</p>}
    </div>,
    <span key="made" className="muted">
      {moment(createdAt)}
    </span>,
  ]
}
