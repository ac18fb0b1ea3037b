import { type ReactNode, useMemo } from "react"
import { shellWord } from "../../src/messages/figures.ts"
import type { Run } from "../../src/run/run.ts"
import type { RunDocument } from "../../src/server/contract.ts"
import { LongList } from "../ui/long-list.tsx"
import { Empty } from "../ui/states.tsx"
import type { Pins } from "./pinned.tsx"
import { Value } from "./step-body.tsx"
import { StepView, spoken } from "./step-view.tsx"
import { w } from "./words.ts"

export function NoSteps({ run: { id, evaluation = "", gradeOnly } }: { run: RunDocument }): ReactNode {
  if (!gradeOnly) return <Empty title={w.noSteps} />
  const command = `nofluke show ${shellWord(id)} --evaluation ${shellWord(evaluation)}`
  return <Empty title={w.gradeOnly} help={w.gradeOnlyHelp} commands={[command]} />
}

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
