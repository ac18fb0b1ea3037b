import type { Share } from "../policy/limits/usage.ts"

interface Entry {
  id: string
  key: string
  amount: bigint
  time: number
}

/** One rule's shares. Each is dropped as its window passes, whether or not its key is ever seen again. */
class Account {
  readonly totals = new Map<string, bigint>()
  readonly entries = new Map<string, Entry>()
  readonly #withinMs?: number
  /** Oldest first, from `#head` on. */
  #queue: Entry[] = []
  #head = 0

  constructor(withinMs: number | undefined) {
    this.#withinMs = withinMs
  }

  add(entry: Entry): void {
    if (entry.amount === 0n || this.entries.has(entry.id)) return
    this.entries.set(entry.id, entry)
    this.totals.set(entry.key, (this.totals.get(entry.key) ?? 0n) + entry.amount)
    if (this.#withinMs === undefined) return
    // A restored session brings older shares.
    let at = this.#queue.length
    while (at > this.#head && (this.#queue[at - 1] as Entry).time > entry.time) at--
    this.#queue.splice(at, 0, entry)
  }

  remove(entry: Entry | undefined): void {
    if (!entry || this.entries.get(entry.id) !== entry) return
    this.entries.delete(entry.id)
    const total = (this.totals.get(entry.key) as bigint) - entry.amount
    if (total === 0n) this.totals.delete(entry.key)
    else this.totals.set(entry.key, total)
  }

  expire(now: number): void {
    const horizon = now - (this.#withinMs ?? Infinity)
    while ((this.#queue[this.#head]?.time ?? Infinity) <= horizon) this.remove(this.#queue[this.#head++])
    if (this.#head * 2 <= this.#queue.length) return
    this.#queue = this.#queue.slice(this.#head)
    this.#head = 0
  }
}

/** The limits across conversations of one guard that was given no storage. */
export class LimitMemory {
  readonly #accounts = new Map<string, Account>()

  /** How many shares it holds. */
  get size(): number {
    return [...this.#accounts.values()].reduce((size, { entries }) => size + entries.size, 0)
  }

  used(share: Share, now: number): bigint {
    const account = this.#accountOf(share)
    account.expire(now)
    return account.totals.get(share.key) ?? 0n
  }

  /** A share that it holds already is not counted again. */
  take(id: string, share: Share, now: number): void {
    const { key, amount, time = now, limit } = share
    if (time > now - (limit.withinMs ?? Infinity)) this.#accountOf(share).add({ id, key, amount, time })
  }

  release(id: string, share: Share): void {
    const account = this.#accountOf(share)
    account.remove(account.entries.get(id))
  }

  #accountOf({ rule, limit }: Share): Account {
    const account = this.#accounts.get(rule) ?? new Account(limit.withinMs)
    this.#accounts.set(rule, account)
    return account
  }
}
