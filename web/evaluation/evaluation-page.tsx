import { say } from "../../src/messages/language.ts"
import "./evaluation.css"
import { GitCompareArrows, ListChecks, ScrollText } from "lucide-react"
import { type ReactNode, useDeferredValue, useMemo, useRef } from "react"
import { Link, useParams } from "react-router"
import type { Conclusion, Evaluation, Summary } from "../../src/server/contract.ts"
import { paths, withQuery } from "../app/paths.ts"
import { useToggle, useView, type View } from "../app/use-view.ts"
import { useEvaluation, useRows } from "../data/queries.ts"
import { reportStart } from "../data/request.ts"
import { type Bar, Bars, outOf, ruleBar } from "../ui/bars.tsx"
import { Card } from "../ui/card.tsx"
import { wordIn } from "../ui/filter-chips.tsx"
import { count, dollars, joined, known, moment, percent } from "../ui/format.ts"
import { Fold, LongText } from "../ui/long-text.tsx"
import { Modes } from "../ui/modes.tsx"
import { PageHead } from "../ui/page-head.tsx"
import { Warnings } from "../ui/prose.tsx"
import { Failed, Loaded, Notice } from "../ui/states.tsx"
import { GateBadge, type Tone } from "../ui/verdict.tsx"
import { common, layers, signs } from "../ui/words.ts"
import { matcher } from "./cases.ts"
import { Matrix } from "./matrix.tsx"
import { Quadrants } from "./quadrants.tsx"
import { PassHatK, Rates } from "./rates.tsx"
import { RunList } from "./run-list.tsx"
import { w } from "./words.ts"

const rate = (share: number | undefined): Pick<Bar, "share" | "figure"> => ({
  share: share ?? 0,
  figure: known(share, percent),
})

/** The largest first, each against the largest. */
function ranked<Key extends string>(
  counts: Partial<Record<Key, number>>,
  name: (key: Key) => Omit<Bar, "share" | "figure">,
): Bar[] {
  const entries = (Object.entries(counts) as [Key, number][])
    .filter(([, runs]) => runs > 0)
    .sort(([, a], [, b]) => b - a)
  return entries.map(([key, runs]) => ({ ...name(key), share: runs / (entries[0]?.[1] ?? 1), figure: count(runs) }))
}

function missedBar(
  name: string,
  remark: string | undefined,
  counts: Record<"met" | "missed" | "unknown", number>,
): Bar {
  const { met, missed, unknown } = counts
  return { name, remark: joined(remark, unknown > 0 && common.undecidedIn(unknown)), ...outOf(missed, met + missed) }
}

/** Modes and signs are counted over the unperturbed runs. */
const countedRuns = ({ variants }: Summary): View => (variants?.length ? { unperturbed: "1" } : {})

function Breakdowns({ summary }: { summary: Summary }): ReactNode {
  const { noRuleApplied, variants = [], goals = [], tags = [], questions = [] } = summary
  const rules = summary.rules.toSorted((one, other) => other.broken - one.broken).map((rule) => ruleBar(rule))
  const bySign = ranked(Object.fromEntries(summary.signs?.map(({ code, passes }) => [code, passes]) ?? []), (sign) => ({
    name: wordIn(signs)(sign),
    filter: { sign, outcome: "pass", ...countedRuns(summary) },
  }))
  const byLayer = ranked(summary.layers, (layer) => ({ name: layers[layer] }))
  const byVariant = variants.map(({ variant, passRate }) => ({ name: variant, filter: { variant }, ...rate(passRate) }))
  const byTag = tags.map(({ tag, passRate }) => ({ name: tag, ...rate(passRate) }))
  const byGoal = goals.map((goal) => missedBar(goal.id, goal.veto && common.veto, goal))
  const byQuestion = questions.map((one) => missedBar(one.question, one.model, one))
  const card = (title: string, note: string, bars: Bar[], tone?: Tone): ReactNode =>
    bars.length > 0 && (
      <Card title={title} note={note}>
        <Bars bars={bars} tone={tone} />
      </Card>
    )
  return (
    <aside className="stack">
      {card(w.rules, `${w.rulesNote} ${noRuleApplied > 0 ? w.noRuleApplied(noRuleApplied) : ""}`, rules, "warn")}
      {card(w.worthALook, w.worthALookNote, bySign, "info")}
      {card(w.layers, "", byLayer, "none")}
      {card(w.perturbations, w.perturbationsNote, byVariant)}
      {card(w.goals, w.goalsNote, byGoal, "bad")}
      {card(w.questions, w.questionsNote, byQuestion, "bad")}
      {card(w.tags, w.tagsNote, byTag)}
    </aside>
  )
}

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
  const toggle = useToggle()
  const list = useRef<HTMLDivElement>(null)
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
          {summary?.modes && (
            <Modes
              modes={summary.modes}
              evaluation={id}
              note={w.modesNote}
              runsOf={(mode) => ({
                ...toggle({ mode, ...countedRuns(summary) }),
                onClick: () => view.mode !== mode && list.current?.scrollIntoView({ block: "nearest" }),
              })}
            />
          )}
          <Matrix evaluation={id} rows={rows} fragile={summary?.fragile} matches={matches} />
          <div ref={list}>
            <RunList evaluation={id} rows={rows} whole={whole && rows === arrived} matches={matches} />
          </div>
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
            <span className="note">{joined(...gate.reasonDetails.map(say))}</span>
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

function Cautions({ conclusion: { warningDetails, problems } }: { conclusion: Conclusion }): ReactNode {
  const unread = problems.listed.map((problem) => `${problem.where}: ${say(problem)}`)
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
