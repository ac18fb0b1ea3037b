import "./evaluation.css"
import { GitCompareArrows, List, ListChecks, ScrollText } from "lucide-react"
import { type ReactNode, useDeferredValue, useEffect, useRef } from "react"
import { Link, useLocation, useNavigationType, useParams } from "react-router"
import { say } from "../../src/messages/language.ts"
import type { Conclusion, Evaluation } from "../../src/server/contract.ts"
import { paths, withQuery } from "../app/paths.ts"
import { useToggle } from "../app/use-view.ts"
import { useEvaluation, useRows } from "../data/queries.ts"
import { reportStart } from "../data/request.ts"
import { useMatcher } from "../runs/found-runs.ts"
import { RunList } from "../runs/run-list.tsx"
import { joined, moment } from "../ui/format.ts"
import { Fold, LongText } from "../ui/long-text.tsx"
import { Modes } from "../ui/modes.tsx"
import { PageHead } from "../ui/page-head.tsx"
import { Prose, Warnings } from "../ui/prose.tsx"
import { Failed, Loaded, Notice } from "../ui/states.tsx"
import { GateBadge } from "../ui/verdict.tsx"
import { common } from "../ui/words.ts"
import { Breakdowns, countedRuns } from "./breakdowns.tsx"
import { GuardCard } from "./guard.tsx"
import { originOf } from "./headings.ts"
import { HistoryCard } from "./history.tsx"
import { JudgeCard } from "./judge.tsx"
import { Matrix } from "./matrix.tsx"
import { Perturbations } from "./perturbations.tsx"
import { Quadrants } from "./quadrants.tsx"
import { PassHatK, Rates } from "./rates.tsx"
import { Unscored } from "./unscored.tsx"
import { w } from "./words.ts"

export function EvaluationPage(): ReactNode {
  const query = useEvaluation(useParams().evaluation ?? "")
  return <Loaded query={query}>{(evaluation) => <Shown key={evaluation.id} evaluation={evaluation} />}</Loaded>
}

/** Brings the list into view, and puts the keyboard on its first run where it has one. */
function showRuns(list: HTMLElement | null): void {
  const first = list?.querySelector<HTMLElement>("[data-run] a") ?? list
  first?.focus({ preventScroll: true })
  list?.scrollIntoView({ block: "start" })
}

function Shown({ evaluation }: { evaluation: Evaluation }): ReactNode {
  const { id, conclusion } = evaluation
  const { rows: arrived, whole: hasArrived, error, refetch } = useRows(id, conclusion !== undefined)
  const rows = useDeferredValue(arrived)
  const whole = hasArrived && rows === arrived
  const { matches } = useMatcher(id)
  const summary = conclusion?.summary
  const toggle = useToggle()

  const list = useRef<HTMLDivElement>(null)
  const location = useLocation()
  const isFollowed = useNavigationType() === "PUSH"
  // A filter is set far from the list that it narrows, and on a phone nothing would seem to happen.
  useEffect(() => {
    if (isFollowed && location.search && !list.current?.contains(document.activeElement)) showRuns(list.current)
  }, [location, isFollowed])

  return (
    <>
      <Head evaluation={evaluation} onRuns={() => showRuns(list.current)} />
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
          {summary?.modes && (
            <Modes
              modes={summary.modes}
              evaluation={id}
              note={w.modesNote}
              runsOf={(mode) => toggle({ mode, ...countedRuns(summary) })}
            />
          )}
          {summary && <Unscored evaluation={id} rows={rows} asked={summary.asked} />}
          {summary && <GuardCard summary={summary} />}
          {!reportStart && <HistoryCard evaluation={evaluation} />}
          <Matrix evaluation={id} rows={rows} fragile={summary?.fragile} matches={matches} />
          {summary && <Perturbations evaluation={id} summary={summary} rows={whole ? rows : undefined} />}
          {summary && <JudgeCard evaluation={id} summary={summary} rows={rows} />}
          <div ref={list} className="runs-place" tabIndex={-1}>
            <RunList evaluation={id} />
          </div>
        </div>
        {summary && <Breakdowns summary={summary} />}
      </div>
    </>
  )
}

function Head({ evaluation, onRuns }: { evaluation: Evaluation; onRuns(): void }): ReactNode {
  const { id, name, agent, createdAt, resumes, regrades, ciUrl, conclusion } = evaluation
  const { summary, gate, comparison } = conclusion ?? {}
  const served = summary && !reportStart
  const facts = joined(
    moment(createdAt),
    id,
    originOf(evaluation),
    resumes && w.resumes(resumes),
    regrades && w.regrades(regrades),
    comparison && w.against(comparison.baseline.evaluation),
  )
  return (
    <PageHead
      title={joined(name, agent)}
      back={{ to: "/evaluations", label: common.evaluations }}
      badge={
        gate && (
          <>
            <GateBadge status={gate.status} />
            <div className="note gate-reasons">
              {gate.reasonDetails.map((reason) => (
                <Prose key={reason.message} of={reason} />
              ))}
            </div>
          </>
        )
      }
      facts={
        <>
          {facts}
          {ciUrl?.match(/^https?:/) && (
            <>
              {" · "}
              <a className="link" href={ciUrl} rel="noreferrer">
                {w.ciJob}
              </a>
            </>
          )}
        </>
      }
    >
      <button type="button" className="button" onClick={onRuns}>
        <List aria-hidden />
        {w.toRuns}
      </button>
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

function Cautions({ conclusion: { warningDetails, problems } }: { conclusion: Conclusion }): ReactNode {
  const unread = problems.listed.map((problem) => `${problem.where}: ${say(problem)}`)
  if (problems.count > unread.length) unread.push(`…${w.andMore(problems.count - unread.length)}`)
  return (
    <>
      {problems.count > 0 && (
        <Notice tone="bad">
          <Fold summary={w.unreadable(problems.count)}>{() => <LongText text={unread.join("\n")} />}</Fold>
        </Notice>
      )}
      <Warnings warnings={warningDetails} />
    </>
  )
}
