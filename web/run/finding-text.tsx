import type { ReactNode } from "react"
import { Link } from "react-router"
import type { Worded } from "../../src/base/message.ts"
import { splitFinding } from "../../src/messages/finding.ts"
import { paths } from "../app/paths.ts"
import { Fold, LongText } from "../ui/long-text.tsx"
import { Prose } from "../ui/prose.tsx"
import { w } from "./words.ts"

/** A finding, or why a goal was missed: its author's own words, then what happened, and its CEL on request. */
export function FindingText({ of }: { of: Worded & { description?: string } }): ReactNode {
  const { lead, evidence, cel } = splitFinding(of)
  return (
    <>
      {lead.length > 0 && (
        <div className="own-words">
          <LongText text={lead.join("\n")} />
        </div>
      )}
      {evidence && <Prose of={evidence} />}
      {cel && (
        <div className="value">
          <Fold summary={w.expression}>{() => <Prose of={cel} />}</Fold>
        </div>
      )}
    </>
  )
}

/** Leads to the runs that broke the rule. */
export function RuleLink({ rule, evaluation }: { rule: string; evaluation: string | undefined }): ReactNode {
  return (
    <Link className="link" to={paths.runs({ evaluation, rule })}>
      {rule}
    </Link>
  )
}
