import type { ReactNode } from "react"
import { Link } from "react-router"
import { messageIn } from "../../src/messages/message.ts"
import { repeats } from "../../src/messages/values.ts"
import type { Cause } from "../../src/run/grade.ts"
import type { RunDocument } from "../../src/server/contract.ts"
import { paths } from "../app/paths.ts"
import { Card } from "../ui/card.tsx"
import { joined } from "../ui/format.ts"
import { Prose } from "../ui/prose.tsx"
import { bases, causes, layers } from "../ui/words.ts"
import { FindingText, RuleLink } from "./finding-text.tsx"
import { StepLink } from "./step-link.tsx"
import { w } from "./words.ts"

export function CauseCard({ run: { evaluation, grade, cause = grade.cause } }: { run: RunDocument }): ReactNode {
  if (!cause) return null
  const { kind, layer, basis, stepNumber, passingRun, mode } = cause
  const whole = messageIn(cause, cause.message)
  const finding = basis === "rule" && grade.process.findings.find((one) => repeats(whole, messageIn(one, one.message)))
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
        {finding ? (
          <div>
            <b>
              {w.broke} <RuleLink rule={finding.rule} evaluation={evaluation} />
            </b>
            <FindingText of={finding} />
          </div>
        ) : (
          <Prose of={cause} />
        )}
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
