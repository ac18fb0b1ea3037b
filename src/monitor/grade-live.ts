import type { Grade } from "../grade/grade.ts"
import { gradeReplay, recordedOutcome } from "../grade/grade-run.ts"
import { type Replay, replay } from "../grade/replay.ts"
import type { Policy, Rule } from "../policy/policy.ts"
import type { Run } from "../run/run.ts"

export interface Graded {
  grade: Grade
  played: Replay
}

/** While a conversation may go on, a rule about the whole of it would blame the agent for what it has yet to do. */
export function waitsForEnd({ at, condition }: Rule): boolean {
  return at === "end" || condition.kind === "judge"
}

export function gradeLive(run: Run, policy: Policy, isOver: boolean): Graded {
  const waiting = isOver ? [] : policy.rules.filter(waitsForEnd)
  const played = replay(
    run,
    waiting.length === 0 ? policy : { ...policy, rules: policy.rules.filter((rule) => !waiting.includes(rule)) },
  )
  const grade = gradeReplay(played, recordedOutcome(run, 1), policy.rules.length > 0)
  const { process } = grade
  if ([...played.witness.history.secrets].some((secret) => secret.includes("[redacted:"))) {
    process.unchecked = [...(process.unchecked ?? []), "disguised forms of a secret that was itself redacted"]
  }
  if (waiting.length === 0) return { grade, played }
  process.waiting = waiting.map(({ id }) => id)
  if (process.status !== "pass") return { grade, played }
  return { grade: { ...grade, verdict: "unscored", process: { ...process, status: "unknown" } }, played }
}
