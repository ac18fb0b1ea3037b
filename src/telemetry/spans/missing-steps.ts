import { groupBy } from "../../base/collections.ts"
import type { Message } from "../../base/message.ts"
import type { Excerpt } from "../../messages/en/records.ts"
import { makeGap } from "../../messages/gap.ts"
import { message } from "../../messages/message.ts"
import type { Gap, Run, Step, ToolStep } from "../../run/run.ts"
import { isRecorded } from "../../transcript/model-io.ts"
import { excerpt } from "../../transcript/values/pick.ts"
import type { JoinedTurns } from "./join-turns.ts"
import { type CallMark, isModelOrTool, type Span } from "./span.ts"

/** Where the spans show that calls or replies may be missing. `checksParents` is false where the caller has done so. */
export function missingSteps(joined: JoinedTurns, checksParents = true): Gap[] {
  const finders = [gapOfNoModel, gapOfUnseenCalls, gapOfStrays, gapOfRival, gapOfNameless]
  const gaps = (checksParents ? [gapOfLostSpans, ...finders] : finders).map((find) => find(joined))
  return [...gaps.filter((gap) => gap !== undefined), ...gapsOfMessages(joined), ...gapsOfUnreadCalls(joined)]
}

const CALLS = { steps: true, only: "calls" } as const

const named = ({ name, kind }: Span): { span: Excerpt } => ({ span: excerpt(name ?? kind) })

function gapOfNoModel({ run: { steps }, spans }: JoinedTurns): Gap | undefined {
  if (spans.some(isModel)) return undefined
  // With no model call, only the guard can have told of a reply.
  const replies = steps.filter((step) => step.kind === "model")
  const calls = steps.filter((step) => step.kind === "tool")
  const isHeard = steps.some((step) => step.kind === "user" && step.text !== undefined)
  const isBare = ({ guard, args, status }: ToolStep): boolean =>
    guard !== undefined && (args === undefined || status === "pending" || status === "denied" || status === "held")
  if (!isHeard && replies.length + calls.length > 0 && calls.every(isBare))
    return makeGap(message("gap_only_decisions"), { steps: true, blind: true })
  if (replies.length > 0) return undefined
  return steps.some(({ kind }) => kind === "tool")
    ? makeGap(message("gap_no_model_span"))
    : makeGap(message("gap_no_known_span"), { steps: true, blind: true })
}

function gapOfUnseenCalls({ run: { steps }, spans, sources, stepOf, messages }: JoinedTurns): Gap | undefined {
  const has = (wanted: Span["kind"]): boolean => spans.some(({ kind }) => kind === wanted)
  // Coding agents and frameworks report their own calls. A model's client alone knows of none.
  const tracesTools = has("tool") || spans.some(({ isEvent }) => isEvent)
  const mayTraceTools = has("agent") && steps.every(({ kind }) => kind !== "tool")
  let asker: [Step, Span] | undefined
  for (const [at, step] of steps.entries()) {
    const span = sources[at] as Span
    if (step.kind === "tool") asker = undefined
    if (step.kind !== "model") continue
    if (asker && asker[1] !== span) break
    if (stepOf.get(span.id) !== step || span.kind !== "model") continue
    const isUnseen = step.unrecorded && !isRecorded(messages.output(span)) && !span.internal
    if (span.wantsTools) asker = [step, span]
    if (!isUnseen || tracesTools || (mayTraceTools && !span.lostAnswer)) continue
    asker = [step, span]
    break
  }
  if (!asker) return undefined
  const [step, span] = asker
  const isUnrecorded = step.kind === "model" && step.unrecorded
  const what = isUnrecorded ? message("gap_calls_unseen") : message("gap_asked_calls_missing", named(span))
  return makeGap(what, { ...CALLS, blind: true }, step.id)
}

