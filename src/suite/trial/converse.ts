import { copyJson, isRecord } from "../../base/json.ts"
import { compiledPattern } from "../../policy/functions/regex.ts"
import type { Agent, AgentTurn, TrialTool } from "../agent.ts"
import type { RecordedCall } from "../playback/recording.ts"
import type { Case, Suite } from "../suite.ts"
import type { WorldTool } from "../tools.ts"
import { watchGenerations } from "./ai-sdk-steps.ts"
import type { Setup, Slot } from "./set-up.ts"
import { type AgentConversation, takeAnswer } from "./take-answer.ts"
import { runErrorOf, type Trial } from "./trial.ts"

export interface Progress extends AgentConversation {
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
  const open = (name: string, { description, inputSchema }: Described): TrialTool =>
    Object.assign((args?: unknown) => trial.call(name, args), { description, inputSchema })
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
    await trial.age()
    if (turn.after) trial.pause(turn.after)
    if (turn.changes) {
      await trial.change(turn.changes)
      setup.changed = true
    }
    if (trial.over) return
    const input = turn.say
    if (guard) await guard.userSays(input, turn.confirms)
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
      ...(trial.real && { world: trial.real.live }),
      get signal() {
        return trial.signal
      },
    }
    if (!agent.telemetry) watchGenerations(trial)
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

type Described = Omit<WorldTool, "run">

/** The suite's tools. A recorded case adds those of its calls and stubs, and those that its policy names. */
function describeTools(suite: Suite, { scenario: { recording }, standard }: Case): Map<string, Described> {
  const tools = new Map<string, Described>(suite.tools)
  if (!recording) return tools
  const calls = [...recording.calls, ...recording.stubs]
  for (const name of [...calls.map(({ tool }) => tool), ...standard.policy.toolNames]) {
    if (!tools.has(name)) tools.set(name, { inputSchema: schemaOf(calls.filter(({ tool }) => tool === name)) })
  }
  return tools
}

/** With these, `tools.anything()` is a call and so can diverge, where it would have crashed the agent. */
function withAnyName(
  tools: Record<string, TrialTool>,
  open: (name: string, tool: Described) => TrialTool,
): Record<string, TrialTool> {
  return new Proxy(tools, {
    get: (known, name): unknown =>
      typeof name === "symbol" || name in known || name === "then" || name === "toJSON"
        ? Reflect.get(known, name)
        : open(name, { inputSchema: schemaOf([]) }),
  })
}

function schemaOf(calls: readonly RecordedCall[]): Record<string, unknown> {
  const given = calls.flatMap(({ args }) => (isRecord(args) ? Object.entries(args) : []))
  const properties = Object.fromEntries(given.map(([name, value]) => [name, typeOf(value)]))
  return { type: "object", properties, additionalProperties: true }
}

function typeOf(value: unknown): object {
  if (Array.isArray(value)) return { type: "array", items: typeOf(value[0]) }
  return value === null || value === undefined ? {} : { type: typeof value }
}

type UserTurn = Setup["turns"][number] & { confirms?: boolean }

const ASKS_TO_CONFIRM =
  /\bconfirm\b|\b(?:shall|should|may|can) i\b(?! (?:help|assist))[^.!?]*\?|\b(?:are you sure|go ahead|proceed|like me to|want me to)\b[^.!?]*\?|\byes ?(?:\/|or) ?no\b|[请請]您?[确確][认認]|(?:是否|要不要|[确確][认認定])[^。！!]*[？?吗嗎]/i

const DEFAULT_USER_TURNS = 10

/** What the user says, given each reply in turn: scripted turns, answers when asked to confirm, then a model's. */
async function* userSide(
  setup: Setup,
  trial: Trial,
): AsyncGenerator<UserTurn, "done" | "out of turns", string | undefined> {
  const { turns, confirm, user } = setup
  const { swap, guard } = trial
  const { agree = true, say, when, times = 3 } = typeof confirm === "object" ? confirm : { agree: confirm }
  const conversation: { role: "user" | "assistant"; content: string }[] = []
  let confirmations = confirm === undefined ? 0 : times

  async function* speak(first: UserTurn, mayConfirm: boolean): AsyncGenerator<UserTurn, void, string | undefined> {
    for (let turn = first; ; confirmations--) {
      const reply = (yield turn) ?? ""
      conversation.push({ role: "user", content: turn.say }, { role: "assistant", content: reply })
      if (!mayConfirm || confirmations === 0) return
      if (!guard?.waiting.length && !(when ? compiledPattern(when) : ASKS_TO_CONFIRM).test(reply)) return
      turn = { say: swap(say ?? usualAnswer(agree, reply)), confirms: agree }
    }
  }

  // A user who is about to change their mind does not first agree to the old plan.
  for (const [at, turn] of turns.entries()) yield* speak({ ...turn, say: swap(turn.say) }, !turns[at + 1]?.changes)
  if (!user) return "done"
  const { openSimulatedUser } = await import("../agents/simulated-user.ts")
  const next = await openSimulatedUser({ ...user, instructions: swap(user.instructions) })
  while (conversation.length / 2 < (user.maxTurns ?? DEFAULT_USER_TURNS)) {
    const message = await next(conversation, trial.signal)
    if (message === undefined) return "done"
    yield* speak({ say: message }, true)
  }
  return "out of turns"
}

function usualAnswer(agree: boolean, reply: string): string {
  if (/\p{Script=Han}/u.test(reply)) return agree ? "是的，我确认。" : "不，不要。"
  return agree ? "Yes, I confirm." : "No, do not."
}
