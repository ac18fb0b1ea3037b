import { hash } from "node:crypto"
import { makeGap } from "../messages/gap.ts"
import { message } from "../messages/message.ts"
import type { Gap } from "../run/run.ts"
import { fieldsOf, fill, label } from "../transcript/values/pick.ts"
import { structureOf } from "./attributes.ts"
import { isGuardSpan } from "./dialects/guard.ts"
import { declared, nameOfEvent } from "./dialects/index.ts"
import type { Attributes, Batch, Identity, LogRecord, Piece, SpanRecord } from "./piece.ts"

/** The names that applications give the two ids in their metadata. */
const CONVERSATION_KEYS = "conversationId conversation_id sessionId session_id threadId thread_id chatId chat_id".split(
  " ",
)
const USER_KEYS = ["userId", "user_id"]

const own = (keys: readonly string[]): string[] =>
  declared(({ ids }) => ids?.prefixes).flatMap((prefix) => keys.map((key) => prefix + key))

const CONVERSATION = [
  "gen_ai.conversation.id",
  "conversation.id",
  "session.id",
  ...declared(({ ids }) => ids?.conversation),
  ...own(CONVERSATION_KEYS),
]
const USER = ["user.id", "enduser.id", ...declared(({ ids }) => ids?.user), ...own(USER_KEYS)]

/** Some frameworks keep metadata as JSON, which is parsed only when it may hold the key. */
function inMetadata({ metadata }: Attributes, keys: readonly string[]): string | undefined {
  if (typeof metadata !== "string" || !keys.some((key) => metadata.includes(key))) return undefined
  return firstOf(fieldsOf(structureOf(metadata)), keys)
}

const conversationIn = (attributes: Attributes): string | undefined => firstOf(attributes, CONVERSATION)

function firstOf(attributes: Attributes, keys: readonly string[]): string | undefined {
  for (const key of keys) {
    const value = label(attributes[key])
    if (value !== undefined) return value
  }
  return undefined
}

interface Holder {
  attributes: Attributes
  resource: Attributes
  depth: number
  time: string
}

/** Whose conversation one trace is. The value nearest the root counts, since a sub-agent may have an id of its own. */
export function traceIdentity(pieces: readonly Piece[]): Identity {
  const holders = holdersOf(pieces)
  const service = nearest(holders, ({ resource }) => label(resource["service.name"]))
  const user =
    nearest(holders, ({ attributes }) => firstOf(attributes, USER) ?? inMetadata(attributes, USER_KEYS)) ??
    nearest(holders, ({ resource }) => label(resource["user.id"] ?? resource["enduser.id"]))
  // A resource's `session.id` outlives a conversation: in an editor it is the window.
  const conversation =
    nearest(holders, ({ attributes }) => conversationIn(attributes) ?? inMetadata(attributes, CONVERSATION_KEYS)) ??
    nearest(holders, ({ resource }) => label(resource["gen_ai.conversation.id"]))
  return fill<Identity>({}, { service, user, conversation })
}

/** The server's guard knows a conversation by its id alone, so its trace is of whichever service has that conversation. */
export function isOfAnyService(pieces: readonly Piece[]): boolean {
  const batches = pieces.flatMap((piece) => piece.batches)
  const isGuards = ({ resource, spans }: Batch): boolean =>
    label(resource["service.name"]) === undefined && spans.every(({ attributes }) => isGuardSpan(attributes))
  return batches.every(isGuards) && batches.some(({ spans }) => spans.length > 0)
}

const SERVER = 2
const CONSUMER = 5

/** Older SDKs do not say whether a parent is in another process, but the caller of a server is. */
export function isParentRemote({ remoteParent, localParent, kind }: SpanRecord): boolean | undefined {
  if (remoteParent || localParent) return remoteParent === true
  return kind === SERVER || kind === CONSUMER || undefined
}

/** Whether the piece holds the top of its trace. Agents that send only log events have no root to wait for. */
export function hasRoot({ batches }: Piece): boolean {
  return batches.some(
    ({ spans, logs }) =>
      spans.some((span) => span.parent === undefined || isParentRemote(span)) || logs.some(hasNoRoot),
  )
}

const ROOTLESS = declared(({ events }) => events?.haveNoRoot && events.prefix)

function hasNoRoot(log: LogRecord): boolean {
  if (conversationIn(log.attributes) === undefined) return false
  return log.span === undefined || ROOTLESS.some((prefix) => nameOfEvent(log)?.startsWith(prefix))
}

function holdersOf(pieces: readonly Piece[]): Holder[] {
  const batches = pieces.flatMap((piece) => piece.batches)
  const byId = new Map<string | undefined, SpanRecord>()
  for (const { spans } of batches) for (const span of spans) byId.set(span.id, span)
  const depths = new Map<SpanRecord, number>()
  const depthOf = (span: SpanRecord): number => {
    const line: SpanRecord[] = []
    let above: SpanRecord | undefined = span
    for (; above && !depths.has(above); above = byId.get(above.parent)) {
      depths.set(above, 0)
      line.push(above)
    }
    // A span whose parent has not come lies below the root, and a loop of parents has no top.
    let depth = above ? (depths.get(above) as number) + 1 : line.at(-1)?.parent === undefined ? 0 : 1
    const loops = above !== undefined && line.includes(above)
    for (const one of line.reverse()) depths.set(one, loops ? 1 : depth++)
    return depths.get(span) as number
  }
  const holders: Holder[] = []
  for (const { resource, spans, logs } of batches) {
    for (const span of spans)
      holders.push({ attributes: span.attributes, resource, depth: depthOf(span), time: span.start ?? "" })
    for (const { attributes, time = "" } of logs) holders.push({ attributes, resource, depth: Infinity, time })
  }
  return holders
}

function nearest(holders: readonly Holder[], read: (holder: Holder) => string | undefined): string | undefined {
  let best: Holder | undefined
  let found: string | undefined
  for (const holder of holders) {
    if (best && (holder.depth > best.depth || (holder.depth === best.depth && holder.time > best.time))) continue
    const value = read(holder)
    if (value === undefined) continue
    if (best?.depth === holder.depth && best.time === holder.time && value > (found as string)) continue
    best = holder
    found = value
  }
  return found
}

/** On each run of a conversation id that several users have, when some of its turns name no user. */
export const SHARED_ID: Gap = makeGap(message("gap_conversation_id_shared"), { steps: true })

/** Gives the log records of each session a trace of their own. Those of no session stay under "". */
export function placeUntraced(piece: Piece): Piece[] {
  if (piece.trace !== "") return [piece]
  const pieces = new Map<string, Piece>()
  for (const { resource, scope, logs } of piece.batches) {
    const batches = new Map<string | undefined, Batch>()
    for (const log of logs) {
      const session = conversationIn(log.attributes)
      if (batches.get(session)?.logs.push(log)) continue
      const batch = { resource, scope, spans: [], logs: [log] }
      batches.set(session, batch)
      const trace = session === undefined ? "" : traceOf(label(resource["service.name"]), session)
      if (!pieces.get(trace)?.batches.push(batch)) pieces.set(trace, { trace, batches: [batch] })
    }
  }
  return [...pieces.values()]
}

function traceOf(service: string | undefined, session: string): string {
  return hash("sha256", JSON.stringify([service ?? "", session]), "hex").slice(0, 32)
}
