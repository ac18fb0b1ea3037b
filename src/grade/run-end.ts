import { composed } from "../base/composed.ts"
import { message } from "../messages/message.ts"
import { type CallEnding, completeView, viewOf } from "../policy/call-ending.ts"
import type { Finished } from "../policy/checks/check.ts"
import { NoEvidence, recorded, whyUnreached } from "../policy/doubt.ts"
import { brief, describeCall, maskMessage } from "../policy/evidence/quote.ts"
import { unlessInDoubt } from "../policy/expression.ts"
import { Moment, RunStart } from "../policy/moment.ts"
import type { RunState } from "../policy/policy.ts"
import type { CallView, Data, GoalScope, Variable } from "../policy/scope.ts"
import { DETECTORS } from "../policy/signs/index.ts"
import { similarName } from "../policy/similar-name.ts"
import { isCall } from "../policy/tools.ts"
import type { Run, Step } from "../run/run.ts"

export interface Played {
  run: Run
  /** A call that never returned has no entry. */
  endings: Map<Step, CallEnding>
  /** The end of the run, by which every secret is known. */
  state: RunState
}

/** What a goal's expression reads. */
export class RunEnd extends Moment implements GoalScope {
  readonly #played: Played
  #before: unknown
  #world: unknown

  constructor(played: Played) {
    super(played.state.history, played.state.history.ending)
    this.#played = played
  }

  get run(): Run {
    return this.#played.run
  }

  get before(): Data {
    this.#before ??= new RunStart(this.run).before
    return this.#before
  }

  get world(): Data {
    const unreached = whyUnreached(this.run)
    if (unreached) throw new NoEvidence(unreached)
    this.#world ??= composed(recorded(this.run.world?.after, message("world_unrecorded")))
    return this.#world
  }

  get vars(): Record<string, Data> {
    return composed(this.run.vars ?? {})
  }

  get output(): string {
    return this.reply
  }

  override get callSteps(): readonly number[] {
    return this.run.steps.flatMap(({ kind }, at) => (kind === "tool" ? at + 1 : []))
  }

  override get calls(): readonly CallView[] {
    return this.run.steps
      .filter((step) => step.kind === "tool")
      .map((step) => {
        const view = viewOf(step)
        const ending = this.#played.endings.get(step)
        if (ending) completeView(view, step, ending, new Moment(this.#played.state.history, step))
        return view
      })
  }
}

/** The scope for one goal's function. It reads copies, so that a `sort` or a `pop` changes no other goal and no record. */
export function copiesOf(end: RunEnd): GoalScope {
  const copies = new Map<keyof GoalScope, unknown>()
  const doubts = end.doubts()
  return new Proxy(end, {
    get(_, name: keyof GoalScope) {
      if (copies.has(name)) return copies.get(name)
      const value = end[name]
      const copy = typeof value === "object" && name !== "calls" ? structuredClone(value) : value
      copies.set(name, unlessInDoubt(copy, doubts?.[name as Variable]))
      return copies.get(name)
    },
  })
}

/** What a ready-made check reads. */
export function finishedOf(played: Played): Finished {
  const { run, state } = played
  return {
    run,
    signs: (code) => DETECTORS[code](played),
    missing: state.history.missing,
    hidden: state.history.hidden,
    isCall: (call) => isCall(state.policy, call),
    similarTo(names) {
      for (const tool of state.history.called) {
        const name = similarName(tool, names, state.policy.tools)
        if (name !== undefined) return maskMessage(message("similar_tool", { tool, name, line: tool }), state)
      }
      return undefined
    },
    statusOf(call) {
      const ending = played.endings.get(call)
      return ending?.unsure ? "unknown" : (ending?.status ?? call.status)
    },
    brief: (value) => brief(value, state),
    describeCall: (call) => describeCall(call, state),
    leaks: state.scope.leaks,
  }
}
