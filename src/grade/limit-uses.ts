import { groupBy } from "../base/collections.ts"
import { message } from "../messages/message.ts"
import { unlessItFails } from "../policy/doubt.ts"
import { doubtOf, type Share, type Used, type UsedElsewhere } from "../policy/limits/usage.ts"
import type { Policy } from "../policy/policy.ts"
import { keyOf } from "../policy/rules/limit.ts"
import type { Run } from "../run/run.ts"
import { playAsGraded } from "./grade-run.ts"

/** What a recorded call took of a limit across conversations. A key, an amount or a time that is absent may be any. */
export interface RecordedUse extends Partial<Pick<Share, "key" | "amount" | "time">> {
  rule: string
  /** The record does not show whether it counts. */
  inDoubt?: true
  /** The id that a guard gave it. */
  share?: string
}

export function hasSharedLimit({ rules }: Policy): boolean {
  return rules.some(({ condition }) => condition.limit?.isShared)
}

/** What a run took and did not give back. It does not depend on any other run. */
export function usesOf(run: Run, policy: Policy): RecordedUse[] {
  const rules = policy.rules.filter(({ condition }) => condition.limit?.isShared)
  const { state } = playAsGraded(run, { ...policy, rules, usedBeside: undefined })
  const { usage, missing, clock } = state.history
  const uses = usage.uses.map((use): RecordedUse => {
    const { rule, key, amount, time, share } = use
    return { rule, key, amount, time, share, ...(doubtOf(use) && { inDoubt: true }) }
  })
  if (!missing.calls) return uses
  // Calls that are not on record are put down to the keys that the run shows. Any key at all would leave no run decided.
  const start = state.history.timeOf(run.steps.find((step) => step.start !== undefined)?.start)
  const unseen = rules.flatMap(({ id: rule, condition: { limit } }) => {
    const shown = uses.filter((use) => use.rule === rule).map(({ key }) => key)
    const keys = new Set([...shown, limit && unlessItFails(() => keyOf(limit, state))])
    keys.delete(undefined)
    return [...keys].flatMap((key) =>
      [start, clock.time ?? start].map((time) => ({ rule, key, time, inDoubt: true as const })),
    )
  })
  return [...uses, ...unseen]
}

interface Tally {
  certain: bigint
  doubtful: bigint
  /** How many have no known amount. */
  unbounded: number
}

const ZERO: Tally = { certain: 0n, doubtful: 0n, unbounded: 0 }

function plus(tally: Tally, { key, amount, inDoubt }: RecordedUse): Tally {
  if (amount === undefined) return { ...tally, unbounded: tally.unbounded + 1 }
  return inDoubt || key === undefined
    ? { ...tally, doubtful: tally.doubtful + amount }
    : { ...tally, certain: tally.certain + amount }
}

function combine(one: Tally, other: Tally, sign: 1 | -1): Tally {
  return {
    certain: one.certain + BigInt(sign) * other.certain,
    doubtful: one.doubtful + BigInt(sign) * other.doubtful,
    unbounded: one.unbounded + sign * other.unbounded,
  }
}

/** The uses of one rule and key in order of time, with running totals, so that any window takes two searches. */
class Timeline {
  readonly #times: number[] = []
  readonly #totals: Tally[] = [ZERO]
  readonly #untimed: Tally = ZERO

  constructor(uses: readonly RecordedUse[]) {
    for (const use of uses.toSorted((one, other) => (one.time ?? 0) - (other.time ?? 0))) {
      if (use.time === undefined) this.#untimed = plus(this.#untimed, use)
      else {
        this.#times.push(use.time)
        this.#totals.push(plus(this.#totals.at(-1) as Tally, use))
      }
    }
  }

