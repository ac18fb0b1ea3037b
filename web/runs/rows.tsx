import { ThumbsDown, ThumbsUp } from "lucide-react"
import type { ReactNode } from "react"
import { Link } from "react-router"
import type { RunRow, RunSummary } from "../../src/server/contract.ts"
import { paths, type RunFilters } from "../app/paths.ts"
import { useAsksOutcomes } from "../data/queries.ts"
import { costOf } from "../run/step-words.ts"
import { duration, joined, known, moment } from "../ui/format.ts"
import { LongName } from "../ui/long-text.tsx"
import { RuleTags, Why } from "../ui/prose.tsx"
import { stateOf, VerdictName } from "../ui/verdict.tsx"
import { common } from "../ui/words.ts"
import { feedbacks, judgings, w } from "./words.ts"

export interface RowProps<Run> {
  run: Run
  /** The address of the run's page. */
  to: string
  /** What the list shows, which the row's own links narrow. */
  list: RunFilters
}

export function ServedHead(): ReactNode {
  return (
    <div className="row">
      {[w.started, common.verdict, w.asked, w.user, w.service].map((name) => (
        <span key={name}>{name}</span>
      ))}
      <span className="number">{common.time}</span>
      <span className="number">{common.cost}</span>
    </div>
  )
}

export function ServedRow({ run, to, list }: RowProps<RunSummary>): ReactNode {
  const { feedback, user } = run
  const Thumb = feedback === "down" ? ThumbsDown : ThumbsUp
  return (
    <div className="row covered" data-run={run.id}>
      <span className="muted clip started">{moment(run.start)}</span>
      <VerdictName verdict={stateOf(run, false)} />
      <span className="line exchange">
        {feedback && <Thumb className={`thumb ${feedback}`} role="img" aria-label={feedbacks[feedback]} />}
        <Link className="cover clip" to={to}>
          {run.input || run.id} <span className="muted">{run.output && `→ ${run.output}`}</span>
        </Link>
        {run.judging?.status === "failed" && <span className="tag bad">{judgings.failed}</span>}
        <RuleTags rules={run.process.broken} list={{ ...list, guard: undefined }} />
      </span>
      <span className="muted clip person">
        {user && (
          <Link to={paths.runs({ ...list, user })} title={w.named(w.user, user)}>
            {user}
          </Link>
        )}
      </span>
      <span className="muted clip minor">{joined(run.service, run.version)}</span>
      <span className="number minor">{known(run.duration, duration)}</span>
      <span className="number minor">{known(costOf(run), String)}</span>
    </div>
  )
}

export function EvaluatedHead({ hasCases }: { hasCases: boolean }): ReactNode {
  return (
    <div className="row">
      <span>{common.verdict}</span>
      <span>{hasCases ? w.case : common.run}</span>
      <span>{w.why}</span>
    </div>
  )
}

export function EvaluatedRow({ run, to, list }: RowProps<RunRow>): ReactNode {
  const asksOutcomes = useAsksOutcomes(list.evaluation?.toString())
  return (
    <div className="row covered" data-run={run.id}>
      <VerdictName verdict={stateOf(run, asksOutcomes)} />
      <Link className="cover line run-name" to={to} title={run.id}>
        <LongName name={run.case ?? run.id} />
        <span className="note clip">
          {joined(
            run.variant,
            run.variantUnmet && w.unmet,
            run.case !== undefined && run.trial !== undefined && common.trial(run.trial),
          )}
        </span>
      </Link>
      <Why rules={run.broken} of={run} list={{ ...list, guard: undefined }} />
    </div>
  )
}
