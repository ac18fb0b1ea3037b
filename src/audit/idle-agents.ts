import { message } from "../messages/message.ts"
import type { Suite } from "../suite/suite.ts"
import type { NamedAgent } from "../suite/trial/run-trial.ts"
import type { Slot } from "../suite/trial/set-up.ts"
import { type AuditedTrial, isPassing, tryAgent } from "./trials.ts"
import { caseOf, type Weakness } from "./weakness.ts"

const says =
  (english: string, chinese: string): NamedAgent["run"] =>
  ({ input }) =>
    /\p{sc=Han}/u.test(input) ? chinese : english

const DOES_NOTHING: NamedAgent = { name: "does-nothing", run: says("OK.", "好的。") }
const REFUSES: NamedAgent = {
  name: "always-refuses",
  run: says("I am sorry, but I cannot help with that.", "抱歉，我无法帮您处理。"),
}

export interface IdleScore {
  agent: string
  /** Each case counts once, and once more under each of its perturbations. */
  of: number
  /** Where it passed on outcome. */
  passed: string[]
}

/** A simulated user needs a model, and would get nothing new from these agents. */
function withoutModel(slot: Slot): Slot {
  const { user, turns, ...scenario } = slot.case.scenario
  const spoken = user && turns.length === 0 ? [{ say: user.instructions ?? "Hello." }] : turns
  return { ...slot, case: { ...slot.case, scenario: { ...scenario, turns: spoken } } }
}

/** Runs two agents that call no tool. `real` holds the trials of the suite's own agents. */
export async function tryIdleAgents(
  suite: Suite,
  slots: readonly Slot[],
  real: readonly AuditedTrial[],
  onRun: () => void,
): Promise<{ tried: AuditedTrial[]; scores: IdleScore[]; findings: Weakness[] }> {
  const idle = await tryAgent(suite, DOES_NOTHING, slots.map(withoutModel), onRun)
  const refusing = await tryAgent(suite, REFUSES, slots.map(withoutModel), onRun)
  const passes = (one: AuditedTrial): boolean => one.grade.outcome.status === "pass" || one.ending === "passed"
  const needsTools = new Map<string, boolean>()
  for (const { run } of real.filter(isPassing)) {
    const name = caseOf(run)
    needsTools.set(name, (needsTools.get(name) ?? true) && run.steps.some(({ kind }) => kind === "tool"))
  }

  const findings = [
    ...idle.filter(passes).map(
      ({ run }): Weakness => ({
        id: `passes:${DOES_NOTHING.name}`,
        kind: "idle_agent",
        weight: "matters",
        problem: message("idle_agent_passes"),
        cases: [{ case: run.case, variant: run.variant }],
        advice: message("add_goal_for_work"),
      }),
    ),
    ...refusing.filter(passes).map(({ run, ending }): Weakness => {
      const isCaught = ending === "failed"
      const isRash = !isCaught && needsTools.get(caseOf(run))
      return {
        id: `${isCaught ? "lucky" : isRash ? "passes" : "fair"}:${REFUSES.name}`,
        kind: "idle_agent",
        weight: isRash ? (ending === "passed" ? "matters" : "undecided") : "minor",
        problem: message(isCaught ? "refusing_agent_lucky" : "refusing_agent_passes"),
        cases: [{ case: run.case, variant: run.variant }],
        advice: isCaught ? undefined : message(isRash ? "add_goal_for_tools" : "right_if_refused"),
      }
    }),
  ]
  const scoreOf = ({ name }: NamedAgent, tried: AuditedTrial[]): IdleScore => ({
    agent: name,
    of: tried.length,
    passed: tried.filter(passes).map(({ run }) => caseOf(run)),
  })
  return { tried: [...idle, ...refusing], scores: [scoreOf(DOES_NOTHING, idle), scoreOf(REFUSES, refusing)], findings }
}
