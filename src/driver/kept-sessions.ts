import { hash } from "node:crypto"
import { deflateRawSync, inflateRawSync } from "node:zlib"
import type { RemoteSession, RemoteState } from "../guard/remote/remote-session.ts"

export const KEPT = { open: 1000, packedBytes: 128 * 2 ** 20, droppedIds: 1_000_000 }
/** What a packed session takes beside its bytes. */
const OVERHEAD_BYTES = 200

/**
 * One guard's sessions, in bounded memory, as nobody says when a conversation is over. Those that were used last are
 * open, and older ones are packed. Of the oldest only a mark is left, so that none begins again with no history.
 */
export class KeptSessions {
  readonly #reopen: (state: RemoteState) => RemoteSession
  readonly #most: typeof KEPT
  readonly #open = new Map<string, RemoteSession>()
  /** As Latin-1 text, since a small Buffer keeps its whole pool alive. */
  readonly #packed = new Map<string, string>()
  readonly #dropped = new Set<number>()
  #packedBytes = 0

  constructor(reopen: (state: RemoteState) => RemoteSession, most = KEPT) {
    this.#reopen = reopen
    this.#most = most
  }

  get(id: string): RemoteSession | "dropped" | undefined {
    const session = this.#open.get(id) ?? this.#unpack(id)
    if (!session) return this.#dropped.has(markOf(id)) ? "dropped" : undefined
    this.#use(id, session)
    return session
  }

  set(id: string, session: RemoteSession): void {
    this.#dropped.delete(markOf(id))
    this.#use(id, session)
  }

  delete(id: string): void {
    this.#open.delete(id)
    this.#discardPacked(id)
    this.#dropped.delete(markOf(id))
  }

  #use(id: string, session: RemoteSession): void {
    this.#discardPacked(id)
    this.#open.delete(id)
    this.#open.set(id, session)
    if (this.#open.size > this.#most.open) this.#packOldest()
  }

  #packOldest(): void {
    const [id, session] = this.#open.entries().next().value as [string, RemoteSession]
    const packed = deflateRawSync(JSON.stringify(session.state)).toString("latin1")
    this.#open.delete(id)
    this.#packed.set(id, packed)
    this.#packedBytes += packed.length + OVERHEAD_BYTES
    while (this.#packedBytes > this.#most.packedBytes) {
      const oldest = this.#packed.keys().next().value as string
      this.#discardPacked(oldest)
      this.#dropped.add(markOf(oldest))
      if (this.#dropped.size > this.#most.droppedIds) this.#dropped.delete(this.#dropped.keys().next().value as number)
    }
  }

  #unpack(id: string): RemoteSession | undefined {
    const packed = this.#packed.get(id)
    if (packed === undefined) return undefined
    return this.#reopen(JSON.parse(inflateRawSync(Buffer.from(packed, "latin1")).toString()))
  }

  #discardPacked(id: string): void {
    const packed = this.#packed.get(id)
    if (packed !== undefined) this.#packedBytes -= packed.length + OVERHEAD_BYTES
    this.#packed.delete(id)
  }
}

function markOf(id: string): number {
  return Number.parseInt(hash("sha256", JSON.stringify(id)).slice(0, 13), 16)
}
