import { type ReactNode, useMemo } from "react"
import type { Run } from "../../src/run/run.ts"
import { LongList } from "../ui/long-list.tsx"
import type { Pins } from "./pins.ts"
import { Value } from "./step-body.tsx"
import { StepView, spoken } from "./step-view.tsx"
import { w } from "./words.ts"

/** Without `pins` it gives away nothing of the grade. */
export function Conversation({ run, pins, current }: { run: Run; pins?: Pins; current?: number }): ReactNode {
  const steps = useMemo(
    () => spoken(run.steps, (number) => number === current || Boolean(pins?.has(number))),
    [run, pins, current],
  )
  return (
    <LongList
      items={steps}
      label={w.conversation}
      height={90}
      shown={steps.findIndex(({ number }) => number === current)}
      className="conversation"
    >
      {(one, index) => (
        <>
          {index === 0 && <Value name={w.system} value={run.system} />}
          <StepView {...one} pin={pins?.get(one.number)} current={one.number === current} />
        </>
      )}
    </LongList>
  )
}
