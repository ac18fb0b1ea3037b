import type { ReactNode } from "react"
import { shellWord } from "../../src/messages/figures.ts"
import { hasCode } from "../../src/messages/message.ts"
import type { RunDocument } from "../../src/server/contract.ts"
import { Card } from "../ui/card.tsx"
import { Prose } from "../ui/prose.tsx"
import { Commands } from "../ui/states.tsx"
import { type CardEntry, Entries } from "./entries.tsx"
import { w } from "./words.ts"

function Advice({ text, command }: { text: string; command?: string }): ReactNode {
  return (
    <div className="stack tight">
      <p>{text}</p>
      {command && <Commands commands={[command]} />}
    </div>
  )
}

function outcomeAdvice({ id, evaluation, error, grade: { outcome } }: RunDocument): ReactNode {
  if (error?.kind === "outage") return <Advice text={w.mendOutage} />
  if (outcome.reason && !hasCode(outcome, "no_recorded_outcome"))
    return (
      <>
        <Prose of={{ ...outcome, message: outcome.reason }} />
        {hasCode(outcome, "no_goal_applied") && <Advice text={w.addGoal} />}
      </>
    )
  if (evaluation !== undefined) return <Advice text={w.giveGoals} command="nofluke grade FILE --goals goals.yaml" />
  const score = JSON.stringify({ run: id, name: "outcome", value: true })
  return <Advice text={w.postOutcome} command={`curl ${new URL("api/scores", location.href)} -d ${shellWord(score)}`} />
}

/** What keeps the run from a whole verdict, and how to supply it. */
export function MissingCard({ run }: { run: RunDocument }): ReactNode {
  const { outcome, process } = run.grade
  const { undecided = [], waiting, unchecked, applied } = process
  const entries: CardEntry[] = (run.gaps ?? []).map((gap) => ({ name: w.gap, body: <Prose of={gap} /> }))
  if (undecided.length > 0) {
    const rules = [...new Set(undecided.map(({ rule }) => rule))]
    entries.push({
      name: w.undecidedRules(rules.length),
      facts: rules.join(", "),
      steps: [undecided[0]?.stepNumber],
      body: <Advice text={w.undecidedHelp} />,
    })
  }
  if (outcome.status === "unknown") entries.push({ name: w.noOutcome, body: outcomeAdvice(run) })
  const hasRules = undecided.length > 0 || waiting || unchecked || Object.keys(applied).length > 0
  if (run.grade.verdict === "unscored" && process.status === "unknown" && !hasRules && !run.gaps && !run.error)
    entries.push({ name: w.noPolicy, body: <Advice text={w.givePolicy} /> })
  if (entries.length === 0) return null
  return (
    <Card title={w.missing}>
      <Entries entries={entries} />
    </Card>
  )
}
