import { setAt } from "../../base/data-path.ts"
import { Outage } from "../../base/errors.ts"
import type { Channel } from "../../channel/channel.ts"
import type { Data, GoalScope } from "../../policy/scope.ts"
import type { AgentTurn } from "../agent.ts"
import type { SuiteDefinition } from "../definition.ts"
import type { PerturbationDefinition } from "../perturbation.ts"
import type { ToolContext } from "../tools.ts"
import { currentTrial, type Trial } from "../trial/trial.ts"
import type { SetUpContext } from "../world.ts"
import { partsOf } from "./goal-scope.ts"
import { currentCaller, type RemoteTrial, remoteTrials } from "./turn.ts"

/** A Python suite as `python/src/nofluke/_suite/describe.py` gives it. */
export interface Described {
  file: string
  /** With null in the place of each function. */
  written: Record<string, Data>
  functions: DescribedFunction[]
  tools: Record<string, { schema: object; takesTrial: boolean; source: string }>
  /** The source of each function that the world has. */
  world: Partial<Record<"set_up" | "snapshot" | "tear_down" | "change", string>>
}

interface DescribedFunction {
  role: "agent" | "goal" | "when" | "apply"
  takes: (keyof GoalScope)[]
  source: string
  places: (string | number)[][]
}

export type Link = Pick<Channel, "request" | "notify">

/**
 * A suite whose functions run in Python. `during` is the request in which Python waits, as under pytest: that one thread
 * then runs them, so trials run one at a time.
 */
export function definitionOf(
  channel: Link,
  described: Described,
  during?: number | (() => number | undefined),
): SuiteDefinition {
  const python = new Python(channel, described, typeof during === "function" ? during : () => during)
  const written = structuredClone(described.written)
  for (const [number, one] of described.functions.entries()) {
    const remote = standingFor(one.source, python.functionOf(number, one))
    for (const place of one.places) setAt(written, place.map(String), remote)
  }
  for (const [name, { schema, source }] of Object.entries(described.tools)) {
    // Python checks the arguments, as its hints may say more than a schema can.
    const input = { "~standard": { validate: (value: unknown) => ({ value }), jsonSchema: { input: () => schema } } }
    Object.assign(written.tools[name], { input, run: standingFor(source, python.tool.bind(python, name)) })
  }
  if (during !== undefined) written.concurrency = 1
  // Tools that answer from a table work on the engine's copy of the data.
  const hasOnlyTables = written.tools && Object.keys({ ...described.tools, ...described.world }).length === 0
  if (!hasOnlyTables) written.world = python.world(written.world)
  return written as SuiteDefinition
}

/** Fingerprints are made of a function's text. */
function standingFor<Remote extends object>(source: string, remote: Remote): Remote {
  return Object.assign(remote, { toString: () => source })
}

type Draft = Parameters<NonNullable<PerturbationDefinition["apply"]>>[0]

/** No tool has this name, so only the tools of a recorded case answer to it. */
const ANY_NAME = "\0"

class Python {
  readonly #channel: Link
  readonly #described: Described
  readonly #during: () => number | undefined

  constructor(channel: Link, described: Described, during: () => number | undefined) {
    this.#channel = channel
    this.#described = described
    this.#during = during
  }

