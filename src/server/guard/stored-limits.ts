import type { LimitShare, LimitStorage, Reservation } from "../../guard/types.ts"
import { amountText, toAmount } from "../../policy/limits/amount.ts"
import type { Policy } from "../../policy/policy.ts"
import type { ShareChange } from "../../store/guard-shares.ts"

/**
 * The limits across conversations, for one session. Nothing waits for the store while the policy runs, so a total is
 * taken to be as the session last saw it, or else 0. The session's write checks that under a lock, and stores the
 * shares with the session. If it was wrong, nothing is stored, and the request is decided again with the true totals.
 */
export class StoredLimits implements LimitStorage {
  readonly #policy: Policy
  readonly #conceal: (parts: string[]) => string
  /** By account. */
  readonly #totals = new Map<string, string>()
  readonly #asked = new Map<string, LimitShare>()
  readonly #taken = new Map<string, LimitShare>()
  #givenBack: string[] = []

  constructor(policy: Policy, conceal: (parts: string[]) => string) {
    this.#policy = policy
    this.#conceal = conceal
  }

  /** Forgets all of the last try but the totals that it learned. */
  begin(): void {
    this.#asked.clear()
    this.#taken.clear()
    this.#givenBack = []
  }

  /** The store has taken the change, so its shares now count. */
  noteStored(): void {
    for (const share of this.#taken.values())
      this.#totals.set(this.#accountOf(share), amountText(this.#totalWith(share)))
  }

  used(shares: LimitShare[]): string[] {
    return shares.map((share) => {
      this.#asked.set(this.#accountOf(share), share)
      return this.#totalOf(share)
    })
  }

  reserve(shares: LimitShare[]): Reservation {
    const used = this.used(shares)
    const reserved = shares.every((share) => share.max === undefined || this.#fits(share))
    if (reserved) for (const share of shares) this.#taken.set(this.#idOf(share), share)
    return { reserved, used }
  }

  release(shares: LimitShare[]): void {
    for (const id of shares.map((share) => this.#idOf(share))) if (!this.#taken.delete(id)) this.#givenBack.push(id)
  }

  get change(): ShareChange {
    const asked = [...this.#asked]
    const fitting = (): string => asked.map(([, share]) => this.#fits(share)).join()
    return {
      windows: asked.map(([account, { time, withinMs }]) => ({
        account,
        after: withinMs === undefined ? undefined : time - withinMs,
      })),
      // The guard tells no total, so other calls change an answer only by filling a limit or by freeing it.
      stands: (totals) => {
        const assumed = fitting()
        for (const [at, [account]] of asked.entries()) this.#totals.set(account, totals[at] as string)
        return fitting() === assumed
      },
      taken: [...this.#taken].map(([id, share]) => ({
        id,
        account: this.#accountOf(share),
        amount: share.amount,
        taken_at: share.time,
        expires_at: share.withinMs === undefined ? null : share.time + share.withinMs,
      })),
      givenBack: this.#givenBack,
    }
  }

  /** By the rule's own `max`: a share has none in shadow mode, where the answer still says what the guard would do. */
  #fits(share: LimitShare): boolean {
    const max = this.#policy.rules.find(({ id }) => id === share.rule)?.condition.limit?.max as bigint
    return this.#totalWith(share) <= max
  }

  #totalWith(share: LimitShare): bigint {
    return (toAmount(this.#totalOf(share)) as bigint) + (toAmount(share.amount) as bigint)
  }

  #totalOf(share: LimitShare): string {
    return this.#totals.get(this.#accountOf(share)) ?? "0"
  }

  #accountOf({ rule, key }: LimitShare): string {
    return this.#conceal(["account", rule, key])
  }

  #idOf({ rule, id }: LimitShare): string {
    return this.#conceal(["share", rule, id])
  }
}
