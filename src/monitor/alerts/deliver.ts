import { DAY } from "../../base/duration.ts"
import { messageOf } from "../../base/errors.ts"
import { isRecord, parseIfJson } from "../../base/json.ts"
import type { Message } from "../../base/message.ts"
import { excerpt, plural, shorten } from "../../base/wording.ts"
import { waitAfter } from "../../judge/backoff.ts"
import { outboundFetch } from "../../judge/outbound.ts"
import { count } from "../../messages/figures.ts"
import { incidentDetail, incidentHeadline } from "../../messages/incident.ts"
import { bilingual, say } from "../../messages/language.ts"
import { message, text } from "../../messages/message.ts"
import { Secrets } from "../../redaction/secrets.ts"
import { soughtBy } from "../../redaction/sought.ts"
import { servedRunLink } from "../../report/served-runs.ts"
import type { Incident } from "../../store/alerts/incidents.ts"
import { DEFAULT_PROJECT } from "../../store/projects/project-name.ts"
import type { Monitor, MonitorSettings } from "../monitor.ts"
import { CHAT_SERVICES } from "./chat-services.ts"
import type { Destination } from "./destination.ts"

const WORDS = bilingual({
  more: [(missing: number) => plural(missing, "more character"), (missing) => `另有 ${count(missing)} 个字符`],
})

/** What a webhook is sent. People read a chat, in the server's language. Programs read the plain format, in English. */
export function alertBody(
  { format, secret }: Destination,
  incident: Incident,
  { url: base, project }: Pick<MonitorSettings, "url" | "project">,
  now: number,
): object {
  const { status, examples } = incident
  const own = project === DEFAULT_PROJECT ? undefined : project
  const links = base && examples.map((id) => servedRunLink(base, id))
  const shown = links || examples.map((id) => `nofluke show ${id}${own ? ` --project ${own}` : ""}`)
  const [headline, detail] = [incidentHeadline(incident), incidentDetail(incident)]
  const alert = (headline: Message, detail: Message): Message =>
    message("alert", { project: own, headline, detail, examples: status === "open" ? shown : [] })
  const chat = CHAT_SERVICES[format]
  if (!chat) return { ...incident, project: own, links, text: text(alert(headline, detail)) }
  let said = say(alert(headline, detail))
  const signed = secret ? chat.sign?.(secret, now).fields : undefined
  const body = (): object => ({ ...signed, ...chat.body(said) })
  // The words are cut before the examples, which lead to all the rest.
  for (let most = said.length; !chat.fits(body(), said); most = Math.floor(most * 0.9)) {
    const cut = (part: Message): Message =>
      message("text", { text: shorten(say(part), Math.max(most, FEWEST_KEPT), WORDS.more) })
    said = say(alert(cut(headline), cut(detail)))
    if (most < FEWEST_KEPT) said = shorten(said, most * 5, WORDS.more)
  }
  return body()
}

/** Characters of a headline and of a detail that are worth more than an example. */
const FEWEST_KEPT = 200
const TIMEOUT_MS = 10_000
const LONGEST_WAIT_MS = 300_000
const GIVE_UP_MS = DAY
const SCORES_AT_ONCE = 50
/** The fault is in the message, so sending it again would only hold up the next. */
const FINAL = [400, 413, 422]

interface Failure {
  why: Message
  isFinal?: boolean
  headers?: Record<string, string>
}

