import { addToGroup } from "../../base/collections.ts"
import { asText } from "../../base/json.ts"
import type { ModelStep, Step, ToolStep } from "../../run/run.ts"
import { isReply } from "../../run/steps.ts"
import { fill } from "../../transcript/values/pick.ts"
import type { ReadSpan } from "../dialects/dialect.ts"
import type { GuardEntry, GuardRecording } from "../dialects/guard.ts"
import { survivorOf } from "../same-call.ts"
import type { JoinedTurns } from "../spans/join-turns.ts"
import { type Span, stepNumber } from "../spans/span.ts"
import { type Candidate, callKey, matchEntries } from "./match.ts"

/** A call with no span of the framework's belongs to a request for tools that is at most this far from it. */
const ASKED_WITHIN_MS = 2000

/**
 * Lays the guard's steps over those that the other spans tell. Where both tell of a step, the guard's word stands on
 * what became of it. A step that only the guard tells is added in its place.
 */
export function joinDecisions(joined: JoinedTurns, recording: GuardRecording, all: readonly ReadSpan[]): JoinedTurns {
  const { entries, system } = recording
  const { run } = joined
  fill(run, { system: run.system ?? system })
  if (entries.length === 0) return joined
  const above = stepsAbove(joined, all)
  const enclosing = ({ step, span }: GuardEntry): Step | undefined => {
    const around = above(span, ({ kind }) => kind === "tool" || kind === "model")
    return around?.kind === "tool" && around.tool !== (step as ToolStep).tool ? undefined : around
  }
  const candidates = candidatesOf(joined)
  let { pairs, leads } = matchEntries(entries, candidates, enclosing, 0)
  const clocks = new Set(joined.spans.map(({ clock }) => clock))
  const isOneClock = entries.every(({ span }) => span.clock !== undefined && clocks.has(span.clock))
  const lead = isOneClock ? 0 : (leads.sort((a, b) => a - b)[leads.length >> 1] ?? 0)
  if (lead !== 0) pairs = matchEntries(entries, candidates, enclosing, lead).pairs

  const stepFor = new Map<GuardEntry, Step>()
  const added = new Map<number, GuardEntry[]>()
  for (const [entry, place] of placesOf(entries, pairs, candidates, lead)) {
    const isTold = entry.step.kind === "model" && isBesideAnswer(run.steps, place, added.get(place))
    const step = ownStep(entry, lead, isTold)
    const parent = step.kind === "user" ? undefined : above(entry.span, () => true)
    if (parent && stepNumber(parent) <= place) step.parent = parent.id
    stepFor.set(entry, step)
    addToGroup(added, place, entry)
  }
  for (const [entry, { step }] of pairs) {
    if (step.kind === "tool") overlayCall(step, entry.step as ToolStep)
    else overlayMessage(step as ModelStep, entry.step as ModelStep)
    stepFor.set(entry, step)
  }
  shareHeldArguments(entries, stepFor)
  const whole = withSteps(joined, added, stepFor)
  orderReturns(run.steps, entries, stepFor)
  const calls = new Map(entries.map((entry) => [entry.step as Step | undefined, stepFor.get(entry) as Step]))
  for (const entry of entries) {
    const step = stepFor.get(entry)
    if (step?.kind === "guard" && step.settles) step.settles.step = (calls.get(entry.settles) as Step).id
  }
  const input = run.steps.find((step) => step.kind === "user" && step.text) as ModelStep | undefined
  delete run.output
  fill(run, { input: input?.text, output: run.steps.filter(isReply).findLast(({ text }) => text)?.text })
  return whole
}

/** Finds the step of the nearest span, at or above one, that is of the wanted kind. */
function stepsAbove({ stepOf }: JoinedTurns, all: readonly ReadSpan[]) {
  const byId = new Map<string | undefined, ReadSpan>(all.map((span) => [span.id, span]))
  return (span: ReadSpan, isWanted: (step: Step) => boolean): Step | undefined => {
    const seen = new Set<ReadSpan>()
    for (let at: ReadSpan | undefined = span; at && !seen.has(at); at = byId.get(at.received?.parent?.id)) {
      seen.add(at)
      const step = stepOf.get(survivorOf(at).id)
      if (step && isWanted(step)) return step
    }
    return undefined
  }
}

