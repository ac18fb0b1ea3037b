import { randomUUID } from "node:crypto"
import { messageOf } from "../base/errors.ts"
import { amountText, toAmount } from "../policy/limits/amount.ts"
import type { LimitKeeper, Share, Use } from "../policy/limits/usage.ts"
import { LimitMemory } from "./limit-memory.ts"
import type { GuardSettings } from "./settings.ts"
import type { LimitShare, LimitStorage } from "./types.ts"

/** What the host's storage said of one call's shares. */
export interface StorageAnswer {
  id: string
  shares: LimitShare[]
  /** For each share. Absent when the storage failed. */
  used?: bigint[]
  reserved: boolean
}

const ANSWER_WITHIN_MS = 10_000

/**
 * Joins one session to the limits that it shares with others. The guard's memory is read and written as the engine
 * goes. The host's storage takes time, so a call is decided twice: to learn its shares, and with the storage's answer.
 */
export class SessionLimits implements LimitKeeper {
  /** The steps that a restored session brings have been to the storage already. */
  isRestoring = true
  readonly #settings: GuardSettings
  readonly #session: string
  #asked: Share[] = []
  #answer?: StorageAnswer
  #queue: Promise<unknown> = Promise.resolve()

  constructor(settings: GuardSettings, session: string) {
    this.#settings = settings
    this.#session = session
  }

  get hasStorage(): boolean {
    return !(this.#settings.limits instanceof LimitMemory)
  }

  used(share: Share): bigint {
    const { limits, clock } = this.#settings
    if (limits instanceof LimitMemory) return limits.used(share, clock.now())
    if (!this.#asked.some(({ rule }) => rule === share.rule)) this.#asked.push(share)
    return this.#answer?.used?.[this.#answer.shares.findIndex((one) => isSame(one, share))] ?? 0n
  }

  take(use: Use): void {
    const { limits, clock } = this.#settings
    if (!isWhole(use) || !(limits instanceof LimitMemory)) return
    const { guard } = use.first.call
    if (guard && !this.isRestoring) use.share = guard.share = randomUUID()
    limits.take(this.#idOf(use), use, clock.now())
  }

  release(use: Use): void {
    const { limits } = this.#settings
    if (!isWhole(use)) return
    if (limits instanceof LimitMemory) limits.release(this.#idOf(use), use)
    else if (!this.isRestoring) this.inTurn(() => this.giveBack([this.#forStorage(this.#idOf(use), use)]))
  }

  /** Runs a decision with the storage's answer, or as if nothing were used. Gives the shares that it asked about. */
  deciding<Value>(answer: StorageAnswer | undefined, decide: () => Value): [Value, Share[]] {
    this.#asked = []
    this.#answer = answer
    return [decide(), this.#asked]
  }

  /** One exchange with the storage at a time, so that a call finds free what the one before it gave back. */
  inTurn<Value>(work: () => Promise<Value>): Promise<Value> {
    const done = this.#queue.then(work)
    this.#queue = done.catch(() => {})
    return done
  }

  /** Resolves once the storage has heard of every share that was given back. */
  get idle(): Promise<unknown> {
    return this.#queue
  }

  /** With `binds`, it reserves the shares, and those for which `binds` is false may go over their limits. */
  async ask(asked: readonly Share[], binds?: (rule: string) => boolean): Promise<StorageAnswer> {
    const storage = this.#settings.limits as LimitStorage
    const id = randomUUID()
    const shares = asked.map((share) => ({
      ...this.#forStorage(id, share),
      ...(binds?.(share.rule) && { max: amountText(share.limit.max) }),
    }))
    const asking = (async () =>
      binds ? storage.reserve(shares) : { reserved: false, used: await storage.used(shares) })()
    try {
      const answer = await inTime(asking)
      const used = Array.isArray(answer?.used) ? answer.used.map(toAmount) : []
      if (typeof answer?.reserved !== "boolean" || used.length !== shares.length || used.includes(undefined))
        throw new TypeError(`it must give ${binds ? "{ reserved, used }, with " : ""}one total for each share.`)
      return { id, shares, used: used as bigint[], reserved: answer.reserved }
    } catch (error) {
      warn(binds ? "reserve" : "used", error)
      // It may have stored them all the same. Where the call will run, they are rightly there.
      if (binds && this.#settings.enforced) asking.catch(() => {}).then(() => this.giveBack(shares))
      return { id, shares, reserved: false }
    }
  }

  /** A share that cannot be given back stays taken, which is the safe side. */
  async giveBack(shares: LimitShare[]): Promise<void> {
    try {
      await inTime((this.#settings.limits as LimitStorage).release(shares))
    } catch (error) {
      warn("release", error)
    }
  }

  /** A session that was saved before its policy had the limit has no ids. */
  #idOf({ share, first }: Use): string {
    return share ?? `${this.#session}:${first.step}`
  }

  #forStorage(id: string, { rule, key, amount, limit: { withinMs }, time }: Share): LimitShare {
    const now = time ?? this.#settings.clock.now()
    return { id, rule, key, amount: amountText(amount), time: now, ...(withinMs !== undefined && { withinMs }) }
  }
}

/** Whether the storage was asked about just these shares. What a rule reads may change while the storage answers. */
export function covers({ shares }: StorageAnswer, asked: readonly Share[]): boolean {
  return shares.length === asked.length && asked.every((share) => shares.some((one) => isSame(one, share)))
}

function isSame(one: LimitShare, { rule, key, amount }: Share): boolean {
  return one.rule === rule && one.key === key && one.amount === amountText(amount)
}

function isWhole(use: Use): use is Use & Share {
  return use.key !== undefined && use.amount !== undefined
}

async function inTime<Value>(answer: Value | PromiseLike<Value>): Promise<Value> {
  let timer: NodeJS.Timeout | undefined
  const late = new Promise<never>((_, reject) => {
    timer = setTimeout(() => reject(new Error(`it gave no answer in ${ANSWER_WITHIN_MS / 1000}s.`)), ANSWER_WITHIN_MS)
  })
  return Promise.race([answer, late]).finally(() => clearTimeout(timer))
}

function warn(method: keyof LimitStorage, error: unknown): void {
  process.emitWarning(`The guard's \`limits.${method}\` failed: ${messageOf(error)}`, "NoflukeWarning")
}
