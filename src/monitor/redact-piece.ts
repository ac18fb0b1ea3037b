import type { Redactor } from "../redaction/redactor.ts"
import type { Piece } from "../sources/otlp/piece.ts"

const CONTENT = ["resource", "attributes", "body", "name", "eventName", "severityText", "statusMessage", "traceState"]

/** Changes the piece in place. Ids and times are left alone, since a pattern for phone numbers would match them. */
export function redactPiece({ batches }: Piece, redactor: Redactor): void {
  const holders = batches.flatMap((batch) => [
    batch,
    batch.scope,
    ...batch.logs,
    ...batch.spans.flatMap((span) => [span, ...(span.events ?? []), ...(span.links ?? [])]),
  ]) as Record<string, unknown>[]
  const places = holders.flatMap((holder) =>
    CONTENT.filter((field) => holder[field] !== undefined).map((field) => ({ holder, field })),
  )
  const redacted = redactor.all(places.map(({ holder, field }) => ({ [field]: holder[field] })))
  for (const [at, { holder, field }] of places.entries()) holder[field] = Object.values(redacted[at] as object)[0]
}
