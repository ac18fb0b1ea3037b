import "./steps.css"
import type { ReactNode } from "react"
import type { Step } from "../../src/run/run.ts"
import { duration, joined } from "../ui/format.ts"
import { type Pin, Pinned } from "./pinned.tsx"
import { StepBody } from "./step-body.tsx"
import { ICONS, nameOf, STATUS_TONES } from "./step-words.ts"
import { useArrival } from "./use-arrival.ts"
import { statuses, w } from "./words.ts"

export interface Numbered {
  step: Step
  number: number
}

/** Leaves to the tree the steps that say nothing: a model's bare request for a call, or a framework's own span. */
export function spoken(steps: readonly Step[], isWanted: (number: number) => boolean): Numbered[] {
  const speaks = (step: Step): boolean => {
    if (step.kind === "model") return Boolean(step.text?.trim() || step.reasoning || step.error || step.unrecorded)
    if (step.kind === "agent") return step.parent !== undefined
    return step.kind !== "other" || Boolean(step.text)
  }
  return steps
    .map((step, index) => ({ step, number: index + 1 }))
    .filter(({ step, number }) => speaks(step) || isWanted(number))
}

export function StatusTag({ step }: { step: Step }): ReactNode {
  if (step.kind === "model" && step.withheld) return <span className="tag bad">{w.withheld}</span>
  const status =
    step.kind === "tool" ? step.status : step.kind === "model" && step.error !== undefined ? "failed" : "ok"
  return status !== "ok" && <span className={`tag ${STATUS_TONES[status]}`}>{statuses[status]}</span>
}

export function StepView({ step, number, pin, current }: Numbered & { pin?: Pin; current?: boolean }): ReactNode {
  const Icon = ICONS[step.kind]
  const ref = useArrival(current)
  const { start, end } = step
  const took = start !== undefined && end !== undefined && end > start && duration(end - start)
  return (
    <div
      ref={ref}
      tabIndex={current ? -1 : undefined}
      className={`step ${step.kind}`}
      data-step={number}
      aria-current={current ? "step" : undefined}
    >
      <span className="avatar">
        <Icon aria-hidden />
      </span>
      <div className="stack">
        <p className="line">
          <b className="clip">{nameOf(step)}</b>
          <StatusTag step={step} />
          <span className="note clip">
            {step.kind === "model" ? joined(step.internal && w.internal, step.model, took) : took}
          </span>
          <span className="note number">{number}</span>
        </p>
        <StepBody step={step} />
        <Pinned pin={pin} />
      </div>
    </div>
  )
}
