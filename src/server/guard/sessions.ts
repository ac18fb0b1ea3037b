import { canonicalJson } from "../../base/json.ts"
import { createGuard } from "../../guard/create-guard.ts"
import { applyRequest } from "../../guard/remote/apply-request.ts"
import type { GuardAnswer } from "../../guard/remote/remote-session.ts"
import type { GuardAction, GuardRequest } from "../../guard/remote/shapes.ts"
import { checkedSettings, type GuardSettings } from "../../guard/settings.ts"
import type { Guard } from "../../guard/types.ts"
import { message } from "../../messages/message.ts"
import { Refusal } from "../../messages/refusal.ts"
import { quietTimes } from "../../monitor/limits.ts"
import type { Monitor } from "../../monitor/monitor.ts"
import { arrivalOf, NO_LIMIT } from "../../monitor/receive.ts"
import { digest } from "../../store/codec.ts"
import type { SessionAddition, SessionHead } from "../../store/guard-sessions.ts"
import { guardPiece } from "../../telemetry/guard-piece.ts"
import { workOf } from "./dispatcher.ts"
import { chained, type Entry, type FirstEntry, type LaterEntry, linkOf, type Mark, type Receipt } from "./entries.ts"
import { OpenSession } from "./open-session.ts"
import { Shelf } from "./shelf.ts"
import { StoredLimits } from "./stored-limits.ts"
import { damagedSession, type Seal, Vault } from "./vault.ts"

/** For the policy to decide one request. */
export const DECIDES_WITHIN_MS = 5000
/** A server that has not got a session open must read it whole within that time. */
const SESSION_LIMIT = { steps: 10_000, bytes: 32 * 2 ** 20 }
/** How often a change is made again after another server's got in first. */
const TRIES = 20
/** What an open session takes before its first step. */
const EMPTY_BYTES = 8192

/** For all of the thread's projects. The time bounds how long the text of a deleted session stays in memory. */
const shelf = new Shelf<OpenSession>({ bytes: 64 * 2 ** 20, idleMs: 600_000 })

export type ChangeName = Exclude<GuardAction, "begin" | "offer">

/** Where one session is stored. */
interface Place {
  id: string
  row: string
  seal: Seal
}

interface Opened {
  session: OpenSession
  head: SessionHead
}

/** The sessions in the store. One that is kept open is held against the store at each request, so any server can take the next. */
export class Sessions {
  readonly #monitor: Monitor
  readonly #vault: Vault
  readonly #guards: Record<FirstEntry["mode"], [Guard, GuardSettings]>

  constructor(monitor: Monitor) {
    const policy = monitor.loadedPolicy
    const guardIn = (mode: FirstEntry["mode"]): [Guard, GuardSettings] => [
      createGuard({ policy, mode }),
      checkedSettings({ policy, mode }),
    ]
    this.#monitor = monitor
    this.#vault = new Vault(monitor.settings.redaction.key)
    this.#guards = { enforce: guardIn("enforce"), shadow: guardIn("shadow") }
  }

  async begin({ session: id, ...terms }: GuardRequest<"begin">): Promise<object> {
    const { store, redactor } = this.#monitor
    const { context, system, user, mode = "enforce" } = terms
    const saved = this.#guards[mode][0].session({ id, context, system }).toJSON()
    const first: FirstEntry = { saved, running: {}, mode, user, receipts: [] }
    const place = this.#placeOf(id)
    const owner = { conversation: redactor.text(id), user: user && redactor.text(user) }
    await store.guardSessions.create(place.row, place.seal.close(JSON.stringify(first)), owner)

    const { session } = await this.#open(place)
    const answer = await applyRequest(session.remote, "begin", {})
    this.#keep(place, session)
    const stored: Record<string, unknown> = session.terms
    const other = Object.entries(terms).find(([name, value]) => canonicalJson(value) !== canonicalJson(stored[name]))
    if (other) throw new Refusal(409, message("session_differs", { field: other[0] }))
    return answer
  }

  async read<Name extends "begin" | "offer">(name: Name, body: GuardRequest<Name>): Promise<object> {
    const place = this.#placeOf(body.session)
    const { session } = await this.#open(place)
    const answer = await applyRequest(session.remote, name, body)
    this.#keep(place, session)
    return answer
  }