/** One gap for each kind of step that the messages of model calls may hide. */
function gapsOfMessages({ run: { steps }, spans, sources, messages }: JoinedTurns): Gap[] {
  const gaps = new Map<string, Gap>()
  for (const span of spans.filter(isModel)) {
    for (const isAnswer of [false, true]) {
      const { unread } = isAnswer ? messages.output(span) : messages.input(span)
      if (!unread) continue
      const { holds, ...lack } = unread
      const kind = `${lack.steps} ${lack.only}`
      if (gaps.has(kind)) continue
      const what = message("gap_span_messages_unread", { ...named(span), isAnswer, holds })
      // What a prompt retells may have happened at any time before it.
      const before = lack.steps && isAnswer ? steps[sources.indexOf(span) - 1] : undefined
      gaps.set(kind, makeGap(what, lack, before?.id))
    }
  }
  return [...gaps.values()]
}

function gapOfStrays({ run: { steps }, sources, strays }: JoinedTurns): Gap | undefined {
  const stray = strays.length > 0 ? firstUnexplained(steps, new Set(strays)) : undefined
  if (!stray) return undefined
  const at = steps.indexOf(stray)
  const what = message("gap_span_result_without_call", named(sources[at] as Span))
  const asker = steps.findLast((step, place) => place < at && step.kind === "model")
  return makeGap(what, CALLS, asker?.id)
}

/** A model that writes its calls as text gets results with no ids, each of a call that it named and a span records. */
function firstUnexplained(steps: readonly Step[], strays: ReadonlySet<Step>): Step | undefined {
  let [said, unanswered] = ["", 0]
  return steps.find((step) => {
    if (step.kind === "model") [said, unanswered] = [step.text ?? "", 0]
    else if (step.kind === "tool" && step.start !== undefined && said.includes(step.tool)) unanswered++
    return strays.has(step) && unanswered-- <= 0
  })
}

function gapOfNameless({ run: { steps }, spans, stepOf }: JoinedTurns): Gap | undefined {
  const isNameless = (step: Step | undefined): boolean => step?.kind === "tool" && /^(?:execute_)?tool$/.test(step.tool)
  const step = spans.map(({ id }) => stepOf.get(id)).find(isNameless)
  return step && makeGap(message("gap_tool_span_nameless"), CALLS, steps[steps.indexOf(step) - 1]?.id)
}

function gapOfRival({ run: { steps }, sources, rival }: JoinedTurns): Gap | undefined {
  if (!rival) return undefined
  const what = message("gap_answer_may_be_reply", named(rival))
  return makeGap(what, { steps: true, only: "replies" }, steps[sources.indexOf(rival) - 1]?.id)
}

/** With only spans of tools, both sides did speak, and a rule about their words must not find that they did not. */
export function addUnrecordedMessages({ steps }: Run): void {
  const call = steps.find(({ kind }) => kind === "tool")
  if (!call) return
  const lacks = (wanted: Step["kind"]): boolean => steps.every(({ kind }) => kind !== wanted)
  if (lacks("user")) steps.unshift({ id: `${call.id}.user`, kind: "user", unrecorded: true })
  if (lacks("model")) steps.push({ id: `${call.id}.reply`, kind: "model", unrecorded: true })
}

const holds = ({ start = Infinity, end = 0 }: Span, { start: at = 0 }: Span): boolean => start <= at && at <= end

