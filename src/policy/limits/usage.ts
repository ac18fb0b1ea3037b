import type { Message } from "../../base/message.ts"
import { message } from "../../messages/message.ts"
import type { Failure, ToolStatus, ToolStep } from "../../run/run.ts"
import type { Expression } from "../expression.ts"

/** A call as the history keeps it, and changes it when it ends. */
interface Issued {
  step: number
  call: ToolStep
  status: ToolStatus
  failure?: Failure
  doubt?: Message
}

/** A rule's `limit`, compiled. */
export interface Limit {
  max: bigint
  sum?: Expression
  per?: Expression
  withinMs?: number
  /** It has `per` or `within`, and so holds across conversations. */
  isShared: boolean
}

/** What one call asks of one limit. */
export interface Share {
  rule: string
  limit: Limit
  /** The value of `per` as text, or "" without one. */
  key: string
  amount: bigint
  /** Milliseconds since 1970. */
  time?: number
}

/** What one operation took of one limit. A key or an amount that could not be read is absent, and may be any. */
export interface Use extends Pick<Share, "rule" | "limit" | "time">, Partial<Pick<Share, "key" | "amount">> {
  /** The operation's first call. */
  first: Issued
  /** The id under which a guard keeps it. */
  share?: string
  /** Its calls that may have taken effect. With none left, the share has been given back. */
  calls: Issued[]
  /** The rule's `when` could not be evaluated. */
  mayNotApply?: true
}

/** How much of a limit was used before a call. */
export interface Used {
  /** For certain. */
  least: bigint
  /** If all that is in doubt counts too. Absent where nothing bounds it. */
  most?: bigint
  /** Why the two differ. */
  doubt?: Message
}

/** For a grader: what other runs had used of a shared limit, by the share's time. The engine adds its own run's. */
export type UsedElsewhere = (share: Share) => Used

/** For a guard: keeps the shared limits of all conversations, this one too, so the engine adds nothing. */
export interface LimitKeeper {
  used(share: Share): bigint
  take(use: Use): void
  release(use: Use): void
}

interface Account {
  uses: Set<Use>
  /** Of all of them, whenever they were. */
  total: bigint
  unreadAmounts: number
  /** Those that are not yet in `firm`, which is the total of the ones that count whatever happens next. */
  open: Set<Use>
  firm: bigint
}

/** Why the record cannot tell whether a use counts, or for how much. */
export function doubtOf({ first: { step }, calls, key, amount, mayNotApply }: Use): Message | undefined {
  if (key === undefined || amount === undefined || mayNotApply) return message("quota_call_unread", { step })
  const reason = calls.every(({ doubt }) => doubt) ? calls[0]?.doubt : undefined
  return reason && message("quota_call_in_doubt", { step, reason })
}

/** What one run has used of its policy's limits. */
export class Usage {
  /** The time and the idempotency key of the call that is being checked. */
  inHand: { time?: number; idempotencyKey?: string } = {}
  keeper?: LimitKeeper
  readonly elsewhere?: UsedElsewhere
  /** By rule, and then by key. */
  readonly #accounts = new Map<string, Map<string | undefined, Account>>()
  readonly #byCall = new Map<Issued, Use[]>()
  /** By the name under which a retry finds it. */
  readonly #byName = new Map<string, Use[]>()

  constructor(elsewhere?: UsedElsewhere) {
    this.elsewhere = elsewhere
  }

  /** All that was not given back. */
  get uses(): Use[] {
    return [...this.#accounts.values()].flatMap((byKey) => [...byKey.values()].flatMap(({ uses }) => [...uses]))
  }

  /** The latest use of this name that was not given back. */
  named(name: string): Use | undefined {
    return this.#byName.get(name)?.findLast(({ calls }) => calls.length > 0)
  }

  take(use: Use, name?: string): void {
    const byKey = this.#accounts.get(use.rule) ?? new Map<string | undefined, Account>()
    const account: Account = byKey.get(use.key) ?? {
      uses: new Set(),
      total: 0n,
      unreadAmounts: 0,
      open: new Set(),
      firm: 0n,
    }
    this.#accounts.set(use.rule, byKey.set(use.key, account))
    account.uses.add(use)
    account.open.add(use)
    if (use.amount === undefined) account.unreadAmounts++
    else account.total += use.amount
    if (name !== undefined) append(this.#byName, name, use)
    this.join(use, use.first)
    if (use.limit.isShared) this.keeper?.take(use)
  }

  /** The call tries the operation of `use` again, and so takes nothing more. */
  join(use: Use, call: Issued): void {
    use.calls.push(call)
    append(this.#byCall, call, use)
  }

  /** The call is known to have done nothing. */
  release(call: Issued): void {
    for (const use of this.#byCall.get(call) ?? []) {
      use.calls = use.calls.filter((one) => one !== call)
      if (use.calls.length > 0) continue
      const account = this.#accounts.get(use.rule)?.get(use.key) as Account
      account.uses.delete(use)
      account.open.delete(use)
      if (use.amount === undefined) account.unreadAmounts--
      else account.total -= use.amount
      if (use.limit.isShared) this.keeper?.release(use)
    }
    this.#byCall.delete(call)
  }

  /** Whether all that this run may have used for the share's key, at any time, is within `room`. It takes no search. */
  isWithin(share: Share, room: bigint): boolean {
    let total = 0n
    for (const account of this.#accountsOf(share)) {
      if (account.unreadAmounts > 0) return false
      total += account.total
    }
    return total <= room
  }

  /** What this run had used by the share's time. */
  used(share: Share): Used {
    const { time, limit } = share
    const used: Used = { least: 0n, most: 0n }
    for (const account of this.#accountsOf(share)) {
      const firm = limit.withinMs === undefined ? firmTotal(account) : 0n
      used.least += firm
      if (used.most !== undefined) used.most += firm
      for (const use of account.open) {
        const age = time === undefined || use.time === undefined ? undefined : time - use.time
        if (limit.withinMs !== undefined && age !== undefined && age >= limit.withinMs) continue
        const isUntimed = limit.withinMs !== undefined && age === undefined
        const doubt = isUntimed ? message("quota_call_untimed", { step: use.first.step }) : doubtOf(use)
        used.most = used.most === undefined || use.amount === undefined ? undefined : used.most + use.amount
        if (doubt) used.doubt ??= doubt
        else used.least += use.amount as bigint
      }
    }
    return used
  }

  #accountsOf({ rule, key }: Share): Account[] {
    const byKey = this.#accounts.get(rule)
    return [byKey?.get(key), byKey?.get(undefined)].filter((one) => one !== undefined)
  }
}

/** Each call that has succeeded is looked at once, so a denial takes no longer in a long run. */
function firmTotal(account: Account): bigint {
  for (const use of account.open) {
    if (doubtOf(use) || !use.calls.some(({ status }) => status === "ok")) continue
    account.open.delete(use)
    account.firm += use.amount as bigint
  }
  return account.firm
}

function append<Key>(lists: Map<Key, Use[]>, key: Key, use: Use): void {
  const list = lists.get(key)
  if (list) list.push(use)
  else lists.set(key, [use])
}
