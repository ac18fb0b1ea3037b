import { hash } from "node:crypto"
import type { GuardAnswer, RemoteChange, RemoteState } from "../../guard/remote/remote-session.ts"
import type { ConfirmationRequest } from "../../guard/saved-session.ts"
import type { Packed } from "../../store/codec.ts"
import type { Seal } from "./vault.ts"

/** Of a request that changed its session, so that it changes nothing when it is sent again. */
export interface Receipt {
  id: string
  request: string
  answer: GuardAnswer
}

/** The session as it was begun, or as a store before version 9 held it. */
export interface FirstEntry extends RemoteState {
  place?: undefined
  mode: "enforce" | "shadow"
  user?: string
  receipts: Receipt[]
}

/** What one request changed. */
export interface LaterEntry extends RemoteChange {
  place: number
  /** The link of the entry before. So the latest entry vouches for all, and for their order. */
  after: string
  /** The size of the session before it. */
  bytes: number
  /** Those that are new or now granted, and the ids of those that are gone. */
  confirmations: { put: ConfirmationRequest[]; gone: string[] }
  receipt: Receipt
}

export type Entry = FirstEntry | LaterEntry

/** An entry as a point in one session's history. */
export interface Mark {
  place: number
  link: string
}

export const linkOf = ({ body }: Packed): string => hash("sha256", body, "base64url")

/** The entries that follow `from`, or all from the first, up to `last`. Nothing, unless they make an unbroken chain. */
export function chained(
  seal: Seal,
  from: Mark | undefined,
  between: readonly Packed[],
  last: Entry,
): Entry[] | undefined {
  const entries = [...between.map((sealed) => seal.open<Entry>(sealed)), last]
  const links = [from?.link, ...between.map(linkOf)]
  return entries.every((entry, at) => (entry.place && entry.after) === links[at]) ? entries : undefined
}
