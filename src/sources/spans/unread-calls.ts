import type { Gap } from "../../run/run.ts"
import type { Joined } from "./run-from-trace.ts"
import type { Mark, Span } from "./span.ts"

const REMEDIES: Record<Mark["of"], string> = {
  tool: "looks like a tool call, but is in no known dialect. Give it gen_ai.operation.name=execute_tool and gen_ai.tool.name.",
  model:
    "looks like a model call, but is in no known dialect. Give it gen_ai.operation.name=chat and gen_ai.output.messages.",
  request: "may hold a tool call, and was not read. Give each call an execute_tool span.",
}

/** One gap of each kind for spans with the marks of a call that no step stands for. */
export function gapsOfUnreadCalls({ run: { steps }, spans, sources, stepOf }: Joined): Gap[] {
  const marked = spans.filter((span) => span.mark && stepOf.get(span.id)?.kind !== "tool")
  if (marked.length === 0) return []
  const isToolSpan = (span: Span): boolean => stepOf.get(span.id)?.kind === "tool"
  const near = { tool: relativesOf(spans, isToolSpan, "tool"), model: relativesOf(spans, isModel, "model") }
  const unused = new Map<string, number>()
  for (const step of steps) if (step.kind === "tool") unused.set(step.tool, (unused.get(step.tool) ?? 0) + 1)
  const askers = new Set(steps.map((step) => (step.kind === "tool" ? step.parent : undefined)))
  const models = spans.filter(isModel)
  const isRecorded = (span: Span, { of, tools }: Mark): boolean => {
    if (of === "model") return near.model.has(span) || models.some((model) => isTwin(model, span))
    if (of === "request") {
      if (tools.length > 0) return tools.every((tool) => unused.has(tool))
      return near.tool.has(span) || askers.has(stepOf.get(span.id)?.id)
    }
    if (near.tool.has(span)) return true
    const tool = tools.find((name) => unused.get(name))
    if (tool !== undefined) unused.set(tool, (unused.get(tool) as number) - 1)
    return tool !== undefined
  }
  const gaps = new Map<string, Gap>()
  for (const span of marked) {
    const mark = span.mark as Mark
    if (gaps.has(mark.of) || isRecorded(span, mark)) continue
    const gap: Gap = { message: `${mark.place} ${REMEDIES[mark.of]}`, steps: true }
    if (mark.of !== "model") gap.only = "calls"
    const after = steps[sources.indexOf(span) - 1]?.id
    gaps.set(mark.of, after === undefined ? gap : { ...gap, after })
  }
  return [...gaps.values()]
}

const isModel = ({ kind }: Span): boolean => kind === "model"

/** Two instrumentations of one call give it nearly the same times. */
function isTwin(a: Span, b: Span): boolean {
  const [starts, ends] = [
    [a.start ?? 0, b.start ?? 0],
    [a.end ?? 0, b.end ?? 0],
  ]
  return 2 * (Math.min(...ends) - Math.max(...starts)) > Math.max(...ends) - Math.min(...starts)
}

/** The spans that only wrap such a call, or are a part of one. Of marked spans within each other, the outermost counts. */
function relativesOf(spans: readonly Span[], isCall: (span: Span) => boolean, of: Mark["of"]): Set<Span> {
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