  /** What came before the share in its window, and what may have. */
  around({ time, limit: { withinMs = Infinity } }: Share): [before: Tally, unordered: Tally] {
    if (time === undefined) return [ZERO, combine(this.#untimed, this.#totals.at(-1) as Tally, 1)]
    const earlier = this.#upTo((one) => one < time)
    const expired = this.#upTo((one) => one <= time - withinMs)
    const soFar = this.#upTo((one) => one <= time)
    return [combine(earlier, expired, -1), combine(this.#untimed, combine(soFar, earlier, -1), 1)]
  }

  #upTo(holds: (time: number) => boolean): Tally {
    let [low, high] = [0, this.#times.length]
    while (low < high) {
      const middle = (low + high) >>> 1
      if (holds(this.#times[middle] as number)) low = middle + 1
      else high = middle
    }
    return this.#totals[low] as Tally
  }
}

/** The uses of any number of runs, in any order. */
export class UseIndex {
  readonly #timelines = new Map<string, Timeline>()

  constructor(uses: readonly RecordedUse[]) {
    for (const [name, some] of groupBy(uses, nameOf)) this.#timelines.set(name, new Timeline(some))
  }

  /** For a policy's `usedBeside`. `own` are those of the uses that belong to the run which is graded. */
  without(own: readonly RecordedUse[] = []): UsedElsewhere {
    const mine = new UseIndex(own)
    return (share): Used => {
      let [before, unordered] = [ZERO, ZERO]
      for (const name of [nameOf(share), nameOf({ rule: share.rule })]) {
        for (const [index, sign] of [[this, 1] as const, [mine, -1] as const]) {
          const found = index.#timelines.get(name)?.around(share)
          if (found) [before, unordered] = [combine(before, found[0], sign), combine(unordered, found[1], sign)]
        }
      }
      const all = combine(before, unordered, 1)
      const isUnread = all.unbounded > 0 || (all.doubtful > 0n && unordered.certain === 0n)
      return {
        least: before.certain,
        most: all.unbounded > 0 ? undefined : all.certain + all.doubtful,
        doubt: message(isUnread ? "quota_other_run_unread" : "quota_order_unknown"),
      }
    }
  }
}

/** The recorded runs of one evaluation, which share its limits across conversations. Add them all, then grade any. */
export class SharedLimits {
  readonly #policy: Policy
  /** By run id, for the runs that used anything. */
  readonly #uses = new Map<string, RecordedUse[]>()
  #index?: UseIndex

  constructor(policy: Policy) {
    this.#policy = policy
  }

  /** A run that cannot be played adds nothing. Grading it meets the same error, and reports it. */
  add(run: Run): void {
    const uses = isTrial(run) ? undefined : unlessItFails(() => usesOf(run, this.#policy))
    if (uses?.length) this.#uses.set(run.id, uses)
  }

  /** For a policy's `usedBeside`. */
  readonly beside = (run: Run): UsedElsewhere | undefined => {
    this.#index ??= new UseIndex([...this.#uses.values()].flat())
    return isTrial(run) ? undefined : this.#index.without(this.#uses.get(run.id))
  }

  /** For a run that is played today in place of a recorded one. It finds used what that one found. */
  inPlaceOf(recorded: Run): UsedElsewhere | undefined {
    const elsewhere = this.beside(recorded)
    const end = recorded.steps.findLast(({ start }) => start !== undefined)?.start ?? recorded.time
    const timeOf = ({ rule, key }: Share): number | undefined => {
      const last = this.#uses.get(recorded.id)?.findLast((use) => use.rule === rule && use.key === key)
      return last ? last.time : end
    }
    return elsewhere && ((share) => elsewhere({ ...share, time: timeOf(share) }))
  }
}

/** The policy under which these runs, each with an id of its own, share its limits. */
export function sharedAmong(runs: readonly Run[], policy: Policy): Policy {
  if (!hasSharedLimit(policy)) return policy
  const shared = new SharedLimits(policy)
  for (const run of runs) shared.add(run)
  return { ...policy, usedBeside: shared.beside }
}

/** Each trial starts from a fresh world, in which no other trial took place. */
function isTrial({ world, trial }: Run): boolean {
  return world !== undefined || trial !== undefined
}

function nameOf({ rule, key }: Pick<RecordedUse, "rule" | "key">): string {
  return key === undefined ? rule : `${rule}\0${key}`
}
