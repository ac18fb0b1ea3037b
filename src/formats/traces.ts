import { groupBy } from "../base/collections.ts"
import { addGap } from "../messages/gap.ts"
import { message } from "../messages/message.ts"
import type { Gap, Run } from "../run/run.ts"
import { isOfAnyService, SHARED_ID, traceIdentity } from "../telemetry/identity.ts"
import type { Piece } from "../telemetry/piece.ts"
import { runFromPieces } from "../telemetry/run-from-pieces.ts"
import { attempt, type ReadEvent } from "../transcript/read-event.ts"
import type { FieldMapper } from "./field-map.ts"

/** The traces in all the files, since the spans of one run may be in any of them. */
export class Traces {
  readonly #traces = new Map<string, { pieces: Piece[]; file: string }>()
  /** By trace, what only its export shows to be missing. */
  readonly gaps = new Map<string, Gap>()

  add(piece: Piece, file: string): void {
    if (!this.#traces.get(piece.trace)?.pieces.push(piece)) this.#traces.set(piece.trace, { pieces: [piece], file })
  }

  /** Traces of one service, user and conversation are one run, and a trace of no conversation is its own. */
  *runs(mapper: FieldMapper): Iterable<ReadEvent> {
    const identified = [...this.#traces].map(([trace, kept]) => ({ trace, kept, ...traceIdentity(kept.pieces) }))
    const namesakes = groupBy(identified, ({ conversation }) => conversation)
    const onlyService = (conversation: string | undefined): string | undefined => {
      const services = new Set(namesakes.get(conversation)?.flatMap(({ service }) => service ?? []))
      return services.size === 1 ? [...services][0] : undefined
    }
    const traces = identified.map(({ trace, kept, service: named, user, conversation }) => {
      const service = named ?? (conversation && isOfAnyService(kept.pieces) ? onlyService(conversation) : undefined)
      const key = conversation === undefined ? trace : JSON.stringify([service, conversation])
      return { ...kept, key, id: conversation ?? trace, user, gap: this.gaps.get(trace) }
    })
    const stepless: string[] = []
    for (const conversation of groupBy(traces, ({ key }) => key).values()) {
      const byUser = groupBy(conversation, ({ user }) => user)
      // Turns that name no user are those of their conversation's only user.
      const isShared = byUser.size - Number(byUser.has(undefined)) > 1
      for (const turns of isShared ? byUser.values() : [conversation]) {
        const [{ id, file }] = turns
        const pieces = turns.flatMap((turn) => turn.pieces)
        const run = runFromPieces(id, pieces, { checksParents: true })
        if (!run) {
          stepless.push(id)
          continue
        }
        for (const { gap } of turns) addGap(run, gap)
        if (isShared && byUser.has(undefined)) addGap(run, SHARED_ID)
        yield attempt(file, () => mapper.apply(run, { ...run, scores: scoresByName(run) }))
      }
    }
    if (stepless.length > 0)
      yield { warning: message("otlp_traces_without_run", { count: stepless.length, names: stepless.slice(0, 3) }) }
  }
}

/** For `--map outcome=scores.NAME`. The latest of a name counts. */
function scoresByName({ scores = [] }: Run): object {
  return { ...scores, ...Object.fromEntries(scores.map(({ name, value, label }) => [name, value ?? label])) }
}
