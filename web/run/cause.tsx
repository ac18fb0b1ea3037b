import type { ReactNode } from "react"
import { Link } from "react-router"
import type { Cause } from "../../src/run/grade.ts"
import type { RunDocument } from "../../src/server/contract.ts"
import { paths } from "../app/paths.ts"
import { Card } from "../ui/card.tsx"
import { joined } from "../ui/format.ts"
import { Prose } from "../ui/prose.tsx"
import { bases, causes, layers } from "../ui/words.ts"
import { StepLink } from "./step-link.tsx"
import { w } from "./words.ts"

export function CauseCard({ run: { evaluation, grade, cause = grade.cause } }: { run: RunDocument }): ReactNode {
  if (!cause) return null
  const { kind, layer, basis, stepNumber, passingRun, mode } = cause
  return (
    <Card
      title={w.cause}
      aside={basis && <span className={basis === "judge" ? "tag warn" : "tag none"}>{bases[basis]}</span>}
      note={basis === "judge" && w.judgeMayErr}
    >
      <div className="stack tight">
        <p className="inline note">
          {joined(causes[kind], layer && layers[layer])}
          <StepLink number={stepNumber} />
        </p>
        <Prose of={cause} />
        <ValueSource cause={cause} />
        <p className="inline note">
          {passingRun && (
            <Link
              className="link"
              to={paths.run({ id: passingRun.id, evaluation: passingRun.evaluation ?? evaluation })}
            >
              {w.passingRun}
            </Link>
          )}
          {mode !== undefined && (
            <Link className="link" to={paths.runs({ evaluation, mode })}>
              {w.sameMode}
            </Link>
          )}
        </p>
      </div>
    </Card>
  )
}

export function ValueSource({ cause: { source } }: { cause: Cause }): ReactNode {
  return (
    source && (
      <p className="note">
        {w.valueFrom} <StepLink number={source.stepNumber} />
      </p>
    )
  )
}
