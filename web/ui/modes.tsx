import { type ReactNode, useState } from "react"
import { Link, type LinkProps } from "react-router"
import { say } from "../../src/messages/language.ts"
import type { Mode } from "../../src/server/contract.ts"
import { paths } from "../app/paths.ts"
import { Card } from "./card.tsx"
import { count, joined } from "./format.ts"
import { Meter } from "./meter.tsx"
import { Prose } from "./prose.tsx"
import { bases, causes, common } from "./words.ts"

const AT_FIRST = 5
const CASES_NAMED = 5

type Listed = Omit<Mode, "cases" | "caseCount"> & Partial<Mode>

interface Props {
  /** Largest first. */
  modes: Listed[]
  /** Absent for served runs. */
  evaluation?: string
  /** The link that lists a mode's runs. */
  runsOf(mode: string): LinkProps
  note: string
}

export function Modes({ modes, evaluation, runsOf, note }: Props): ReactNode {
  const [shown, setShown] = useState(AT_FIRST)
  const [largest] = modes
  if (!largest) return null
  return (
    <Card title={common.fixFirst} note={note}>
      <ol className="divided">
        {modes.slice(0, shown).map((mode) => (
          <li key={mode.id} data-mode={mode.id}>
            <Link className="bar-row" {...runsOf(mode.id)}>
              <span className="inline">
                <b>{say(mode.messageDetails)}</b>
                {mode.kind === "environment" && <span className="tag info">{causes.environment}</span>}
                {mode.basis.includes("judge") && <span className="tag none">{bases.judge}</span>}
                {mode.basis.includes("passing_run") && <span className="tag none">{bases.passing_run}</span>}
              </span>
              <Meter value={mode.runs / largest.runs} tone="bad" />
              <span className="number">{common.runs(mode.runs)}</span>
            </Link>
            <Example mode={mode} evaluation={evaluation} />
          </li>
        ))}
        {modes.length > shown && (
          <li>
            <button type="button" className="button" onClick={() => setShown(shown * 5)}>
              {joined(common.showMore, count(modes.length - shown))}
            </button>
          </li>
        )}
      </ol>
    </Card>
  )
}

function Example({ mode, evaluation }: { mode: Listed; evaluation?: string }): ReactNode {
  const { cause, examples, cases = [], caseCount = 0 } = mode
  const [id] = examples
  const named = cases.slice(0, CASES_NAMED).join(", ") + (caseCount > CASES_NAMED ? ", …" : "")
  return (
    <div className="muted">
      {cause.basis && cause.basis !== "rule" && cause.message !== mode.message && <Prose of={cause} />}
      <p className="inline note">
        {id !== undefined && (
          <Link className="link" to={paths.run({ id, evaluation }, { step: cause.stepNumber })}>
            {joined(common.clearest, cause.stepNumber !== undefined && common.step(cause.stepNumber))}
          </Link>
        )}
        {caseCount > 0 && <span className="clip">{`${common.cases(caseCount)}: ${named}`}</span>}
      </p>
    </div>
  )
}
