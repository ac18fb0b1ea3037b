import { hash } from "node:crypto"
import type { GuardSpan } from "../run/guard-span.ts"
import type { Piece, SpanRecord } from "./piece.ts"

const ERROR = 2

const nanosOf = (milliseconds: number): string => `${Math.round(milliseconds * 1000)}000`

/** The trace in which the server's guard keeps all the spans of one conversation. */
export const guardTraceOf = (conversation: string): string =>
  hash("sha256", JSON.stringify({ guard: conversation })).slice(0, 32)

/** Spans of the server's guard, as the monitor receives them. They name no service, and join their conversation's run. */
export function guardPiece(conversation: string, spans: readonly GuardSpan[]): Piece {
  const records = spans.map(
    ({ id, name, start, end, attributes, error }): SpanRecord => ({
      id,
      name,
      start: nanosOf(start),
      end: nanosOf(end),
      attributes,
      ...(error && { status: ERROR }),
      ...(error?.message && { statusMessage: error.message }),
    }),
  )
  const batch = { resource: {}, scope: { name: "nofluke" }, spans: records, logs: [] }
  return { trace: guardTraceOf(conversation), batches: [batch] }
}
