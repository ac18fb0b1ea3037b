import { ChevronDown, ChevronRight } from "lucide-react"
import { type ReactNode, use, useMemo, useState } from "react"
import { Link } from "react-router"
import type { Spending } from "../../src/run/rollup.ts"
import type { Step } from "../../src/run/run.ts"
import { Bill } from "../../src/run/spending.ts"
import { arrange, type StepNode } from "../../src/run/step-tree.ts"
import type { RunDocument } from "../../src/server/contract.ts"
import { useView } from "../app/use-view.ts"
import { count, duration, joined } from "../ui/format.ts"
import { LongList } from "../ui/long-list.tsx"
import { common } from "../ui/words.ts"
import { Pinned, type Pins } from "./pinned.tsx"
import { StepBody } from "./step-body.tsx"
import { StepAddress } from "./step-link.tsx"
import { StatusTag } from "./step-view.tsx"
import { costOf, glimpseOf, ICONS, nameOf } from "./step-words.ts"
import { type Timeline, timelineOf } from "./timeline.ts"
import { useArrival } from "./use-arrival.ts"
import { w } from "./words.ts"

const DEEPEST_INDENT = 10

function unfolded(roots: readonly StepNode[], folded: ReadonlySet<StepNode>): { node: StepNode; depth: number }[] {
  const rows = []
  const waiting = roots.map((node) => ({ node, depth: 0 })).reverse()
  for (let row = waiting.pop(); row; row = waiting.pop()) {
    rows.push(row)
    if (!folded.has(row.node))
      for (const node of row.node.children.toReversed()) waiting.push({ node, depth: row.depth + 1 })
  }
  return rows
}

export function Waterfall({ run, pins, current }: { run: RunDocument; pins: Pins; current?: number }): ReactNode {
  const [folded, setFolded] = useState<ReadonlySet<StepNode>>(new Set())
  const addressOf = use(StepAddress)
  const { linkTo } = useView()
  const { roots } = useMemo(() => arrange(run.steps), [run])
  const timeline = useMemo(() => timelineOf(run.steps), [run])
  const subtotals = useMemo(() => new Map(run.rollup.subtotals.map((one) => [one.step, one])), [run])
  const rows = useMemo(() => unfolded(roots, folded), [roots, folded])
  const toggle = (node: StepNode): void => {
    const next = new Set(folded)
    if (!next.delete(node)) next.add(node)
    setFolded(next)
  }
  const head = (
    <div className="row">
      <span>{w.step}</span>
      <span className="clip">{timeline ? w.timeline : w.untimed}</span>
      <span className="number">{common.time}</span>
      <span className="number">{common.tokens}</span>
      <span className="number">{common.cost}</span>
    </div>
  )
  const shown = rows.findIndex(({ node }) => node.number === current)
  return (
    <LongList
      items={rows}
      label={w.tree}
      height={31}
      head={head}
      shown={shown}
      className={timeline ? "waterfall timed" : "waterfall"}
    >
      {({ node, depth }) => {
        const { step, number, parallel, detached, returnedAfter } = node
        const [Icon, pin, isCurrent] = [ICONS[step.kind], pins.get(number), number === current]
        const paid = step.kind === "model" && (step.usage || step.cost !== undefined)
        const spent: Spending = (paid ? new Bill().add(step).total() : subtotals.get(step.id)) ?? {}
        const notes = joined(
          parallel && w.parallel(parallel.place, parallel.of),
          returnedAfter !== undefined && w.returnedAfter(returnedAfter),
          detached && (detached === "cycle" ? w.loop : w.detached),
          glimpseOf(step),
        )
        return (
          <Node kind={step.kind} number={number} isCurrent={isCurrent}>
            <div className="row">
              <span className="line">
                <span className="note number ordinal">{number}</span>
                <span className="twig" style={{ marginLeft: 14 * Math.min(depth, DEEPEST_INDENT) }}>
                  {node.children.length > 0 && (
                    <button
                      type="button"
                      aria-label={w.toggle}
                      aria-expanded={!folded.has(node)}
                      onClick={() => toggle(node)}
                    >
                      {folded.has(node) ? <ChevronRight aria-hidden /> : <ChevronDown aria-hidden />}
                    </button>
                  )}
                </span>
                <Icon aria-hidden />
                <Link
                  className="clip whole-row"
                  to={isCurrent ? linkTo({ step: undefined }) : addressOf(number)}
                  replace
                  preventScrollReset
                >
                  <b>{(step.kind === "model" && step.model) || nameOf(step)}</b> <span className="note">{notes}</span>
                </Link>
                <StatusTag step={step} />
              </span>
              <Span step={step} timeline={timeline} />
              <span className="number">
                {step.start !== undefined && step.end !== undefined && duration(step.end - step.start)}
              </span>
              <span className={paid ? "number" : "number muted"}>
                {spent.usage && `${count(spent.usage.input)} → ${count(spent.usage.output)}`}
              </span>
              <span className={paid ? "number" : "number muted"}>{costOf(spent)}</span>
            </div>
            {(isCurrent || pin) && (
              <div className="stack tight opened">
                {isCurrent && <StepBody step={step} open />}
                <Pinned pin={pin} />
              </div>
            )}
          </Node>
        )
      }}
    </LongList>
  )
}

function Node(props: { kind: string; number: number; isCurrent: boolean; children: ReactNode }): ReactNode {
  const { kind, number, isCurrent, children } = props
  const ref = useArrival(isCurrent)
  return (
    <div
      ref={ref}
      tabIndex={isCurrent ? -1 : undefined}
      className={kind}
      data-step={number}
      aria-current={isCurrent ? "step" : undefined}
    >
      {children}
    </div>
  )
}

/** More pauses than this would only be hatching. */
const PAUSES_DRAWN = 20

function Span({ step: { start, end }, timeline }: { step: Step; timeline?: Timeline }): ReactNode {
  if (!timeline) return <span />
  const [from, to] = [start, end ?? start].map((time) => (time === undefined ? undefined : 100 * timeline.place(time)))
  return (
    <span className="track" aria-hidden>
      {timeline.pauses.length <= PAUSES_DRAWN &&
        timeline.pauses.map((at) => <i key={at} title={w.idle} style={{ left: `${100 * at}%` }} />)}
      {from !== undefined && to !== undefined && <span style={{ left: `${from}%`, width: `${to - from}%` }} />}
    </span>
  )
}