/** One gap for the first place where a span names a parent that is not on record, and is not merely its caller's. */
function gapOfLostSpans({ run: { steps }, spans, sources }: JoinedTurns): Gap | undefined {
  if (!spans.some(({ missingParent }) => missingParent)) return undefined
  const firstSteps = new Map<Span, number>()
  const lastPrompts = new Map<string | undefined, number>()
  for (const [at, span] of sources.entries()) {
    if (!firstSteps.has(span)) firstSteps.set(span, at)
    if (span.kind === "model" && span.input !== undefined) lastPrompts.set(span.trace, at)
  }
  const stepsBefore = new Map<Span, number>()
  let count = steps.length
  for (const span of spans.toReversed()) {
    count = Math.min(count, firstSteps.get(span) ?? count)
    stepsBefore.set(span, count)
  }

  let first: { at: number; what: Message } | undefined
  for (const [trace, own] of groupBy(spans, ({ trace }) => trace)) {
    const orphans = orphansOf(own)
    const [orphan] = orphans
    if (!orphan) continue
    const isSibling = ({ parent, missingParent }: Span): boolean =>
      parent !== undefined || missingParent?.id === orphan.missingParent?.id
    const isRoot = own.every(isSibling)
    // A root ends last, so what is missing with it came after the last prompt, which shows all that the model knew.
    const at = (isRoot ? lastPrompts.get(trace) : undefined) ?? (stepsBefore.get(orphan) as number) - 1
    const what = message(isRoot ? "gap_root_span_missing" : "gap_parent_span_missing", named(orphan))
    if (!first || at < first.at) first = { at, what }
  }
  return first && makeGap(first.what, { steps: true }, steps[first.at]?.id)
}

/** The spans of one trace whose parent should be on record. */
function orphansOf(spans: readonly Span[]): Span[] {
  if (!spans.some(({ missingParent }) => missingParent)) return []
  const topOf = new Map<string | undefined, Span>()
  for (const span of spans) topOf.set(span.id, topOf.get(span.parent) ?? span)
  const tops = spans.filter((span) => topOf.get(span.id) === span)
  const calls = spans.filter(isModelOrTool)
  const working = [...new Set(calls.map(({ id }) => topOf.get(id) as Span))]
  const hasAgent = spans.some(({ kind }) => kind === "agent")
  const hasOnlyTools = !hasAgent && calls.every(({ kind }) => kind === "tool")
  return tops.filter((span) => {
    if (!span.missingParent) return false
    const { isRemote } = span.missingParent
    // Older SDKs do not say. One span that holds an agent's whole turn is then taken to be the root.
    if (isRemote === undefined) return tops.length > 1 || isModelOrTool(span) || !hasAgent
    // A tool's server has answered, and the agent that called it has not been heard from.
    if (!isRemote || (hasOnlyTools && span.kind === "tool" && !span.verdict?.guard)) return true
    const isBelowAgent = working.some((top) => top !== span && (!top.missingParent || holds(top, span)))
    // A proxy that exports elsewhere may stand between a recorded call and its server.
    return isBelowAgent && !calls.some((call) => topOf.get(call.id) !== span && holds(call, span))
  })
}

const UNREAD = { tool: "gap_unread_tool_span", model: "gap_unread_model_span", request: "gap_unread_request" } as const

/** A second record of a model call is looked for among this many calls on each side. */
const MOST_AT_ONCE = 32

