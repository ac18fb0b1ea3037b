import "./evaluation.css"
import { GitCompareArrows, ListChecks, ScrollText } from "lucide-react"
import { type ReactNode, useDeferredValue, useMemo } from "react"
import { Link, useParams } from "react-router"
import type { Conclusion, Evaluation } from "../../src/grade/evaluation.ts"
import { paths, withQuery } from "../app/paths.ts"
import { useView } from "../app/use-view.ts"
import { useEvaluation, useRows } from "../data/queries.ts"
import { reportStart } from "../data/report-file.ts"
import { dollars, joined, moment } from "../ui/format.ts"
import { Fold, LongText } from "../ui/long-text.tsx"
import { PageHead } from "../ui/page-head.tsx"
import { Failed, Loaded, Notice } from "../ui/states.tsx"
import { GateBadge } from "../ui/verdict.tsx"
import { Warnings } from "../ui/warnings.tsx"
import { common } from "../ui/words.ts"
import { Breakdowns } from "./breakdowns.tsx"
import { matcher } from "./filters.ts"
import { Matrix } from "./matrix.tsx"
import { Quadrants } from "./quadrants.tsx"
import { PassHatK, Rates } from "./rates.tsx"
import { RunList } from "./run-list.tsx"
import { w } from "./words.ts"

export function EvaluationPage(): ReactNode {
  const query = useEvaluation(useParams().evaluation ?? "")
  return <Loaded query={query}>{(evaluation) => <Shown key={evaluation.id} evaluation={evaluation} />}</Loaded>
}

function Shown({ evaluation }: { evaluation: Evaluation }): ReactNode {
  const { id, conclusion } = evaluation
  const { view } = useView()
  const { rows: arrived, whole, error, refetch } = useRows(id, conclusion !== undefined)
  const rows = useDeferredValue(arrived)
  const matches = useMemo(() => matcher(view), [view])
  const summary = conclusion?.summary
  return (
    <>
      <Head evaluation={evaluation} />
      {summary ? (
        <div className="headline">
          <Quadrants summary={summary} />
          <Rates summary={summary} />
          <PassHatK summary={summary} isSuite={evaluation.suite !== undefined} />
        </div>
      ) : (
        <Notice tone="none">{w.unfinishedHelp}</Notice>
      )}
      {conclusion && <Cautions conclusion={conclusion} />}
      <Failed error={error} refetch={refetch} />
      <div className={summary ? "with-side" : undefined}>
        <div className="stack">
          <Matrix evaluation={id} rows={rows} fragile={summary?.fragile} matches={matches} />
          <RunList evaluation={id} rows={rows} whole={whole && rows === arrived} matches={matches} />
        </div>
        {summary && <Breakdowns summary={summary} />}
      </div>
    </>
  )
}

function Head({ evaluation }: { evaluation: Evaluation }): ReactNode {
  const { id, name, agent, policy, guarded, createdAt, conclusion } = evaluation
  const { summary, gate, comparison } = conclusion ?? {}
  const served = summary && !reportStart
  return (
    <PageHead
      title={joined(name, agent)}
      back={{ to: "/evaluations", label: common.evaluations }}
      badge={
        gate && (
          <>
            <GateBadge status={gate.status} />
            <span className="note">{joined(...gate.reasons)}</span>
          </>
        )
      }
      facts={joined(moment(createdAt), id, policy, guarded && w.guarded, summary?.cost && dollars(summary.cost.total))}
    >
      {(served || comparison) && (
        <Link className="button" to={paths.compare(comparison?.baseline.evaluation, id)}>
          <GitCompareArrows aria-hidden />
          {common.compare}
        </Link>
      )}
      {served && summary.questions && (
        <Link className="button" to={withQuery("/review", { source: id })}>
          <ListChecks aria-hidden />
          {common.review}
        </Link>
      )}
      {served && (
        <Link className="button" to={withQuery("/policy", { source: id })}>
          <ScrollText aria-hidden />
          {common.policy}
        </Link>
      )}
    </PageHead>
  )
}

function Cautions({ conclusion: { warnings, problems } }: { conclusion: Conclusion }): ReactNode {
  const unread = problems.listed.map(({ where, message }) => `${where}: ${message}`)
  return (
    <>
      {problems.count > 0 && (
        <Notice tone="bad">
          <Fold summary={w.unreadable(problems.count)}>{() => <LongText text={unread.join("\n")} />}</Fold>
        </Notice>
      )}
      <Warnings warnings={warnings} />
    </>
  )
}
