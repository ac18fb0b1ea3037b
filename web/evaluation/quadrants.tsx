import type { ReactNode } from "react"
import { Link } from "react-router"
import type { Quadrant, Verdict } from "../../src/run/grade.ts"
import type { Summary } from "../../src/server/contract.ts"
import { lowestRates } from "../../src/stats/lowest-rates.ts"
import { useToggle, type View } from "../app/use-view.ts"
import { Card } from "../ui/card.tsx"
import { count, percent } from "../ui/format.ts"
import { Glyph, Mark, type RunState, TONES } from "../ui/verdict.tsx"
import { outcomes, processes, verdicts } from "../ui/words.ts"
import { countedRuns } from "./breakdowns.tsx"
import { meanings, w } from "./words.ts"

/** The 2×2 grid, or the one half of it that was graded. */
export function Quadrants({ summary }: { summary: Summary }): ReactNode {
  const { asked, runs, scored, withoutRules = 0 } = summary
  const { pass = 0, failure = 0 } = summary.verdicts
  const undecided = summary.processes.unknown - withoutRules
  // A share of the few scored runs would stand here with no word of how low it could be.
  const isInDoubt = Object.values(lowestRates(summary)).some((least) => least !== undefined)
  const toggle = useToggle()
  const cell = (verdict: Verdict): ReactNode => {
    const perturbed = (summary.variants ?? []).reduce((sum, { verdicts }) => sum + (verdicts[verdict] ?? 0), 0)
    return (
      <Cell
        name={verdicts[verdict]}
        state={verdict}
        filter={{ verdict }}
        runs={summary.verdicts[verdict] ?? 0}
        of={isInDoubt ? 0 : asked.process ? scored - pass - failure : scored}
      >
        {perturbed > 0 ? w.perturbed(perturbed) : meanings[verdict as Quadrant]}
      </Cell>
    )
  }
  const unscored = asked.outcome && runs > scored && (
    <Link className="line note unscored" {...toggle({ verdict: "unscored", ...countedRuns(summary) })}>
      <Mark tone="none" />
      {w.unscored(runs - scored)}
    </Link>
  )
  if (asked.outcome && asked.process) {
    return (
      <Card title={w.grid} aside={unscored} note={withoutRules > 0 ? w.outsideGrid(pass, failure) : undefined}>
        <div className="quadrants">
          <span />
          <span className="note">{processes.pass}</span>
          <span className="note">{processes.fail}</span>
          <span className="note upright">{outcomes.pass}</span>
          {cell("clean_pass")}
          {cell("lucky_pass")}
          <span className="note upright">{outcomes.fail}</span>
          {cell("valuable_failure")}
          {cell("clear_failure")}
        </div>
      </Card>
    )
  }
  if (!asked.outcome && !asked.process) {
    return (
      <Card title={w.verdicts}>
        <p className="empty muted">{w.nothingGraded}</p>
      </Card>
    )
  }
  const half = (process: keyof typeof processes, state: RunState): ReactNode => (
    <Cell
      name={processes[process]}
      state={state}
      filter={{ process, ...countedRuns(summary) }}
      runs={process === "unknown" ? undecided : summary.processes[process]}
      of={runs - withoutRules}
    />
  )
  const noOutcomes = withoutRules > 0 ? w.sentences([w.noOutcomes, w.withoutRules(withoutRules)]) : w.noOutcomes
  return (
    <Card title={w.verdicts} aside={unscored} note={asked.outcome ? w.noRules : noOutcomes}>
      <div className="halves">
        {asked.outcome ? cell("pass") : half("pass", "held")}
        {asked.outcome ? cell("failure") : half("fail", "broke")}
        {!asked.outcome && undecided > 0 && half("unknown", "unscored")}
      </div>
    </Card>
  )
}

interface CellProps {
  name: string
  state: RunState
  filter: View
  runs: number
  of: number
  children?: ReactNode
}

function Cell({ name, state, filter, runs, of, children }: CellProps): ReactNode {
  return (
    <Link className={`quadrant ${runs > 0 ? TONES[state] : "none"}`} {...useToggle()(filter)}>
      <b className="line toned">
        <Glyph verdict={state} />
        {name}
      </b>
      <span className="line">
        <span className="figure">{count(runs)}</span>
        {of > 0 && <span className="muted">{percent(runs / of)}</span>}
      </span>
      <span className="note">{children}</span>
    </Link>
  )
}