/** Tries the next message for one destination. Gives nothing when none is due. */
export async function deliverNext(
  { store: { outbox }, settings, policy }: Monitor,
  name: string,
  now: () => number = Date.now,
): Promise<{ warning?: string } | undefined> {
  const to = settings.destinations?.find((one) => one.name === name)
  if (!to) return undefined
  const isScores = to.format === "otlp"
  const parcel = await outbox.take<Incident>(name, now(), isScores ? SCORES_AT_ONCE : 1, now() + 2 * TIMEOUT_MS)
  if (!parcel?.messages[0]) return undefined
  const secrets = new Secrets({ guarded: soughtBy(policy).secrets })
  const body = isScores
    ? { resourceLogs: parcel.messages }
    : alertBody(to, secrets.mask(parcel.messages[0]), settings, now())
  const failure = await post(to, body, now())
  if (!failure) {
    await outbox.delivered(parcel)
    return {}
  }
  const { why, isFinal, headers = {} } = failure
  const isGivenUp = isFinal || now() - parcel.createdAt >= GIVE_UP_MS
  const wait = Math.max(1000 * 2 ** parcel.attempts, waitAfter(1, headers))
  await outbox.failed(parcel, why, isGivenUp ? undefined : Math.ceil(now() + Math.min(wait, LONGEST_WAIT_MS)))
  return { warning: say(message("alert_undelivered", { destination: name, givenUp: isGivenUp, why })) }
}

async function post(to: Destination, body: object, now: number): Promise<Failure | undefined> {
  const { headers, format, secret } = to
  const chat = CHAT_SERVICES[format]
  const signed = secret ? chat?.sign?.(secret, now) : undefined
  const url = new URL(to.url)
  for (const [name, value] of Object.entries(signed?.query ?? {})) url.searchParams.set(name, value)
  const hidden = (text: string): string => withoutSecrets(text, url, to, signed?.fields?.sign)
  try {
    const response = await outboundFetch(url, {
      method: "POST",
      headers: { "content-type": "application/json", ...headers },
      body: JSON.stringify(body),
      // The user configured this address, and no other.
      redirect: "manual",
      signal: AbortSignal.timeout(TIMEOUT_MS),
    })
    const { ok, status } = response
    const said = await response.text()
    const parsed = parseIfJson(said)
    const answer = isRecord(parsed) ? parsed : {}
    // In any format, since a gateway may hide which service it is.
    const code = Number(answer[chat?.codeField ?? "errcode"] ?? 0)
    if (!ok)
      return {
        why: message("alert_refused", { httpStatus: status, body: hidden(said) }),
        isFinal: FINAL.includes(status) && !chat?.busy?.includes(code),
        headers: Object.fromEntries(response.headers),
      }
    // A page in place of the service's JSON comes from something on the way to it.
    if (code !== 0 || (chat?.codeField && !isRecord(parsed)) || (format === "slack" && answer.ok === false))
      return {
        why: message("alert_refused_in_body", { httpStatus: status, body: hidden(said) }),
        isFinal: chat?.final?.includes(code),
      }
    const isPartial = isRecord(answer.partialSuccess) && Number(answer.partialSuccess.rejectedLogRecords) > 0
    return format === "otlp" && isPartial
      ? { why: message("alert_partly_rejected", { body: hidden(said) }), isFinal: true }
      : undefined
  } catch (error) {
    if ((error as Error).name === "TimeoutError")
      return { why: message("alert_unanswered", { milliseconds: TIMEOUT_MS }) }
    return { why: message("text", { text: hidden(messageOf((error as Error).cause ?? error)) }) }
  }
}

/** An answer or an error may quote the request. The names in its query stay, as a service's reason may use them. */
function withoutSecrets(text: string, url: URL, { headers, secret = "" }: Destination, signature = ""): string {
  const sent = url.search.slice(1).split("&")
  const values = [...sent.map((pair) => pair.replace(/^[^=]*=(?=[^=])/, "")), ...url.searchParams.values()]
  const wholes = [url.pathname, ...values, ...Object.values(headers), signature, secret]
  const parts = wholes.flatMap((whole) => whole.split(/[\s/?&=]/))
  const secrets = [url.pathname + url.search, ...wholes, ...parts].filter(({ length }) => length >= 8)
  const rest = secrets.reduce((rest, one) => rest.replaceAll(one, "[hidden]"), text)
  return excerpt(rest, 300)
}
