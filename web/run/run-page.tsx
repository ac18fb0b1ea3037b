import { type ReactNode, useMemo } from "react"
import { useParams } from "react-router"
import { say } from "../../src/messages/language.ts"
import { worldChanges } from "../../src/run/world-changes.ts"
import type { RunDocument } from "../../src/server/contract.ts"
import { paths } from "../app/paths.ts"
import { useView } from "../app/use-view.ts"
import { useEvaluation, useRun } from "../data/queries.ts"
import { reportStart } from "../data/request.ts"
import { Tabs } from "../ui/controls.tsx"
import { duration, joined, moment, runLabel } from "../ui/format.ts"
import { LongList } from "../ui/long-list.tsx"
import { LongText } from "../ui/long-text.tsx"
import { PageHead } from "../ui/page-head.tsx"
import { Empty, Loaded, Notice } from "../ui/states.tsx"
import { VerdictBadge } from "../ui/verdict.tsx"
import { common } from "../ui/words.ts"
import { Conversation, NoSteps } from "./conversation.tsx"
import { GradeCards } from "./grade-cards.tsx"
import { pinsOf } from "./pinned.tsx"
import { PromoteButton, PromotionResult, usePromotion } from "./promotion.tsx"
import { StepAddress } from "./step-link.tsx"
import { costOf } from "./step-words.ts"
import { Waterfall } from "./waterfall.tsx"
import { w } from "./words.ts"

const LONGEST_TITLE = 200

export function RunPage(): ReactNode {
  const { view } = useView()
  const { evaluation, id = view.id ?? "" } = useParams()
  return <Loaded query={useRun({ id, evaluation })}>{(run) => <Shown key={`${evaluation} ${id}`} run={run} />}</Loaded>
}

function Shown({ run }: { run: RunDocument }): ReactNode {
  const { view, linkTo } = useView()
  const { id, evaluation, grade, rollup, error, gaps = [] } = run
  const promotion = usePromotion(run)
  const parent = useEvaluation(evaluation).data
  const start = run.steps.find((step) => step.start !== undefined)?.start
  const back =
    evaluation === undefined
      ? { to: "/runs", label: common.allRuns }
      : { to: paths.evaluation(evaluation), label: joined(parent?.name ?? evaluation, parent?.agent) }
  const title = run.case === undefined && run.input?.trim() ? run.input.slice(0, LONGEST_TITLE) : runLabel(run)
  const facts = joined(
    title !== id && id,
    ...(evaluation === undefined
      ? [start !== undefined && moment(start), run.service, run.agent, run.version, run.user]
      : []),
    rollup.duration !== undefined && duration(rollup.duration),
    rollup.usage && `${common.tokens} ${w.tokens(rollup.usage.input, rollup.usage.output)}`,
    costOf(rollup),
  )
  const addressOf = (step: number): string =>
    linkTo({ step: String(step), view: view.view === "tree" ? "tree" : undefined })
  return (
    <StepAddress value={addressOf}>
      <PageHead title={title} back={back} badge={<VerdictBadge verdict={grade.verdict} />} facts={facts}>
        {!reportStart && <PromoteButton promotion={promotion} />}
      </PageHead>
      <div className="with-side fills">
        <Steps run={run} />
        {/* biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it. */}
        <aside className="stack" tabIndex={0}>
          <PromotionResult promotion={promotion} />
          {error && (
            <Notice tone="bad">
              <b>{w.endedEarly}</b>
              <LongText text={say(error)} />
            </Notice>
          )}
          <GradeCards run={run} />
          {gaps.map((gap) => (
            <Notice key={gap.message} tone="none">
              {say(gap)}
            </Notice>
          ))}
        </aside>
      </div>
    </StepAddress>
  )
}

function Steps({ run }: { run: RunDocument }): ReactNode {
  const { view, linkTo } = useView()
  const pins = useMemo(() => pinsOf(run), [run])
  const current = Number(view.step) || undefined
  const shown = view.view === "tree" || (view.view === "world" && run.world) ? view.view : "conversation"
  const tabs = (["conversation", "tree", "world"] as const)
    .filter((name) => name !== "world" || run.world)
    .map((name) => ({
      name: w[name],
      to: linkTo({ view: name === "conversation" ? undefined : name }),
      on: name === shown,
    }))
  return (
    <div className="card">
      <header>
        <Tabs label={w.views} tabs={tabs} />
        <span className="note">{!run.gradeOnly && w.steps(run.steps.length)}</span>
      </header>
      {shown === "world" ? (
        <World {...run.world} />
      ) : run.steps.length === 0 ? (
        <NoSteps run={run} />
      ) : shown === "tree" ? (
        <Waterfall run={run} pins={pins} current={current} />
      ) : (
        <Conversation run={run} pins={pins} current={current} />
      )}
    </div>
  )
}

function World({ before, after }: { before?: unknown; after?: unknown }): ReactNode {
  const changes = useMemo(() => worldChanges(before, after), [before, after])
  if (changes.length === 0) return <Empty title={w.unchanged} />
  return (
    <LongList items={changes} label={w.world} height={40} className="world">
      {(change) => <LongText code text={change} />}
    </LongList>
  )
}
