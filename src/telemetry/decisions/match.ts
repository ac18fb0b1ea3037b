import { groupBy } from "../../base/collections.ts"
import { canonicalJson } from "../../base/json.ts"
import { checksumOf } from "../../run/guard-span.ts"
import type { ModelStep, Step, ToolStep } from "../../run/run.ts"
import type { GuardEntry } from "../dialects/guard.ts"
import { stepNumber } from "../spans/span.ts"

/** A step that the framework's spans tell, with the time in which the guard would have seen it. */
export interface Candidate {
  step: Step
  from: number
  to: number
  /** A model's answer that is not on record, and was a request for tools. */
  asksForTools: boolean
}

export interface Matching {
  pairs: Map<GuardEntry, Candidate>
  /** For the pairs that did not rest on time, how far the framework's clock is ahead of the guard's. */
  leads: number[]
}

/** Where only time speaks for a pair, they are at most this far apart. */
const MOST_APART_MS = 30_000

type Key<T> = (step: T) => unknown

/**
 * Pairs each of the guard's steps with the framework's record of it, by the best evidence first. `enclosing` gives the
 * step in whose span the guard's lies, and `lead` is added to the guard's times.
 */
export function matchEntries(
  entries: readonly GuardEntry[],
  candidates: readonly Candidate[],
  enclosing: (entry: GuardEntry) => Step | undefined,
  lead: number,
): Matching {
  const matching: Matching = { pairs: new Map(), leads: [] }
  const taken = new Set<Candidate>()
  const apart = ({ at }: GuardEntry, { from, to }: Candidate): number => Math.max(0, from - at - lead, at + lead - to)
  /** Pairs those that are left and have one key. A step with no key takes no part. */
  const pair = (kind: Step["kind"], ours: Key<GuardEntry>, theirs: Key<Candidate>, most = Infinity): void => {
    const left = entries.filter((entry) => entry.step.kind === kind && !matching.pairs.has(entry))
    if (left.length === 0) return
    const offered = groupBy(
      candidates.filter((one) => one.step.kind === kind && !taken.has(one)),
      theirs,
    )
    for (const [key, group] of groupBy(left, ours)) {
      const others = key === undefined ? undefined : offered.get(key)
      if (!others) continue
      const own = withoutResumed(group, group.length - others.length)
      for (const [entry, candidate] of aligned(own, others, apart)) {
        if (apart(entry, candidate) > most) continue
        matching.pairs.set(entry, candidate)
        taken.add(candidate)
        if (own.length === others.length && candidate.from > 0) matching.leads.push(candidate.from - entry.at)
      }
    }
  }
  const byBoth = <T extends Step>(kind: T["kind"], key: Key<T>, most?: number): void => {
    const of = ({ step }: { step: Step }): unknown => key(step as T)
    pair(kind, of, of, most)
  }

  pair("tool", enclosing, ({ step }) => step)
  byBoth("tool", callKey)
  // Two ids that differ are two calls, so from here on one side has none.
  const pairCalls = (ours: Key<GuardEntry>, theirs: Key<ToolStep>, most?: number): void => {
    for (const oursHasId of [false, true]) {
      const keyOf = (step: Step, mayHaveId: boolean, key: () => unknown): unknown => {
        const { tool, callId } = step as ToolStep
        const own = mayHaveId || callId === undefined ? key() : undefined
        return own === undefined ? undefined : `${tool}\0${own}`
      }
      pair(
        "tool",
        (entry) => keyOf(entry.step, oursHasId, () => ours(entry)),
        ({ step }) => keyOf(step, !oursHasId, () => theirs(step as ToolStep)),
        most,
      )
    }
  }
  const argsOf = ({ args }: ToolStep): unknown => (args === undefined ? undefined : canonicalJson(args))
  pairCalls(({ step }) => argsOf(step as ToolStep), argsOf)
  pairCalls(
    ({ checksum }) => checksum,
    ({ args }) => (args === undefined ? undefined : checksumOf(args)),
    MOST_APART_MS,
  )
  pairCalls(any, any, MOST_APART_MS)
  keepOrderOfOneCall(entries, matching.pairs)

  const saidIn = (step: Step): string | undefined => (step as ModelStep).text?.trim() || undefined
  const isReply = ({ step }: Candidate): boolean => !(step as ModelStep).internal
  byBoth<ModelStep>("model", (step) => (step.internal ? undefined : saidIn(step)))
  byBoth<ModelStep>("model", saidIn, MOST_APART_MS)
  pair(
    "model",
    ({ length }) => length,
    (one) => (isReply(one) ? saidIn(one.step)?.length : undefined),
    MOST_APART_MS,
  )
  pair("model", enclosing, (one) => (isReply(one) ? one.step : undefined))
  const mayHaveSaid = (one: Candidate): boolean => {
    const { text, unrecorded, error } = one.step as ModelStep
    return isReply(one) && (text !== undefined || unrecorded === true || error !== undefined)
  }
  const hasFailed = ({ step }: Candidate): boolean => (step as ModelStep).error !== undefined
  pair("model", any, (one) => (mayHaveSaid(one) && !one.asksForTools && !hasFailed(one)) || undefined, MOST_APART_MS)
  // A framework that is stopped by the guard may record an error in place of the answer.
  const ifWithheld = ({ step }: GuardEntry): unknown => (step as ModelStep).withheld
  pair("model", ifWithheld, (one) => mayHaveSaid(one) || undefined, MOST_APART_MS)

  byBoth("user", saidIn)
  byBoth("user", any, MOST_APART_MS)
  byBoth("guard", (step) => (step.kind === "guard" && step.name === "confirmation") || undefined, MOST_APART_MS)
  return matching
}