function candidatesOf({ run: { steps }, sources, stepOf }: JoinedTurns): Candidate[] {
  const candidates: Candidate[] = []
  let next: Step | undefined
  for (const [at, step] of [...steps.entries()].reverse()) {
    const span = sources[at] as Span | undefined
    const isAnswer = step.kind === "model" && stepOf.get(span?.id) === step
    // The guard sees an answer, and a call that has no span, once the model has ended.
    const from = (isAnswer ? step.end : step.start) ?? (step.kind === "user" ? span?.start : span?.end) ?? 0
    const asksForTools = isAnswer && !step.text && (span?.wantsTools ?? next?.kind === "tool")
    candidates.push({ step, from, to: Math.max(from, step.end ?? 0), asksForTools })
    if (step.kind === "user" || step.kind === "model" || step.kind === "tool") next = step
  }
  return candidates.reverse()
}

/** For each entry with no pair, how many steps come before it: by the pairs on either side, and between those by time. */
function placesOf(
  entries: readonly GuardEntry[],
  pairs: ReadonlyMap<GuardEntry, Candidate>,
  candidates: readonly Candidate[],
  lead: number,
): [GuardEntry, number][] {
  const limits = new Map<GuardEntry, number>()
  let limit = candidates.length
  for (const entry of entries.toReversed()) {
    const paired = pairs.get(entry)
    if (paired) limit = Math.min(limit, stepNumber(paired.step) - 1)
    else limits.set(entry, limit)
  }
  const places: [GuardEntry, number][] = []
  let least = 0
  for (const entry of entries) {
    const most = limits.get(entry)
    if (most === undefined) {
      least = Math.max(least, stepNumber(pairs.get(entry)?.step))
      continue
    }
    const time = entry.at + lead
    const asker = entry.step.kind === "tool" ? nearestAsker(candidates, least, most, time) : undefined
    let place = Math.min(most, Math.max(least, stepNumber(asker?.step)))
    for (; place < most; place++) {
      const { step, from } = candidates[place] as Candidate
      if ((step.start ?? from) > time || (asker && (step.kind === "user" || (step.kind === "model" && !step.internal))))
        break
    }
    places.push([entry, place])
    least = place
  }
  return places
}

function nearestAsker(all: readonly Candidate[], least: number, most: number, time: number): Candidate | undefined {
  let from = least
  while (from > 0 && all[from]?.step.kind !== "user" && (from === least || all[from]?.step.kind !== "model")) from--
  const apart = ({ to }: Candidate): number => Math.abs(to - time)
  return all
    .slice(from, most)
    .filter((one) => one.asksForTools && (one.step as ModelStep).unrecorded && apart(one) <= ASKED_WITHIN_MS)
    .sort((a, b) => apart(a) - apart(b))[0]
}

/** Whether a model's answer to the person is the last thing said or done before a place, or the first after it. */
function isBesideAnswer(steps: readonly Step[], place: number, added: readonly GuardEntry[] = []): boolean {
  const isAnswerFrom = (from: number, by: number): boolean => {
    for (let at = from; steps[at]; at += by) {
      const step = steps[at] as Step
      if (step.kind === "user" || step.kind === "tool") return false
      if (step.kind === "model" && !step.internal) return true
    }
    return false
  }
  const hasMovedOn = added.some(({ step }) => step.kind === "user" || step.kind === "tool")
  return (!hasMovedOn && isAnswerFrom(place - 1, -1)) || isAnswerFrom(place, 1)
}

function ownStep({ step }: GuardEntry, lead: number, isTold: boolean): Step {
  const times = { start: step.start && step.start + lead, end: step.end && step.end + lead }
  // It tells nothing of the reply but that it was allowed, and the model's own spans tell what was said.
  if (isTold && step.kind === "model" && step.text === undefined && !step.guard)
    return fill<Step>({ id: "", kind: "guard", name: "reply", text: "allow" }, times)
  return fill<Step>({ ...step }, times)
}

/** A framework records the arguments of a call that was held and then confirmed once, and they are those of both steps. */
function shareHeldArguments(entries: readonly GuardEntry[], stepFor: ReadonlyMap<GuardEntry, Step>): void {
  const waiting = new Map<string, ToolStep>()
  for (const entry of entries) {
    const call = stepFor.get(entry) as Step
    if (call.kind !== "tool") continue
    const own = entry.step as ToolStep
    if (own.status !== "held" && !own.guard?.confirmed) continue
    const key = callKey(own) ?? (entry.checksum && `${call.tool}\0\0${entry.checksum}`)
    if (!key) continue
    const held = own.guard?.confirmed && waiting.get(key)
    if (call.status === "held") waiting.set(key, call)
    if (!held) continue
    const [from, to] = held.args === undefined ? [call, held] : [held, call]
    if (to.args === undefined) fill(to, { args: from.args, cut: from.cut?.args && { ...to.cut, args: true } })
  }
}

