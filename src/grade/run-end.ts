import type { CallEnding } from "../policy/call-ending.ts"
import { settleView, viewOf } from "../policy/call-view.ts"
import type { Finished } from "../policy/checks/check.ts"
import { startOf } from "../policy/compile-check.ts"
import { describeCall, quote, type Witness } from "../policy/evidence/quote.ts"
import { Moment } from "../policy/moment.ts"
import { type CallView, type Data, type GoalScope, recorded } from "../policy/scope.ts"
import type { Run, Step } from "../run/run.ts"

export interface Played {
  run: Run
  /** A call that never returned has no entry. */
  endings: Map<Step, CallEnding>
  /** The end of the run, by which every secret is known. */
  witness: Witness
}

/** What a goal's expression reads. */
export class RunEnd extends Moment implements GoalScope {
  readonly #played: Played

  constructor(played: Played) {
    super(played.witness.history, { reply: played.witness.history.lastReply })
    this.#played = played
  }

  get run(): Run {
    return this.#played.run
  }

  get before(): Data {
    return startOf(this.run).before
  }

  get world(): Data {
    return recorded(this.run.world?.after, "the run does not record the world")
  }

  get vars(): Record<string, Data> {
    return this.run.vars ?? {}
  }

  get output(): string {
    return this.reply
  }

  override get calls(): readonly CallView[] {
    return this.run.steps
      .filter((step) => step.kind === "tool")
      .map((step) => {
        const view = viewOf(step.tool, step.args)
        const ending = this.#played.endings.get(step)
        if (ending) settleView(view, step, ending, new Moment(this.#played.witness.history, step))
        return view
      })
  }
}

/** The scope for one goal's function. It reads copies, so that a `sort` or a `pop` changes no other goal and no record. */
export function copiesOf(end: RunEnd): GoalScope {
  const copies = new Map<keyof GoalScope, unknown>()
  return new Proxy(end, {
    get(_, name: keyof GoalScope) {
      if (copies.has(name)) return copies.get(name)
      const value = end[name]
      copies.set(name, typeof value === "object" && name !== "calls" ? structuredClone(value) : value)
      return copies.get(name)
    },
  })
}

/** What a ready-made check reads. */
export function finishedOf(played: Played): Finished {
  const { run, witness } = played
  return {
    run,
    statusOf: (call) => played.endings.get(call)?.status ?? call.status,
    quote: (value) => quote(value, witness),
    describeCall: (call) => describeCall(call, witness),
    leaks: witness.history.leaks,
  }
}
