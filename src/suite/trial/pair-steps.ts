import type { ModelStep, Step } from "../../run/run.ts"
import { pairCalls } from "./merge-transcript.ts"

/** For each step of the spans that is on record too, its twin there. */
export function pairSteps(told: readonly Step[], recorded: readonly Step[]): Map<Step, Step> {
  const twins = new Map<Step, Step>(pairCalls(told, recorded))
  const calls = [...twins]
  const taken = new Set<Step>()
  const pair = (step: Step | undefined, twin: Step | undefined): void => {
    if (!step || !twin || twins.has(step) || taken.has(twin)) return
    twins.set(step, twin)
    taken.add(twin)
  }
  const pairBy = <Kind extends Step>(ours: Kind[], theirs: Kind[], isSame: (a: Kind, b: Kind) => boolean): void => {
    for (const step of ours)
      pair(
        step,
        theirs.find((one) => !taken.has(one) && isSame(step, one)),
      )
  }

  const retrievals = (steps: readonly Step[]) => steps.filter((step) => step.kind === "retrieval")
  pairBy(retrievals(told), retrievals(recorded), (a, b) => a.query === b.query)
  pairBy(retrievals(told), retrievals(recorded), (a, b) => a.query === undefined || b.query === undefined)

  const models = (steps: readonly Step[]) => steps.filter((step) => step.kind === "model")
  const [spans, records] = [models(told), models(recorded)]
  const [answers, replies] = [spans.filter(isAnswer), records.filter(isAnswer)]
  // The turn's reply stays after all that the agent did, which the last model call need not be.
  const reply = recorded.findLast(({ kind }) => kind === "model" || kind === "tool")
  if (reply?.kind === "model") {
    const last = answers.at(-1)
    if (last && !isFollowedByCall(last, told, recorded)) pair(last, reply)
    taken.add(reply)
  }
  pairBy(answers, replies, (a, b) => a.text !== undefined && a.text === b.text)
  const before = (steps: readonly Step[], call: Step) => steps.slice(0, steps.indexOf(call)).findLast(isAnswer)
  for (const [step, twin] of calls) pair(before(told, step), before(recorded, twin))
  if (answers.length === replies.length) for (const [at, step] of answers.entries()) pair(step, replies[at])
  pairBy(spans, records, ({ usage: a }, { usage: b }) => !!a && a.input === b?.input && a.output === b.output)
  pairBy(spans, records, (a, b) => a.error !== undefined && b.error !== undefined)
  return twins
}

function isAnswer(step: Step): step is ModelStep {
  return step.kind === "model" && !step.internal && step.error === undefined
}

function isFollowedByCall(answer: ModelStep, told: readonly Step[], recorded: readonly Step[]): boolean {
  return (
    told.slice(told.indexOf(answer)).some(({ kind }) => kind === "tool") ||
    recorded.some(({ kind, start = -Infinity }) => kind === "tool" && start > (answer.start ?? Infinity))
  )
}