const isMasked = (value: unknown): boolean => /\[secret\]|\[redacted:/.test(asText(value))

/** The guard knows what the tool was given and gave back. The framework may have only what the model was shown of that. */
function overlayCall(call: ToolStep, { args, result, status, error, failure, guard, callId }: ToolStep): void {
  const takes = (ours: unknown, theirs: unknown): boolean =>
    ours !== undefined && (theirs === undefined || !isMasked(ours))
  const { cut = {} } = call
  fill(call, { guard, callId: call.callId ?? callId })
  if (takes(args, call.args)) {
    call.args = args
    delete cut.args
  }
  if (status === "ok") {
    if (call.status !== "ok") delete call.result
    if (takes(result, call.result)) {
      call.result = result
      delete cut.result
    }
    delete call.error
    delete call.failure
  } else if (status !== "pending") {
    fill(call, { failure, error: error ?? call.error ?? (asText(call.result) || undefined) })
    delete call.result
    delete cut.result
  }
  if (status !== "pending") call.status = status
  if (Object.keys(cut).length === 0) delete call.cut
}

function overlayMessage(step: ModelStep, { text, unrecorded, withheld, guard }: ModelStep): void {
  if (text !== undefined && (step.unrecorded || step.text === undefined)) {
    step.text = text
    delete step.unrecorded
    fill(step, { unrecorded })
  }
  fill(step, { withheld, guard })
  delete step.internal
  if (!withheld) return
  delete step.error
  if (step.text === undefined) step.unrecorded = true
}

/** Adds steps, each after the given number of the present ones, and numbers all again. */
function withSteps(
  joined: JoinedTurns,
  added: ReadonlyMap<number, GuardEntry[]>,
  stepFor: ReadonlyMap<GuardEntry, Step>,
): JoinedTurns {
  const old = joined.run.steps
  const steps: Step[] = []
  const sources: Span[] = []
  const stepOf = new Map(joined.stepOf)
  const ahead = new Map<Span | undefined, Span[]>()
  for (let place = 0; place <= old.length; place++) {
    for (const entry of added.get(place) ?? []) {
      const step = stepFor.get(entry) as Step
      const span = { ...entry.span, kind: step.kind === "tool" ? step.kind : "guard" } as const
      steps.push(step)
      sources.push(span)
      stepOf.set(span.id, step)
      addToGroup(ahead, joined.sources[place], span)
    }
    if (place === old.length) break
    steps.push(old[place] as Step)
    sources.push(joined.sources[place] as Span)
  }
  for (const [at, step] of steps.entries()) step.id = String(at + 1)
  for (const step of steps) renameLinks(step, (id) => (old[Number(id) - 1] as Step).id)
  joined.run.steps = steps
  const spans = joined.spans.flatMap((span) => [...(ahead.get(span) ?? []), span]).concat(ahead.get(undefined) ?? [])
  return { ...joined, spans, sources, stepOf }
}

/** Changes the ids by which a step names others. */
export function renameLinks(step: Step, renamed: (id: string) => string): void {
  if (step.parent !== undefined) step.parent = renamed(step.parent)
  if (step.kind === "guard" && step.settles?.step) step.settles.step = renamed(step.settles.step)
  if (step.kind !== "tool") return
  if (step.returnedAfter !== undefined) step.returnedAfter = renamed(step.returnedAfter)
  if (step.unordered) step.unordered = { from: renamed(step.unordered.from), to: renamed(step.unordered.to) }
}

/** A result counts from when the guard had it, so that a rule finds what it found when the guard decided. */
function orderReturns(
  steps: readonly Step[],
  entries: readonly GuardEntry[],
  stepFor: ReadonlyMap<GuardEntry, Step>,
): void {
  const numberOf = (entry: GuardEntry | undefined): number => stepNumber(entry && stepFor.get(entry))
  for (const [at, entry] of entries.entries()) {
    const call = stepFor.get(entry) as Step
    const { end, status } = entry.step as ToolStep
    if (call.kind !== "tool" || end === undefined) continue
    let [next, last] = [at + 1, stepNumber(call)]
    if (status !== "denied" && status !== "held")
      for (; (entries[next]?.at ?? Infinity) < end; next++) last = Math.max(last, numberOf(entries[next]))
    const following = numberOf(entries[next])
    const recorded = Number(call.returnedAfter ?? call.id)
    last = Math.max(last, following > stepNumber(call) ? Math.min(recorded, following - 1) : recorded)
    if (last > stepNumber(call)) call.returnedAfter = (steps[last - 1] as Step).id
    else delete call.returnedAfter
  }
}
