import type { Message } from "../../base/message.ts"
import type { Mode } from "../../grade/evaluation.ts"
import type { JudgeAnswer } from "../../grade/judging/question.ts"
import { counted, message, messageIn, reasoned, worded } from "../../messages/message.ts"
import type { Cause, RunResult } from "../../run/grade.ts"
import type { Run } from "../../run/run.ts"
import type { Failure, KnownMode } from "./cause-task.ts"

/** This bounds what one evaluation can spend. */
const MOST_FAILURES = 200
const MOST_AT_ONCE = 8
export const MODES_OFFERED = 40

export interface Unexplained {
  results: readonly RunResult[]
  /** The modes so far, largest first. */
  modes: readonly Mode[]
  load(id: string): Promise<Run | undefined>
}

export interface Explained {
  /** By the run's id. */
  causes: Map<string, Cause>
  warnings: Message[]
}

type Ask = (failure: Failure, modes: readonly KnownMode[]) => Promise<JudgeAnswer>

/**
 * Each failure is offered the modes that earlier ones got. So their order and their batches depend only on the runs and
 * the answers, and never on what finished first. Batches grow while no new mode is named.
 */
export async function explainFailures({ results, modes, load }: Unexplained, ask: Ask): Promise<Explained> {
  const known = new Map(modesToOffer(modes).map((mode) => [mode.id, mode]))
  const waiting = results.toSorted(inTurn).slice(0, MOST_FAILURES)
  const causes = new Map<string, Cause>()
  const left = new Map<string, { count: number; run: string; reason: Message }>()
  for (let size = 1; waiting.length > 0; ) {
    const offered = [...known.values()]
    const batch = waiting.splice(0, size).map(async (grade) => {
      const run = await load(grade.id)
      return run && { id: grade.id, run, answer: unaskable(run) ?? (await ask({ run, grade }, offered)) }
    })
    for (const { id, run, answer } of (await Promise.all(batch)).filter((one) => one !== undefined)) {
      const mode = answer.mode && (known.get(answer.mode.id) ?? answer.mode)
      const cause = causeIn({ ...answer, mode }, run)
      if (mode && cause) {
        known.set(mode.id, mode)
        causes.set(id, cause)
        continue
      }
      const reason = messageIn(answer, answer.reason)
      const alike = left.get(reason.code) ?? { count: 0, run: id, reason }
      left.set(reason.code, { ...alike, count: alike.count + 1 })
    }
    size = known.size > offered.length ? 1 : Math.min(2 * size, MOST_AT_ONCE)
  }
  const warnings = [
    ...[...left.values()].map((alike) => message("judge_left_unexplained", alike)),
    ...counted("judge_explains_no_more", { count: results.length - MOST_FAILURES, most: MOST_FAILURES }),
  ]
  return { causes, warnings }
}

/** A judge may not blame the environment, as that would take a failure out of the agent's rates. */
export function modesToOffer(modes: readonly Pick<Mode, "id" | "kind" | "basis" | "messageDetails">[]): KnownMode[] {
  return modes
    .filter(({ kind, basis }) => kind !== "environment" && basis.length > 0)
    .slice(0, MODES_OFFERED)
    .map(({ id, messageDetails }) => ({ id, name: messageDetails }))
}

/** The answer for a run that no judge could explain, and that is worth no call. */
export function unaskable({ steps }: Run): JudgeAnswer | undefined {
  if (steps.every(({ kind }) => kind === "user")) return reasoned(message("no_step_to_judge"))
  const step = steps.findIndex((one) => "unrecorded" in one && one.unrecorded) + 1
  return step > 0 ? reasoned(message("judge_not_asked", { reason: message("judge_lacks_text", { step }) })) : undefined
}

/** Gives nothing where the judge named no cause. */
export function causeIn(answer: JudgeAnswer, run: Run): Cause | undefined {
  const { mode, steps: [stepNumber = 0] = [] } = answer
  const step = run.steps[stepNumber - 1]
  if (!mode || !step) return undefined
  return {
    kind: "agent",
    step: step.id,
    stepNumber,
    ...worded(message("judge_view", { reason: messageIn(answer, answer.reason), name: mode.name })),
    basis: "judge",
    mode: mode.id,
  }
}

/** First trials come first, so that the limit leaves out as few cases as it can. */
function inTurn(one: RunResult, other: RunResult): number {
  const name = (result: RunResult): string => JSON.stringify([result.case, result.variant, result.id])
  return (one.trial ?? 0) - (other.trial ?? 0) || (name(one) < name(other) ? -1 : 1)
}
