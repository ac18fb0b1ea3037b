import { createHmac, hash } from "node:crypto"
import type { Message } from "../base/message.ts"
import { message } from "../messages/message.ts"
import type { Redactor } from "../redaction/redactor.ts"
import type { Arrival, TraceSize } from "../store/traces/traffic.ts"
import { eventNameOf } from "../telemetry/attributes.ts"
import { hasRoot, placeUntraced, traceIdentity } from "../telemetry/identity.ts"
import type { Piece } from "../telemetry/piece.ts"
import { quietTimes, RUN_LIMIT } from "./limits.ts"
import type { Monitor } from "./monitor.ts"
import { redactPiece } from "./redact-piece.ts"
import { SCORE_EVENT } from "./score-piece.ts"

const LIMIT = { records: RUN_LIMIT.records, mib: RUN_LIMIT.bytes / 2 ** 20 }
export const NO_LIMIT: TraceSize = { records: Infinity, bytes: Infinity }

/** Redacts pieces and stores them durably. Gives a reason for each record that was refused. */
export async function receive(
  monitor: Monitor,
  pieces: readonly Piece[],
  incomplete: ReadonlyMap<string, Message> = new Map(),
): Promise<Message[]> {
  const byTrace = new Map<string, Piece>()
  for (const piece of pieces.flatMap((one) => (one.trace === "" ? placeUntraced(one) : one))) {
    const earlier = byTrace.get(piece.trace)?.batches ?? []
    byTrace.set(piece.trace, { trace: piece.trace, batches: [...earlier, ...piece.batches] })
  }
  const refused = await keep(monitor, [...byTrace.values()], RUN_LIMIT)
  const lacking = new Map(incomplete)
  for (const { trace } of refused) lacking.set(trace, message("otlp_trace_too_large", LIMIT))
  const notes = [...lacking].map(([trace, refusal]) => ({ trace, batches: [], refusal }))
  await keep(monitor, notes, NO_LIMIT)
  return refused.flatMap(({ trace, records }) =>
    Array<Message>(records).fill(message("otlp_trace_too_large", { ...LIMIT, trace })),
  )
}

async function keep(
  { store, redactor, settings }: Monitor,
  pieces: readonly Piece[],
  limit: TraceSize,
): Promise<Arrival[]> {
  if (pieces.length === 0) return []
  const wait = quietTimes(settings.settleMs)
  const arrivals = pieces.map((piece) => arrivalOf(piece, redactor, settings.redaction.key))
  return store.traffic.receive(arrivals, { now: Date.now(), wait, limit })
}

export function arrivalOf(sent: Piece, redactor: Redactor, key: Uint8Array): Arrival {
  const plain = JSON.stringify(sent)
  const piece = redactor.mayChange(plain) ? redactPiece(sent, redactor) : sent
  const json = piece === sent ? plain : JSON.stringify(piece)
  const { conversation, user } = traceIdentity([piece])
  const records = piece.batches.reduce((sum, { spans, logs }) => sum + spans.length + logs.length, 0)
  // Logs of no trace are kept too, for a later reader.
  const trace = piece.trace || hash("sha256", json).slice(0, 32)
  const onlyScores = piece.batches.every(
    ({ spans, logs }) => spans.length === 0 && logs.every((log) => eventNameOf(log) === SCORE_EVENT),
  )
  const digest = createHmac("sha256", key).update(json).digest("base64url")
  return { trace, json, digest, records, hasRoot: hasRoot(piece), onlyScores, conversation, user }
}
