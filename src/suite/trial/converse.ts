import { copyJson } from "../../base/copy-json.ts"
import type { Agent, AgentTurn, TrialTool } from "../agent.ts"
import { describeTools, withAnyName } from "../playback/offered-tools.ts"
import type { Suite } from "../suite.ts"
import { runErrorOf } from "./run-error.ts"
import type { Setup, Slot } from "./set-up.ts"
import { type Conversation, takeAnswer } from "./take-answer.ts"
import type { Trial } from "./trial.ts"
import { userSide } from "./user-side.ts"

export interface Progress extends Conversation {
  id: string
  /** When the agent's turn began, on a clock without the user's pauses. Absent between turns. */
  since?: number
  duration: number
}

/** Passes turns between the user and the agent, until the user is done or the trial ends. */
export async function converse(
  suite: Suite,
  agent: Agent,
  slot: Slot,
  setup: Setup,
  trial: Trial,
  progress: Progress,
): Promise<void> {
  const { log, swap, clock, guard, playback } = trial
  const offered = [...describeTools(suite, slot.case)].filter(([name]) => guard?.allows(name) ?? true)
  const open = (
    name: string,
    { description, inputSchema }: Pick<TrialTool, "description" | "inputSchema">,
  ): TrialTool => Object.assign((args?: unknown) => trial.call(name, args), { description, inputSchema })
  const listed = Object.fromEntries(offered.map(([name, tool]) => [name, open(name, tool)]))
  const tools = playback ? withAnyName(listed, open) : listed
  const [record, memory] = [log.recorder(trial.admit, trial.onPlan, guard && ((step) => guard.screen([step]))), {}]
  const user = userSide(setup, trial)
  let reply: string | undefined
  while (!trial.over) {
    const { done, value: turn } = await user.next(reply)
    if (done) {
      if (turn === "out of turns") log.add({ kind: "other", name: "end", text: "The simulated user reached maxTurns." })
      return
    }
    trial.age()
    if (turn.after) trial.pause(turn.after)
    if (turn.changes) {
      trial.change(turn.changes)
      setup.changed = true
    }
    const input = turn.say
    if (guard) await guard.hear(input, turn.confirms)
    log.add({ kind: "user", text: input })
    progress.turns++
    if (playback) playback.turn = progress.turns
    progress.messages.push({ role: "user", content: input })
    progress.since = agentTime(trial)
    const given: AgentTurn = {
      tools,
      callTool: trial.call,
      record,
      trial: slot.trial,
      conversationId: progress.id,
      memory,
      clock,
      input,
      messages: [...progress.messages],
      vars: swap(copyJson(setup.vars)),
      context: swap(copyJson(setup.context)),
      get signal() {
        return trial.signal
      },
    }
    let answer: unknown
    try {
      answer = await agent.run(given)
    } catch (error) {
      trial.checkTime()
      return trial.end(runErrorOf(error))
    }
    trial.checkTime()
    if (trial.over) return
    reply = await takeAnswer(answer, input, log, progress)
    if (guard) {
      const steps = log.steps.slice(log.turnStart)
      guard.screen(steps)
      if (steps.some((step) => step.kind === "model" && step.withheld && step.text === reply)) reply = undefined
    }
    // A call that the agent did not wait for still changes the world.
    while (trial.running.size > 0 && !trial.over) await Promise.allSettled(trial.running)
    trial.checkTime()
    stopWatch(trial, progress)
  }
}

function agentTime({ clock, paused, stopwatch }: Trial): number {
  return clock.now() - paused - stopwatch.blocked
}

export function stopWatch(trial: Trial, progress: Progress): void {
  if (progress.since !== undefined) progress.duration += Math.max(0, agentTime(trial) - progress.since)
  progress.since = undefined
}
