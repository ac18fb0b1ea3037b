import type { ToolStep } from "../run/run.ts"
import type { CallEnding } from "./call-ending.ts"
import { isTrue, reasonOf } from "./expression.ts"
import type { Clock, FactState, Origin } from "./fact-state.ts"
import type { Moment } from "./moment.ts"
import type { FactSource } from "./policy.ts"
import { NoEvidence } from "./scope.ts"
import { keyText } from "./text-keyed-map.ts"

export interface Return {
  step: ToolStep
  origin: Origin
  ending: CallEnding
  moment: Moment
  /** Whether a source of "*" may learn from the tool. */
  trusted: boolean
}

interface Reading {
  taught: [key: string, value: unknown][]
  /** The first expression that failed. */
  failure?: { error: unknown }
}

/** Lets one returned call teach one fact, or cast doubt on it. */
export function teach(state: FactState, { step, origin, ending, moment, trusted }: Return, clock: Clock): void {
  for (const source of state.fact.sources) {
    const named = source.from !== "*"
    if (source.from === "*" ? !trusted : !source.from.has(step.tool)) continue
    const doubt = (why: string): void =>
      state.doubt(`${step.tool} was called at step ${origin.step} and ${why}`, step.result === undefined)

    if (ending.doubt !== undefined) {
      if (named || step.result === undefined || read(source, moment).taught.length > 0) doubt(ending.doubt)
    } else if (ending.status !== "ok") {
      if (named) state.miss = { ...origin, how: "failed" }
    } else {
      const { taught, failure } = read(source, moment)
      for (const [key, value] of taught) state.learn(source, key, value, origin, clock)
      if (named) state.miss = taught.length > 0 ? undefined : { ...origin, how: "empty", result: step.result }
      // Under "*", most results are of another shape, and that is no reason for doubt.
      if (failure && (named || failure.error instanceof NoEvidence)) {
        doubt(`the fact could not be read from its result (${reasonOf(failure.error)})`)
      }
    }
  }
}

function read(source: FactSource, moment: Moment): Reading {
  const reading: Reading = { taught: [] }
  let items: unknown
  try {
    items = source.each ? source.each.run(moment) : [moment.result]
    if (!Array.isArray(items)) throw new TypeError("`each` did not give a list")
  } catch (error) {
    return { taught: [], failure: { error } }
  }
  for (const item of items) {
    moment.item = item
    try {
      if (source.when && !isTrue(source.when, moment)) continue
      // A lookup that answers null has found nothing.
      if (item === null && !source.when && !source.value) continue
      const key = source.key ? keyText(source.key.run(moment)) : ""
      if (key === undefined) throw new TypeError("`key` did not give text, a number or a boolean")
      const value = source.value ? source.value.run(moment) : item
      if (value === undefined) throw new TypeError("`value` gave nothing")
      reading.taught.push([key, value])
    } catch (error) {
      reading.failure ??= { error }
    }
  }
  return reading
}
