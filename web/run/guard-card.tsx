import type { ReactNode } from "react"
import type { Step } from "../../src/run/run.ts"
import type { RunDocument } from "../../src/server/contract.ts"
import { Card } from "../ui/card.tsx"
import { joined } from "../ui/format.ts"
import type { Tone } from "../ui/verdict.tsx"
import { type CardEntry, Entries } from "./entries.tsx"
import { guardActs, kinds, w } from "./words.ts"

type Act = keyof typeof guardActs

const TONES: Record<Act, Tone> = {
  denied: "bad",
  held: "warn",
  withheld: "bad",
  wouldDeny: "info",
  wouldHold: "info",
  wouldWithhold: "info",
  confirmed: "good",
  retried: "info",
  unsettled: "warn",
  unguarded: "none",
}
const STOPS: readonly Act[] = ["denied", "held", "withheld"]

function actsAt(step: Step, { guarded, grade }: RunDocument): [act: Act, rules?: string[]][] {
  if (step.kind !== "tool" && step.kind !== "model") return []
  const { action = "allow", shadow, rules, confirmed, retried } = step.guard ?? {}
  const acts: [Act, string[]?][] = []
  if (shadow && action !== "allow")
    acts.push([step.kind === "model" ? "wouldWithhold" : action === "deny" ? "wouldDeny" : "wouldHold", rules])
  if (step.kind === "model") return step.withheld ? [["withheld", rules]] : acts
  if (!step.guard) return guarded ? [["unguarded"]] : []
  if (step.status === "denied" || step.status === "held") acts.push([step.status, rules])
  else if (grade.retries?.some((one) => one.step === step.id && one.action === "reconcile")) acts.push(["unsettled"])
  if (confirmed) acts.push(["confirmed", confirmed])
  if (retried) acts.push(["retried"])
  return acts
}

export function GuardCard({ run }: { run: RunDocument }): ReactNode {
  const entries = run.steps.flatMap((step, index) =>
    actsAt(step, run).map(([act, rules]): CardEntry & { act: Act } => ({
      act,
      tone: TONES[act],
      name: guardActs[act],
      facts: joined(step.kind === "tool" && step.tool, rules?.join(", ")),
      steps: [index + 1],
    })),
  )
  if (!run.guarded && entries.length === 0 && !run.steps.some((step) => "guard" in step && step.guard)) return null
  return (
    <Card title={kinds.guard} note={!entries.some(({ act }) => STOPS.includes(act)) && w.stoppedNothing}>
      <Entries entries={entries} />
    </Card>
  )
}