const any = (): true => true

/** The same for a call that was held and for its resumption. */
export const callKey = ({ tool, callId }: ToolStep): string | undefined =>
  callId && `${tool}\0${callId.replace(/:approved$/, "")}`

/** A framework may have a step for each time that it tried a held call, and the id on only one of them. */
function keepOrderOfOneCall(entries: readonly GuardEntry[], pairs: Map<GuardEntry, Candidate>): void {
  const calls = entries.filter((entry) => entry.step.kind === "tool" && entry.step.callId && pairs.has(entry))
  for (const group of groupBy(calls, ({ step }) => callKey(step as ToolStep)).values()) {
    if (!group.some(({ step }) => (step as ToolStep).status === "held")) continue
    const paired = group.map((entry) => pairs.get(entry) as Candidate)
    paired.sort((a, b) => stepNumber(a.step) - stepNumber(b.step))
    for (const [at, entry] of group.entries()) pairs.set(entry, paired[at] as Candidate)
  }
}

/** A framework has one step for a call that was held and then resumed. It is the later of the guard's two. */
function withoutResumed(entries: readonly GuardEntry[], spare: number): readonly GuardEntry[] {
  let left = spare
  return entries.filter(
    ({ step }, at) => !(step.kind === "tool" && step.status === "held" && at < entries.length - 1 && left-- > 0),
  )
}

/** Pairs that keep the order of both lists. Each of the shorter list takes the nearest that leaves room for the rest. */
function aligned<A, B>(a: readonly A[], b: readonly B[], apart: (a: A, b: B) => number): [A, B][] {
  if (a.length > b.length) return aligned(b, a, (y, x) => apart(x, y)).map(([y, x]) => [x, y])
  let next = 0
  return a.map((one, at) => {
    let best = next
    for (let other = next + 1; other <= b.length - a.length + at; other++) {
      const least = apart(one, b[best] as B)
      if (least === 0) break
      if (apart(one, b[other] as B) < least) best = other
    }
    next = best + 1
    return [one, b[best] as B]
  })
}
