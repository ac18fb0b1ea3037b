import type { Sayings } from "./sayings.ts"
import type { Span } from "./span.ts"

/** By start, and a parent before its children even when its clock says otherwise. */
export function inOrder(spans: readonly Span[], sayings: Sayings): Span[] {
  const byId = new Map<string | undefined, Span>(spans.map((span) => [span.id, span]))
  const sorted = [...byId.values()].sort((a, b) => (a.start ?? 0) - (b.start ?? 0) || (a.end ?? 0) - (b.end ?? 0))
  for (let from = 0, to = 1; from < sorted.length; from = to++) {
    while (to < sorted.length && sorted[to]?.start === sorted[from]?.start) to++
    if (to - from > 1) untie(sorted, from, to, sayings)
  }
  const ordered = new Set<Span>()
  for (const span of sorted) {
    const line = new Set<Span>()
    for (let next: Span | undefined = span; next && !ordered.has(next) && !line.has(next); next = byId.get(next.parent))
      line.add(next)
    for (const ancestor of [...line].reverse()) ordered.add(ancestor)
  }
  return [...ordered]
}

/** Many SDKs give a start in whole milliseconds. Within one, a longer prompt is later, and a call follows its request. */
function untie(sorted: Span[], from: number, to: number, sayings: Sayings): void {
  const tied = sorted.slice(from, to).filter(({ kind }) => kind === "model" || kind === "tool")
  if (tied.length < 2) return
  const ranks = new Map<Span, number>()
  const requests = new Map<string, number>()
  for (const span of tied) {
    if (span.kind !== "model") continue
    const rank = 2 * sayings.input(span).steps.length + 1
    ranks.set(span, rank)
    for (const step of sayings.output(span).steps) {
      if (step.kind === "tool") requests.set(`${step.tool}\0${step.callId}`, rank).set(`${step.tool}\0undefined`, rank)
    }
  }
  const rankOf = (span: Span): number => ranks.get(span) ?? (requests.get(`${span.name}\0${span.callId}`) ?? -1) + 1
  tied.sort((a, b) => rankOf(a) - rankOf(b))
  for (let at = from, next = 0; at < to; at++) {
    const { kind } = sorted[at] as Span
    if (kind === "model" || kind === "tool") sorted[at] = tied[next++] as Span
  }
}
