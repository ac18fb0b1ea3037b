import { type ReactNode, useMemo, useRef } from "react"
import { Link, useParams } from "react-router"
import { sayOf } from "../../src/messages/language.ts"
import { worldChanges } from "../../src/messages/world-changes.ts"
import type { RunDocument } from "../../src/server/contract.ts"
import { paths } from "../app/paths.ts"
import { useView } from "../app/use-view.ts"
import { useAsksOutcomes, useEvaluation, useRun } from "../data/queries.ts"
import { reportStart } from "../data/request.ts"
import { Tabs } from "../ui/controls.tsx"
import { duration, joined, moment, runLabel } from "../ui/format.ts"
import { LongList } from "../ui/long-list.tsx"
import { LongText } from "../ui/long-text.tsx"
import { PageHead } from "../ui/page-head.tsx"
import { Empty, Loaded, Notice } from "../ui/states.tsx"
import { Glyph, stateOf, TONES, VerdictBadge } from "../ui/verdict.tsx"
import { common, verdicts } from "../ui/words.ts"
import { Conversation, NoSteps } from "./conversation.tsx"
import { GradeCards } from "./grade-cards.tsx"
import { Ending, Perturbation, Reason } from "./notices.tsx"
import { pinsOf } from "./pinned.tsx"
import { PromoteButton, PromotionResult, usePromotion } from "./promotion.tsx"
import { StepAddress } from "./step-link.tsx"
import { costOf } from "./step-words.ts"
import { Waterfall } from "./waterfall.tsx"
import { kinds, w } from "./words.ts"

const LONGEST_TITLE = 200

export function RunPage(): ReactNode {
  const { view } = useView()
  const { evaluation, id = view.id ?? "" } = useParams()
  return <Loaded query={useRun({ id, evaluation })}>{(run) => <Shown key={`${evaluation} ${id}`} run={run} />}</Loaded>
}

function Shown({ run }: { run: RunDocument }): ReactNode {
  const { view, linkTo } = useView()
  const { id, evaluation, grade, rollup, error } = run
  const aside = useRef<HTMLElement>(null)
  const state = stateOf(grade, useAsksOutcomes(evaluation))
  const promotion = usePromotion(run)
  const parent = useEvaluation(evaluation).data
  const start = run.steps.find((step) => step.start !== undefined)?.start
  const back = {
    to: paths.listOf(run, view),
    label: evaluation === undefined ? common.allRuns : joined(parent?.name ?? evaluation, parent?.agent),
  }
  const title = run.case === undefined && run.input?.trim() ? run.input.slice(0, LONGEST_TITLE) : runLabel(run)
  const facts = joined(
    title !== id && id,
    ...(evaluation === undefined ? [start !== undefined && moment(start), run.service, run.version] : []),
    rollup.duration !== undefined && duration(rollup.duration),
    rollup.usage && `${common.tokens} ${w.tokens(rollup.usage.input, rollup.usage.output)}`,
    costOf(rollup),
  )
  const addressOf = (step: number): string =>
    linkTo({ step: String(step), view: view.view === "tree" ? "tree" : undefined })
  const badge = (
    <>
      <VerdictBadge verdict={grade.verdict} />
      {state !== grade.verdict && (
        <span className={`badge ${TONES[state]}`}>
          <Glyph verdict={state} />
          {verdicts[state]}
        </span>
      )}
    </>
  )
  const user = run.user !== undefined && (
    <>
      {facts && " · "}
      {kinds.user} {/* Only a server finds runs by their user. */}
      {reportStart ? (
        run.user
      ) : (
        <Link className="link" to={paths.runs({ evaluation, user: run.user })}>
          {run.user}
        </Link>
      )}
    </>
  )
  return (
    <StepAddress value={addressOf}>
      <PageHead
        title={title}
        back={back}
        badge={badge}
        facts={
          <>
            {facts}
            {user}
          </>
        }
      >
        {!reportStart && <PromoteButton promotion={promotion} />}
      </PageHead>
      <PromotionResult promotion={promotion} />
      <Reason run={run} />
      {error && <Ending error={error} />}
      <Perturbation run={run} />
      <div className="with-side fills run">
        <Steps run={run} onSkip={() => aside.current?.focus()} />
        {/* biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it. */}
        <aside ref={aside} className="stack" tabIndex={0}>
          <GradeCards run={run} />
        </aside>
      </div>
    </StepAddress>
  )
}

function Steps({ run, onSkip }: { run: RunDocument; onSkip(): void }): ReactNode {
  const { view, linkTo } = useView()
  const pins = useMemo(() => pinsOf(run), [run])
  const current = Number(view.step) || undefined
  // A suite with no world has an empty one.
  const hasWorld = useMemo(
    () => [run.world?.before, run.world?.after].some((one) => JSON.stringify(one ?? {}) !== "{}"),
    [run],
  )
  const shown = view.view === "tree" || (view.view === "world" && hasWorld) ? view.view : "conversation"
  const tabs = (["conversation", "tree", "world"] as const)
    .filter((name) => name !== "world" || hasWorld)
    .map((name) => ({
      name: w[name],
      to: linkTo({ view: name === "conversation" ? undefined : name }),
      on: name === shown,
    }))
  return (
    <div className="card">
      <header>
        <button type="button" className="button skip" onClick={onSkip}>
          {w.skipToGrade}
        </button>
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

function World({ before, after, unreached, unreachedDetails }: Partial<NonNullable<RunDocument["world"]>>): ReactNode {
  const changes = useMemo(() => worldChanges(before, after), [before, after])
  const doubt = unreached && w.unreached(sayOf(unreachedDetails, unreached))
  if (changes.length === 0) return <Empty title={w.unchanged} help={doubt} />
  return (
    <>
      {doubt && <Notice tone="none">{doubt}</Notice>}
      <LongList items={changes} label={w.world} height={40} className="world">
        {(change) => <LongText code text={change} />}
      </LongList>
    </>
  )
}
