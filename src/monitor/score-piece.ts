import type { Piece } from "../sources/otlp/piece.ts"

export interface PostedScore {
  name: string
  value?: number | boolean
  label?: string
  comment?: string
}

/** A score is kept as the event that OpenTelemetry has for it. So it may come before its trace, and goes with it. */
export function scorePiece(trace: string, { name, value, label, comment }: PostedScore, now: number): Piece {
  const attributes = {
    "gen_ai.evaluation.name": name,
    "gen_ai.evaluation.score.value": value === undefined ? undefined : Number(value),
    "gen_ai.evaluation.score.label": label,
    "gen_ai.evaluation.explanation": comment,
  }
  const log = { eventName: "gen_ai.evaluation.result", time: `${now}000000`, attributes }
  return { trace, batches: [{ resource: {}, scope: { name: "nofluke" }, spans: [], logs: [log] }] }
}
