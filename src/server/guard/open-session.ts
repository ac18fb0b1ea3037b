import { RemoteSession } from "../../guard/remote/remote-session.ts"
import type { ConfirmationRequest, SessionState } from "../../guard/saved-session.ts"
import type { GuardSettings } from "../../guard/settings.ts"
import type { Guard } from "../../guard/types.ts"
import type { GuardSpan } from "../../run/guard-span.ts"
import type { FirstEntry, LaterEntry, Mark, Receipt } from "./entries.ts"
import type { StoredLimits } from "./stored-limits.ts"

const sizeOf = (entry: object): number => Buffer.byteLength(JSON.stringify(entry))

/** A stored session in memory, as it was after the entry that `mark` names. */
export class OpenSession {
  readonly remote: RemoteSession
  readonly limits: StoredLimits
  /** What it was begun with. */
  readonly terms: Pick<FirstEntry, "mode" | "user"> & Pick<SessionState, "context" | "system">
  readonly receipts: Map<string, Receipt>
  mark: Mark
  /** Of all its entries, as JSON. */
  bytes: number
  /** Those that go to the store with the next entry. */
  spans: GuardSpan[] = []
  /** As the store has them. Even a request that only reads lets the session's own expire. */
  readonly #confirmations: Map<string, ConfirmationRequest>

  constructor([guard, settings]: [Guard, GuardSettings], limits: StoredLimits, first: FirstEntry) {
    const { context, system, confirmations, steps } = first.saved as SessionState
    // Steps from before version 9 have no spans, and a run of only the later ones would be blamed for what it lacks.
    const spans = { whole: true, receive: (span: GuardSpan) => steps.length === 0 && this.spans.push(span) }
    this.remote = new RemoteSession(guard, { ...settings, limits, spans }, first)
    this.limits = limits
    this.terms = { mode: first.mode, user: first.user, context, system }
    this.receipts = new Map(first.receipts.map((receipt) => [receipt.id, receipt]))
    this.mark = { place: 0, link: "" }
    this.bytes = sizeOf(first)
    this.#confirmations = new Map(confirmations.map((request) => [request.id, request]))
  }

  /** Takes in the entries that it lacks. `link` is that of the latest. */
  catchUp(entries: readonly LaterEntry[], link: string): void {
    this.mark = { ...this.mark, link }
    const last = entries.at(-1)
    if (!last) return
    for (const entry of entries) this.#note(entry)
    this.mark.place = last.place
    this.bytes = last.bytes + sizeOf(last)
    this.spans = []
    const confirmations = [...this.#confirmations.values()].map((request) => ({ ...request }))
    this.remote.catchUp(entries, confirmations)
  }

  /** What the latest request changed. */
  nextEntry(receipt: Receipt): LaterEntry {
    const live = this.remote.confirmationRequests
    const ids = new Set(live.map(({ id }) => id))
    const confirmations = {
      put: live.filter(({ id, granted }) => this.#confirmations.get(id)?.granted !== granted),
      gone: [...this.#confirmations.keys()].filter((id) => !ids.has(id)),
    }
    const { place, link } = this.mark
    return { place: place + 1, after: link, bytes: this.bytes, ...this.remote.lastChange, confirmations, receipt }
  }

  /** The store has taken `nextEntry`, which has this link and size. */
  noteStored(entry: LaterEntry, link: string, bytes: number): void {
    this.#note(entry)
    this.limits.noteStored()
    this.mark = { place: entry.place, link }
    this.bytes += bytes
    this.spans = []
  }

  #note({ confirmations: { put, gone }, receipt }: LaterEntry): void {
    for (const id of gone) this.#confirmations.delete(id)
    for (const request of put) this.#confirmations.set(request.id, { ...request })
    this.receipts.set(receipt.id, receipt)
  }
}
