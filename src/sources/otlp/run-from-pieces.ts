import type { Run } from "../../run/run.ts"
import { runFromTrace } from "../spans/run-from-trace.ts"
import type { Span } from "../spans/span.ts"
import { fill, label } from "../values/pick.ts"
import { identityOf } from "./identity.ts"
import type { Piece, SpanRecord } from "./piece.ts"

/** The run that the traces of one conversation tell, or nothing when they hold no step. */
export function runFromPieces(id: string, pieces: readonly Piece[]): Run | undefined {
  const spans = pieces.flatMap(({ batches }) => batches.flatMap((batch) => batch.spans.map(spanOf)))
  if (spans.length === 0) return undefined
  const { service, user, conversation } = identityOf(pieces)
  return fill(runFromTrace({ id, spans }), { service, user, conversationId: conversation })
}

function spanOf({ id, parent, name, start, end, attributes, status, statusMessage }: SpanRecord): Span {
  const tool = label(attributes["gen_ai.tool.name"])
  const isModel = attributes["gen_ai.operation.name"] === "chat"
  return fill<Span>(
    { id, kind: tool ? "tool" : isModel ? "model" : "other", name: tool ?? name },
    {
      parent,
      start: Number(start) / 1e6,
      end: Number(end) / 1e6,
      input: attributes[tool ? "gen_ai.tool.call.arguments" : "gen_ai.input.messages"],
      output: attributes[tool ? "gen_ai.tool.call.result" : "gen_ai.output.messages"],
      error: status === 2 ? (statusMessage ?? "") : undefined,
    },
  )
}
