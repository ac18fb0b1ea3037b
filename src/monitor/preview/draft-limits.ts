import { hasSharedLimit, SharedLimits } from "../../grade/limit-uses.ts"
import { message } from "../../messages/message.ts"
import type { Policy } from "../../policy/policy.ts"
import type { Run } from "../../run/run.ts"

const READS_FOR_MS = 4000

/**
 * What stored runs used of a draft's limits across conversations. A draft may count anything, so the runs are read for
 * it, once for all the slices of a preview. Where there are too many, a call may be shown to break a limit, but never
 * to keep it.
 */
export class DraftLimits {
  readonly #readsForMs: number
  #last?: { name: string; usedBeside: Policy["usedBeside"] }

  constructor(readsForMs = READS_FOR_MS) {
    this.#readsForMs = readsForMs
  }

  /** `name` is the same for the slices of one preview. */
  async applyTo(
    policy: Policy,
    runs: AsyncIterable<{ run: Run; next?: string }>,
    { name, isFirst }: { name: string; isFirst: boolean },
  ): Promise<Policy> {
    if (!hasSharedLimit(policy)) return policy
    if (isFirst || this.#last?.name !== name) this.#last = { name, usedBeside: await this.#read(policy, runs) }
    return { ...policy, usedBeside: this.#last.usedBeside }
  }

  async #read(policy: Policy, runs: AsyncIterable<{ run: Run; next?: string }>): Promise<Policy["usedBeside"]> {
    const limits = new SharedLimits(policy)
    const deadline = performance.now() + this.#readsForMs
    let count = 0
    for await (const { run, next } of runs) {
      limits.add(run)
      count++
      if (next === undefined || performance.now() < deadline) continue
      const doubt = message("preview_limit_unread", { runs: count })
      return (graded) => {
        const others = limits.beside(graded)
        return others && ((share) => ({ least: others(share).least, doubt }))
      }
    }
    return limits.beside
  }
}