  /** Answers once the change is on disk. A session is kept open only if it is as the store has it. */
  async change(name: ChangeName, body: GuardRequest<ChangeName>): Promise<GuardAnswer> {
    const place = this.#placeOf(body.session)
    const asked = { id: body.requestId, request: digest(canonicalJson({ ...body, route: name })) }
    // A request that ends what was begun is taken by a session that is full.
    const room = ["user", "check", "call", "reply"].includes(name) ? 1 : 2
    let limits: StoredLimits | undefined
    for (let tries = 0; tries < TRIES; tries++) {
      const { session, head } = await this.#open(place, limits)
      const { remote } = session
      const { revision } = remote
      limits = session.limits
      limits.begin()
      let answer: GuardAnswer
      try {
        const earlier = answerGiven(session, asked)
        if (earlier) {
          this.#keep(place, session)
          return earlier
        }
        if (remote.steps >= room * SESSION_LIMIT.steps || session.bytes >= room * SESSION_LIMIT.bytes) {
          const { steps, bytes } = SESSION_LIMIT
          throw new Refusal(413, message("session_full", { steps, mib: bytes / 2 ** 20 }))
        }
        answer = await applyRequest(remote, name, body)
      } catch (error) {
        if (error instanceof Refusal && remote.revision === revision) this.#keep(place, session)
        throw error
      }
      this.#monitor.deadline.end()
      if ("cleared" in answer || (await this.#append(place, { session, head }, { ...asked, answer }))) {
        this.#keep(place, session)
        return answer
      }
    }
    throw new Refusal(429, message("session_contended"))
  }

  #placeOf(id: string): Place {
    const row = this.#vault.rowOf(id)
    return { id, row, seal: this.#vault.sealOf(row) }
  }

  #nameOf({ id }: Place): string {
    return workOf(this.#monitor.settings.project, id)
  }

  #keep(place: Place, session: OpenSession): void {
    shelf.put(this.#nameOf(place), session, EMPTY_BYTES + session.bytes)
  }

  /** The session as the store has it now. `limits` are those of a try that was not stored, with the totals that it learned. */
  async #open(place: Place, limits?: StoredLimits): Promise<Opened> {
    const { deadline, loadedPolicy } = this.#monitor
    const kept = shelf.take(this.#nameOf(place))
    const { head, entries } = await this.#readAfter(place, kept?.mark)
    // From here until a change is applied, the policy runs and nothing waits for the store.
    await deadline.begin(this.#nameOf(place), DECIDES_WITHIN_MS)
    const [first] = entries
    const session =
      first && !first.place
        ? new OpenSession(
            this.#guards[(first as FirstEntry).mode],
            limits ?? new StoredLimits(loadedPolicy, (parts) => this.#vault.conceal(parts)),
            first as FirstEntry,
          )
        : (kept as OpenSession)
    session.catchUp(
      entries.filter((entry): entry is LaterEntry => entry.place !== undefined),
      linkOf(head),
    )
    return { session, head }
  }

  /** The entries that follow the mark. Where none can, as the session was deleted or restored from a backup, all of them. */
  async #readAfter({ row, seal }: Place, mark?: Mark): Promise<{ head: SessionHead; entries: Entry[] }> {
    const { guardSessions } = this.#monitor.store
    let broken: string | undefined
    for (let tries = 0; tries < TRIES; tries++) {
      const head = await guardSessions.head(row)
      if (!head) throw new Refusal(404, message("no_such_session"))
      const link = linkOf(head)
      if (link === mark?.link) return { head, entries: [] }
      // A deletion between the two reads breaks the chain too, but not twice under one head.
      if (link === broken) break
      const last = seal.open<Entry>(head)
      const to = last.place ?? 0
      for (const from of mark && mark.place < to ? [mark, undefined] : [undefined]) {
        const start = from ? from.place + 1 : 0
        const entries = chained(seal, from, start < to ? await guardSessions.entries(row, start, to) : [], last)
        if (entries) return { head, entries }
      }
      broken = link
    }
    throw damagedSession()
  }

  async #append(place: Place, { session, head }: Opened, receipt: Receipt): Promise<boolean> {
    const next = session.nextEntry(receipt)
    const json = JSON.stringify(next)
    const entry = place.seal.close(json)
    const isStored = await this.#monitor.store.guardSessions.append(place.row, {
      after: { ...head, place: session.mark.place },
      entry,
      shares: session.limits.change,
      telemetry: this.#telemetryOf(place, session),
    })
    if (isStored) session.noteStored(next, linkOf(entry), Buffer.byteLength(json))
    return isStored
  }

  /** The session's own limit bounds its trace, so no span is refused. */
  #telemetryOf({ row }: Place, { spans, terms: { user } }: OpenSession): SessionAddition["telemetry"] {
    if (spans.length === 0) return undefined
    const { redactor, settings } = this.#monitor
    const whose: Record<string, string> = user === undefined ? {} : { "user.id": user }
    // The trace is named after the row, as a plain hash would give away an id that is redacted.
    const piece = guardPiece(
      row,
      spans.map((span) => ({ ...span, attributes: { ...span.attributes, ...whose } })),
    )
    const terms = { now: Date.now(), wait: quietTimes(settings.settleMs), limit: NO_LIMIT }
    return { arrival: arrivalOf(piece, redactor, settings.redaction.key), terms }
  }
}

/** The answer that a request got when it first came. */
function answerGiven({ receipts, remote }: OpenSession, asked: Omit<Receipt, "answer">): GuardAnswer | undefined {
  const earlier = receipts.get(asked.id)
  if (!earlier) return undefined
  const { call, attempt } = earlier.answer
  if (earlier.request !== asked.request) throw new Refusal(409, message("request_id_reused"))
  if (call === undefined || remote.mayRun(call, attempt)) return earlier.answer
  throw new Refusal(409, message("call_no_longer_allowed", { call }))
}
