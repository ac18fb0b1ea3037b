import "./compare.css"
import { Split } from "lucide-react"
import { type ReactNode, useMemo } from "react"
import { Link } from "react-router"
import type { RunDocument } from "../../src/server/contract.ts"
import { paths, withQuery } from "../app/paths.ts"
import { useView } from "../app/use-view.ts"
import { useEvaluation, useRun } from "../data/queries.ts"
import { Conversation, NoSteps } from "../run/conversation.tsx"
import { Ending, Perturbation } from "../run/notices.tsx"
import { type Pin, Pinned, pinsOf } from "../run/pinned.tsx"
import { StepAddress } from "../run/step-link.tsx"
import { type Numbered, StepView, spoken } from "../run/step-view.tsx"
import { joined, runLabel } from "../ui/format.ts"
import { LongList } from "../ui/long-list.tsx"
import { PageHead } from "../ui/page-head.tsx"
import { Loaded } from "../ui/states.tsx"
import { VerdictBadge } from "../ui/verdict.tsx"
import { common } from "../ui/words.ts"
import { deed, partingOf } from "./parting.ts"
import { partings, w } from "./words.ts"

export function SideBySidePage(): ReactNode {
  const { baseline = "", candidate = "", before = "", after = "" } = useView().view
  const [left, right] = [useRun({ id: before, evaluation: baseline }), useRun({ id: after, evaluation: candidate })]
  return (
    <Loaded query={left}>
      {(one) => <Loaded query={right}>{(other) => <Both before={one} after={other} />}</Loaded>}
    </Loaded>
  )
}

type Sides<Item> = [Item, Item]
type Pair = Sides<Numbered | "end" | undefined>
type Line = Pair | "parting"

function zip([left, right]: Sides<(Numbered | "end")[]>): Pair[] {
  return Array.from({ length: Math.max(left.length, right.length) }, (_, index) => [left[index], right[index]])
}

/** The steps before the parting, with each call across from its twin. */
function aligned(left: Numbered[], right: Numbered[]): Pair[] {
  const [one = [], other = []] = [left, right].map((steps) => {
    const stretches: Numbered[][] = [[]]
    for (const numbered of steps) {
      if (deed(numbered.step) === undefined) stretches.at(-1)?.push(numbered)
      else stretches.push([numbered], [])
    }
    return stretches
  })
  return one.flatMap((stretch, at) => zip([stretch, other[at] ?? []]))
}

function Both({ before, after }: { before: RunDocument; after: RunDocument }): ReactNode {
  const { view, linkTo } = useView()
  const { pins, parting, earlier, kept, later } = useMemo(() => {
    const pins = [pinsOf(before), pinsOf(after)] as const
    const left = spoken(before.steps, (number) => pins[0].has(number))
    const right = spoken(after.steps, (number) => pins[1].has(number))
    const parting = partingOf(
      { steps: left.map(({ step }) => step), error: before.error },
      { steps: right.map(({ step }) => step), error: after.error },
    )
    const [one, other] = parting?.at ?? [0, 0]
    const earlier = aligned(left.slice(0, one), right.slice(0, other))
    return {
      pins,
      parting,
      earlier,
      // What the grade says of a step is never folded away.
      kept: earlier.filter((pair) => pair.some((one, at) => one && one !== "end" && pins[at]?.has(one.number))),
      later: zip([
        [...left.slice(one), "end"],
        [...right.slice(other), "end"],
      ]),
    }
  }, [before, after])
  const folded = earlier.length - kept.length
  const lines: Line[] = [...(view.all ? earlier : kept), "parting", ...later]
  const keptSteps = ([0, 1] as const).map(
    (at) => new Set(kept.map((pair) => (pair[at] as Numbered | undefined)?.number)),
  )
  // Above the parting, what the agent knew waits with the folded steps, so that the parting stays in sight.
  const pinAt = (at: 0 | 1, number: number): Pin | undefined => {
    const pin = pins[at].get(number)
    return pin && folded > 0 && !view.all && keptSteps[at]?.has(number) ? { ...pin, facts: undefined } : pin
  }
  const side = (run: RunDocument, at: 0 | 1, one: Numbered | "end" | undefined): ReactNode => (
    <div>
      <StepAddress value={(step) => paths.run(run, { step })}>
        {one === "end" ? (
          <div className="stack tight end">
            {run.error ? <Ending error={run.error} /> : <p className="note">{w.ended}</p>}
            <Pinned pin={pins[at].get(0)} />
          </div>
        ) : (
          one && <StepView {...one} pin={pinAt(at, one.number)} />
        )}
      </StepAddress>
    </div>
  )
  const { kind, from, to } = view
  const back = withQuery("/compare", { baseline: before.evaluation, candidate: after.evaluation, kind, from, to })
  const head = (
    <div className="sides">
      <Heading name={w.baseline} run={before} />
      <Heading name={w.candidate} run={after} />
    </div>
  )
  return (
    <>
      <PageHead
        title={after.case === undefined ? w.sideBySide : runLabel({ ...after, trial: undefined })}
        back={{ to: back, label: common.compare }}
      />
      <Perturbation run={after} />
      <div className="card fills">
        {before.gradeOnly || after.gradeOnly ? (
          <>
            {head}
            <div className="sides fills">
              {[before, after].map((run, at) => (
                <div key={run === before ? "before" : "after"} className="stack">
                  <StepAddress value={(step) => paths.run(run, { step })}>
                    {run.gradeOnly ? <NoSteps run={run} /> : <Conversation run={run} pins={pins[at]} />}
                  </StepAddress>
                </div>
              ))}
            </div>
          </>
        ) : (
          <LongList items={lines} label={w.sideBySide} height={100} head={head}>
            {(line) =>
              line === "parting" ? (
                <p className="line parting">
                  <Split aria-hidden />
                  <b>{parting ? partings[parting.by] : w.alike}</b>
                  {folded > 0 && (
                    <Link className="link" to={linkTo({ all: view.all ? undefined : "1" })} replace>
                      {view.all ? w.later : w.earlier(folded)}
                    </Link>
                  )}
                </p>
              ) : (
                <div className="sides">
                  {side(before, 0, line[0])}
                  {side(after, 1, line[1])}
                </div>
              )
            }
          </LongList>
        )}
      </div>
    </>
  )
}

function Heading({ name, run }: { name: string; run: RunDocument }): ReactNode {
  const evaluation = useEvaluation(run.evaluation).data
  return (
    <div className="line side-head">
      <h2>{name}</h2>
      <VerdictBadge verdict={run.grade.verdict} />
      {run.variantUnmet && <span className="tag warn">{w.neverMet}</span>}
      <span className="clip">
        {joined(evaluation?.name, evaluation?.agent, run.trial !== undefined && common.trial(run.trial))}
      </span>
      <Link className="link" to={paths.run(run)}>
        {w.open}
      </Link>
    </div>
  )
}
