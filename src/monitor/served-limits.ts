import { createHmac } from "node:crypto"
import { groupBy } from "../base/collections.ts"
import { hasSharedLimit, type RecordedUse, UseIndex, usesOf } from "../grade/limit-uses.ts"
import { amountText } from "../policy/limits/amount.ts"
import type { Share, UsedElsewhere } from "../policy/limits/usage.ts"
import type { Run } from "../run/run.ts"
import { toKey } from "../store/codec.ts"
import { storedAmount } from "../store/guard-shares.ts"
import { finite, ONLY_ASKED } from "../store/traces/live-shares.ts"
import type { LiveShare, Publication, PublishedRun, ShareRange } from "../store/traces/traffic.ts"
import type { Monitor } from "./monitor.ts"

/** Makes one run, with this monitor's policy. */
type Make = (monitor: Monitor) => Promise<PublishedRun | undefined>

/** A key may be a person's id, so the store holds only a keyed hash of it. */
function concealed({ settings }: Monitor, rule: string, key: string): string {
  return createHmac("sha256", settings.redaction.key)
    .update(JSON.stringify(["limit", rule, key]))
    .digest("base64url")
}

/** What a run took of the limits across conversations, as the store keeps it. */
export function sharesOf(monitor: Monitor, run: Run): LiveShare[] {
  return hasSharedLimit(monitor.policy) ? usesOf(run, monitor.policy).map((use) => toStored(monitor, use)) : []
}

function toStored(monitor: Monitor, { rule, key, amount, time, inDoubt }: RecordedUse): LiveShare {
  const withinMs = monitor.policy.rules.find(({ id }) => id === rule)?.condition.limit?.withinMs
  return {
    rule: toKey(rule),
    key: key === undefined ? null : concealed(monitor, rule, key),
    amount: amount === undefined ? null : amountText(amount),
    in_doubt: inDoubt ? 1 : 0,
    taken_at: time ?? null,
    expires_at: time === undefined || withinMs === undefined ? null : time + withinMs,
  }
}

function fromStored({ rule, key, amount, in_doubt, taken_at }: LiveShare): RecordedUse {
  return {
    rule,
    key: key ?? undefined,
    amount: amount === null ? undefined : storedAmount(amount),
    time: taken_at ?? undefined,
    ...(in_doubt === 1 && { inDoubt: true }),
  }
}

/**
 * The runs of one settling, graded beside each other and beside the stored ones. Each is first made as if it were
 * alone, which shows what it takes and what it asks. Only one for which other runs used something is made again.
 */
export class ServedLimits {
  readonly #monitor: Monitor
  readonly #made: { run: PublishedRun; asked: Share[]; make: Make }[] = []

  constructor(monitor: Monitor) {
    this.#monitor = monitor
  }

  /** The run may yet be graded again, but keeps its id. */
  async add(make: Make): Promise<PublishedRun | undefined> {
    const asked = new Map<string, Share>()
    const alone: UsedElsewhere = (share) => {
      asked.set(JSON.stringify([share.rule, share.key, share.time]), share)
      return { least: 0n, most: 0n }
    }
    const run = await make(this.#beside(alone))
    if (run) this.#made.push({ run, asked: [...asked.values()], make })
    return run
  }

  /** `replaces` are the stored runs whose shares no longer count. */
  async conclude(replaces: Publication["replaces"]): Promise<Pick<Publication, "runs" | "beside">> {
    const made = this.#made
    const ranges = rangesOf(made.flatMap(({ asked }) => asked.map((share) => this.#asStored(share))))
    if (ranges.length === 0) return { runs: made.map(({ run }) => run) }
    const without = replaces.map(({ stamp }) => stamp)
    const { shares, digest } = await this.#monitor.store.traffic.taken({ ranges, without })
    const index = new UseIndex([...shares, ...made.flatMap(({ run }) => run.shares)].map(fromStored))
    const runs: PublishedRun[] = []
    for (const { run, asked, make } of made) {
      const others = index.without(run.shares.map(fromStored))
      const elsewhere: UsedElsewhere = (share) => others(this.#asStored(share))
      const isAlone = asked.every((share) => elsewhere(share).most === 0n)
      const graded = (!isAlone && (await make(this.#beside(elsewhere)))) || run
      runs.push({ ...graded, shares: [...run.shares, ...this.#onlyAsked(asked, run.shares)] })
    }
    return { runs, beside: { ranges, without, digest } }
  }

  /** A call that took nothing may still have broken the rule, so a later change must find its run. */
  #onlyAsked(asked: readonly Share[], taken: readonly LiveShare[]): LiveShare[] {
    const placeOf = ({ key, taken_at }: LiveShare): string => `${key} ${taken_at}`
    const places = new Set(taken.map(placeOf))
    return asked
      .map((share) => ({ ...toStored(this.#monitor, share), amount: ONLY_ASKED }))
      .filter((share) => !places.has(placeOf(share)))
  }

  #asStored(share: Share): Share {
    return { ...share, rule: toKey(share.rule), key: concealed(this.#monitor, share.rule, share.key) }
  }

  #beside(elsewhere: UsedElsewhere): Monitor {
    const { policy, plan } = this.#monitor
    const usedBeside = (): UsedElsewhere => elsewhere
    return {
      ...this.#monitor,
      policy: { ...policy, usedBeside },
      plan: plan && { ...plan, standard: { ...plan.standard, policy: { ...plan.standard.policy, usedBeside } } },
    }
  }
}

/** For each rule, a range that holds every share which could count against one of these. */
function rangesOf(asked: readonly Share[]): ShareRange[] {
  const startOf = ({ time = -Infinity, limit: { withinMs = Infinity } }: Share): number => time - withinMs
  return [...groupBy(asked, ({ rule }) => rule)].map(([rule, some]) => ({
    rule,
    keys: [null, ...new Set(some.map(({ key }) => key))],
    from: finite(some.reduce((first, share) => Math.min(first, startOf(share)), Infinity)),
    to: finite(some.reduce((last, { time = Infinity }) => Math.max(last, time), -Infinity)),
  }))
}