  functionOf(number: number, { role, takes }: DescribedFunction): (given: never) => Promise<unknown> {
    if (role === "agent") return (turn: AgentTurn) => this.#turn(number, turn)
    if (role === "apply")
      return async (draft: Draft) => {
        const { random, ...data } = draft
        Object.assign(draft, await this.#ask("apply", { function: number, draft: data, random: random() }))
      }
    return async (scope: GoalScope) => this.#ask("goal", { function: number, role, scope: partsOf(scope, takes) })
  }

  /** Data with no set-up goes to Python with the trial's first request, and no call carries it. */
  world(seed: unknown): object {
    const { set_up: setUp, snapshot = "", tear_down: tearDown = "", change } = this.#described.world
    const changeWorld = async (trial: RemoteTrial, path: string[], value: unknown): Promise<void> =>
      this.#askOf(trial, "change", { path, value })
    const end = async (trial: RemoteTrial): Promise<void> => {
      remoteTrials.delete(trial.id)
      if (setUp !== undefined) await this.#askOf(trial, "tear_down", {})
      else if (trial.seed === undefined) this.#channel.notify("suite.tear_down", { id: trial.id }, this.#during())
    }
    const begin = async (data: unknown, beginning: SetUpContext): Promise<RemoteTrial> => {
      const trial: RemoteTrial = { id: beginning.conversationId, seed: data, calls: new Map() }
      if (setUp !== undefined) {
        const { case: name, trial: number, vars, context, signal } = beginning
        const made = this.#askOf(trial, "set_up", { case: name, trial: number, vars, context })
        await this.#untilStopped(trial, signal, made).catch(async (error) => {
          // It frees the trial's thread. The set-up's own error is the one to tell.
          await end(trial).catch(() => {})
          throw error
        })
      }
      remoteTrials.set(trial.id, trial)
      return trial
    }
    return {
      seed,
      setUp: standingFor(setUp ?? "", begin),
      snapshot: standingFor(
        snapshot,
        (trial: RemoteTrial) => trial.seed ?? trial.latest ?? this.#askOf(trial, "snapshot", {}),
      ),
      tearDown: standingFor(tearDown, end),
      ...((change !== undefined || setUp === undefined) && { change: standingFor(change ?? "", changeWorld) }),
    }
  }

  tool(name: string, args: unknown, trial: RemoteTrial, given: ToolContext): Promise<unknown> {
    const { vars, context, idempotencyKey } = given
    const params = { name, args, ...(this.#described.tools[name]?.takesTrial && { vars, context, idempotencyKey }) }
    trial.clock = given.clock
    const running = this.#askOf(trial, "tool", params)
    return trial.turn ? running : this.#untilStopped(trial, given.signal, running)
  }

  #turn(number: number, turn: AgentTurn): Promise<unknown> {
    const { input, messages, vars, context, tools, conversationId } = turn
    const trial = remoteTrials.get(conversationId) ?? this.#withoutWorld(turn)
    Object.assign(trial, { turn, clock: turn.clock })
    const others = Object.entries(tools).flatMap(([name, { description, inputSchema }]) =>
      Object.hasOwn(this.#described.tools, name) ? [] : [[name, [description, inputSchema]]],
    )
    const offered = { tools: Object.keys(tools), others: Object.fromEntries(others), takesAny: !!tools[ANY_NAME] }
    const running = currentTrial.getStore() as Trial
    const guarded = running.guard !== undefined
    const params = { function: number, input, messages, vars, context, trial: turn.trial, guarded, ...offered }
    let isRunning = true
    // An abort signal for each trial would cost as much as the request.
    running.stopped.then(() => isRunning && this.#channel.notify("suite.stop", { id: trial.id }))
    return this.#askOf<{ reply: unknown; world?: unknown }>(trial, "turn", params).then(
      ({ reply, world }) => {
        isRunning = false
        if (trial.calls.size === 0) trial.latest = world
        return reply ?? undefined
      },
      (error) => {
        isRunning = false
        // An agent that Python left behind may be stuck in a tool, for which the trial would go on waiting.
        if (running.over && error instanceof Outage) for (const { giveUp } of trial.calls.values()) giveUp?.(error)
        throw error
      },
    )
  }

  #withoutWorld({ conversationId: id, signal }: AgentTurn): RemoteTrial {
    const trial = { id, seed: null, calls: new Map() }
    remoteTrials.set(id, trial)
    signal.addEventListener("abort", () => {
      remoteTrials.delete(id)
      queueMicrotask(() => this.#channel.notify("suite.tear_down", { id }, this.#during()))
    })
    return trial
  }

  #untilStopped<Result>({ id }: RemoteTrial, signal: AbortSignal, work: Promise<Result>): Promise<Result> {
    const stop = (): void => this.#channel.notify("suite.stop", { id })
    signal.addEventListener("abort", stop)
    return work.finally(() => signal.removeEventListener("abort", stop))
  }

  #askOf<Result>(trial: RemoteTrial, method: string, params: object): Promise<Result> {
    const { id, seed } = trial
    trial.seed = trial.latest = undefined
    const caller = currentCaller.getStore()
    // The trial's thread may be the one that waits for this call, so what the call needs must go to the caller.
    if (caller?.trial !== trial || caller.during === undefined) return this.#ask(method, { id, seed, ...params })
    return new Promise((resolve, reject) => {
      if (caller.gaveUp) throw caller.gaveUp
      caller.giveUp = reject
      const asked = this.#channel.request<Result>(`suite.${method}`, { ...params, forCaller: true }, caller.during)
      asked.then(resolve, reject)
    })
  }

  #ask<Result>(method: string, params: object): Promise<Result> {
    return this.#channel.request(`suite.${method}`, params, this.#during())
  }
}
