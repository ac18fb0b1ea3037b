import { isRecord } from "../../base/json.ts"
import { isFreeText } from "../../policy/reworded.ts"
import type { WriteDigest } from "../../run/grade.ts"
import type { CaseCount } from "../../stats/interval.ts"
import { spelling } from "./differences.ts"
import { differ, type MadeCall, mismatchOf, type WantedCall } from "./writes.ts"

/** Fewer agreements than this may be chance. */
const ENOUGH = 3

/**
 * What passing runs show to matter, where names do not tell. A tool that they use as they please does not decide the
 * outcome, and a text that they always word as expected is a choice from a list.
 */
export class Leeway {
  readonly #tools = new Map<string, CaseCount>()
  readonly #texts = new Map<string, CaseCount>()

  /** Notes the calls of a passing run beside its expected ones. */
  add(calls: readonly MadeCall[], wanted: readonly WantedCall[]): void {
    const { made, missing } = mismatchOf(calls, wanted, differ())
    const differing = new Set([...made.map(({ call }) => call.step.tool), ...missing.map(({ tool }) => tool)])
    for (const tool of new Set([...differing, ...wanted.map((one) => one.tool)]))
      note(this.#tools, tool, !differing.has(tool))
    for (const { tool, args = {} } of wanted) {
      for (const [field, value] of Object.entries(args)) {
        if (differing.has(tool) || !isFreeText(field, value)) continue
        const isSame = ({ step }: MadeCall): boolean =>
          step.tool === tool && isRecord(step.args) && spelling(step.args[field]) === spelling(value)
        note(this.#texts, `${tool}\0${field}`, calls.some(isSame))
      }
    }
  }

  /** Notes what two passing runs of one case wrote. */
  addPair(one: readonly WriteDigest[], other: readonly WriteDigest[]): void {
    const callsOf = (writes: readonly WriteDigest[], name: string): string =>
      spelling(writes.filter(({ tool }) => tool === name))
    for (const tool of new Set([...one, ...other].map((write) => write.tool)))
      note(this.#tools, tool, callsOf(one, tool) === callsOf(other, tool))
  }

  get isInformed(): boolean {
    return this.#tools.size > 0
  }

  /** Absent where too little was seen. */
  matters(tool: string): boolean | undefined {
    const { trials = 0, passes = 0 } = this.#tools.get(tool) ?? {}
    if (isOften(trials - passes, trials)) return false
    return passes >= ENOUGH || undefined
  }

  readonly isFixed = (tool: string, field: string): boolean => {
    const { trials = 0, passes = 0 } = this.#texts.get(`${tool}\0${field}`) ?? {}
    return passes >= ENOUGH && !isOften(trials - passes, trials)
  }
}

/** A write that changed nothing, or an expected call that itself fails, makes a passing run differ now and then. */
function isOften(differing: number, all: number): boolean {
  return differing > all / 5
}

function note(counts: Map<string, CaseCount>, key: string, agrees: boolean): void {
  const count = counts.get(key) ?? { trials: 0, passes: 0 }
  counts.set(key, { trials: count.trials + 1, passes: count.passes + Number(agrees) })
}
