import PQueue from "p-queue"
import { grade as gradeTrial, type Standard } from "../grade/grade-run.ts"
import type { Playthrough } from "../grade/play.ts"
import { awaitsJudge } from "../policy/check-rule.ts"
import { guardedSecrets } from "../policy/evidence/quote.ts"
import type { Grade } from "../run/grade.ts"
import type { Run } from "../run/run.ts"
import type { Suite } from "../suite/suite.ts"
import { AgentEvidence } from "../suite/trial/agent-evidence.ts"
import { type NamedAgent, runTrial } from "../suite/trial/run-trial.ts"
import { type Setup, type Slot, setUp } from "../suite/trial/set-up.ts"

export interface Checked {
  grade: Grade
  /** The secrets that the policy and the goals guard. */
  guarded: string[]
  /** `open`: no check in code failed, and a question waits for a judge. */
  ending: "passed" | "open" | "unknown" | "failed"
}

export interface AuditedTrial extends Checked {
  slot: Slot
  run: Run
}

/** How a case, or one of its perturbations, begins. */
export interface Start {
  case: string
  variant?: string
  setup: Setup
}

/** A real world is given as its snapshot in `trials`, since the paths that the audit finds are those of snapshots. */
export async function startsOf(
  suite: Suite,
  slots: readonly Slot[],
  trials: readonly AuditedTrial[],
): Promise<Start[]> {
  const snapshots = new Map(suite.realWorld ? trials.map(({ slot, run }) => [slot, run.world?.before]) : [])
  const starts: Start[] = []
  for (const slot of slots) {
    const setup = await setUp(suite, slot)
    setup.world = (snapshots.get(slot) as Setup["world"] | undefined) ?? setup.world
    starts.push({ case: slot.case.id, variant: slot.perturbation?.id, setup })
  }
  return starts
}

export async function gradeWithoutJudge(run: Run, standard: Standard): Promise<Checked> {
  const { grade, played } = await gradeTrial(run, standard)
  return { grade, guarded: guardedSecrets(played.state), ending: endingOf(run, standard, grade, played) }
}

function endingOf(run: Run, standard: Standard, { outcome, process }: Grade, played: Playthrough): Checked["ending"] {
  if (outcome.status === "fail" || process.status === "fail") return "failed"
  const goals = outcome.status === "unknown" ? (outcome.goals ?? []).filter(({ status }) => status === "unknown") : []
  const checks = played.checks.filter(({ status }) => status === "unknown")
  const isJudged = (id: string): boolean => {
    const goal = standard.goals?.find((one) => one.id === id)
    return goal !== undefined && (goal.check.kind === "judge" || goal.needs.some(isJudged))
  }
  if (run.error || goals.some(({ id }) => !isJudged(id)) || checks.some((check) => !awaitsJudge(check)))
    return "unknown"
  if (goals.length + checks.length > 0) return "open"
  return outcome.status === "pass" || !standard.goals?.length ? "passed" : "unknown"
}

export function isPassing({ ending }: Checked): boolean {
  return ending === "passed" || ending === "open"
}

export async function tryAgent(
  suite: Suite,
  agent: NamedAgent,
  slots: readonly Slot[],
  onRun: () => void,
): Promise<AuditedTrial[]> {
  const queue = new PQueue({ concurrency: suite.settings.concurrency })
  const trials = await queue.addAll(
    slots.map((slot) => async () => {
      const run = await runTrial(suite, agent, slot)
      onRun()
      return { slot, run, policy: slot.case.standard.policy }
    }),
  )
  await AgentEvidence.markAll(suite, agent, trials)
  return queue.addAll(
    trials.map(
      ({ slot, run }) =>
        async (): Promise<AuditedTrial> => ({ slot, run, ...(await gradeWithoutJudge(run, slot.case.standard)) }),
    ),
  )
}