/** One gap of each kind for spans with the marks of a call that no step stands for. */
function gapsOfUnreadCalls({ run: { steps }, spans, sources, stepOf }: JoinedTurns): Gap[] {
  const isToolSpan = (span: Span): boolean => stepOf.get(span.id)?.kind === "tool"
  const marked = spans.filter((span) => span.mark && !isToolSpan(span))
  if (marked.length === 0) return []
  const near = { tool: relativesOf(spans, isToolSpan, "tool"), model: relativesOf(spans, isModel, "model") }
  const askers = new Set(steps.map((step) => (step.kind === "tool" ? step.parent : undefined)))
  const models = spans.filter(isModel)
  const rounds = roundsOf(spans)
  const ran = groupBy(
    spans.filter(isToolSpan),
    (span) => `${rounds.get(span)} ${(stepOf.get(span.id) as ToolStep).tool}`,
  )
  const called = new Set(steps.flatMap((step) => (step.kind === "tool" ? step.tool : [])))
  /** By tool, the calls that only messages tell of. Each may be what one marked span stands for. */
  const spanless = new Map<string, number>()
  const withSpan = new Set(spans.map(({ id }) => stepOf.get(id)))
  for (const step of steps)
    if (step.kind === "tool" && !withSpan.has(step)) spanless.set(step.tool, (spanless.get(step.tool) ?? 0) + 1)

  const hasStep = (span: Span, { of, tools, isNamed }: CallMark): boolean => {
    const round = rounds.get(span) as number
    if (of === "model") {
      const around = models.slice(Math.max(0, round - MOST_AT_ONCE), round + MOST_AT_ONCE)
      return near.model.has(span) || around.some((model) => isTwin(model, span))
    }
    if (of === "request") {
      const isKnown = (tool: string): boolean =>
        isModel(span) ? ran.has(`${round} ${tool}`) || spanless.has(tool) : called.has(tool)
      return tools.length > 0 ? tools.every(isKnown) : near.tool.has(span) || askers.has(stepOf.get(span.id)?.id)
    }
    // A span that wraps a call, or is a part of one, may give its name with or without a namespace.
    if (
      near.tool.has(span) &&
      (!isNamed || [...called].some((one) => one.endsWith(tools[0] as string) || tools[0]?.endsWith(one)))
    )
      return true
    // One that bears the tool's name is the call itself. Another, such as a check of its input, is only about it.
    const isSame = (tool: string, other: Span): boolean => !span.name?.includes(tool) || overlaps(span, other)
    if (tools.some((tool) => ran.get(`${round} ${tool}`)?.some((other) => isSame(tool, other)))) return true
    const tool = tools.find((name) => spanless.get(name))
    if (tool !== undefined) spanless.set(tool, (spanless.get(tool) as number) - 1)
    return tool !== undefined
  }
  const gaps = new Map<string, Gap>()
  for (const span of marked) {
    const mark = span.mark as CallMark
    if (gaps.has(mark.of) || hasStep(span, mark)) continue
    const reach = mark.of === "model" ? ({ steps: true } as const) : CALLS
    const what = message(UNREAD[mark.of], { place: mark.place })
    gaps.set(mark.of, makeGap(what, reach, steps[sources.indexOf(span) - 1]?.id))
  }
  return [...gaps.values()]
}

const isModel = ({ kind }: Span): boolean => kind === "model"

/** For each span, how many model calls had begun by then, itself included. */
function roundsOf(spans: readonly Span[]): Map<Span, number> {
  let round = 0
  return new Map(spans.map((span) => [span, isModel(span) ? ++round : round]))
}

function overlaps(one: Span, other: Span): boolean {
  return (one.start ?? 0) <= (other.end ?? Infinity) && (other.start ?? 0) <= (one.end ?? Infinity)
}

/** Two instrumentations of one call give it nearly the same times. */
function isTwin(a: Span, b: Span): boolean {
  const starts = [a.start ?? 0, b.start ?? 0]
  const ends = [a.end ?? 0, b.end ?? 0]
  return 2 * (Math.min(...ends) - Math.max(...starts)) > Math.max(...ends) - Math.min(...starts)
}

/** The spans that only wrap such a call, or are a part of one. Of marked spans within each other, the outermost counts. */
function relativesOf(spans: readonly Span[], isCall: (span: Span) => boolean, of: CallMark["of"]): Set<Span> {
  const inside = new Set<string | undefined>()
  const above = new Set<string | undefined>()
  for (const span of spans) {
    const isPart = inside.has(span.parent) && span.kind === "other"
    if (isCall(span) || isPart || span.mark?.of === of) inside.add(span.id)
  }
  for (const span of spans.toReversed()) {
    const leadsToCall = isCall(span) || (above.has(span.id) && span.kind === "other")
    if (leadsToCall && span.parent !== undefined) above.add(span.parent)
  }
  return new Set(spans.filter((span) => above.has(span.id) || inside.has(span.parent)))
}
