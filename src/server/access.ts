import { hash, timingSafeEqual } from "node:crypto"
import type { MiddlewareHandler } from "hono"
import { InputError } from "../base/input-error.ts"
import { foreignHeader } from "../guard/proxy/foreign-header.ts"
import { Refusal } from "./refusal.ts"

export interface AccessSettings {
  host: string
  /** The names that clients may use, beside `localhost` and IP addresses. */
  names: readonly string[]
  token?: string
  ingestToken?: string
}

const LOOPBACK = /^(?:localhost|127(?:\.\d{1,3}){3}|::1)$/i
const INGEST = /^\/v1\/|^\/api\/scores$/
/** The app's own files hold no data, and must load for anyone to sign in. */
const OPEN = /^\/(?:|healthz|app\.js|app\.css)$/
const SHORTEST_TOKEN = 16

export function checkAccess({ host, token, ingestToken }: AccessSettings): void {
  if (
    [token, ingestToken].some((one) => one !== undefined && !(one.length >= SHORTEST_TOKEN && /^[!-~]+$/.test(one)))
  ) {
    throw new InputError(
      `A token needs ${SHORTEST_TOKEN} or more ASCII characters, and no space. \`openssl rand -hex 24\` makes one.`,
    )
  }
  if (token !== undefined && token === ingestToken) {
    throw new InputError("NOFLUKE_INGEST_TOKEN must differ from NOFLUKE_TOKEN, or it could read every run.")
  }
  if (token !== undefined) return
  if (ingestToken !== undefined) throw new InputError("Set NOFLUKE_TOKEN too, or anyone could read without a token.")
  if (!LOOPBACK.test(host)) {
    throw new InputError(
      `Other machines can reach ${host}, so it needs a token. Set NOFLUKE_TOKEN, and for exporters, NOFLUKE_INGEST_TOKEN.`,
    )
  }
}

export function access({ host, names, token, ingestToken }: AccessSettings): MiddlewareHandler {
  // A server that others reach has names that it cannot know, and a token that no page has.
  const allowed = LOOPBACK.test(host) || names.length > 0 ? names : "any"
  return (c, next) => {
    const foreign = foreignHeader(c.req.raw.headers, allowed)
    if (foreign) throw new Refusal(403, `Forbidden: ${foreign}`)
    if (token === undefined || OPEN.test(c.req.path)) return next()
    const given = /^Bearer +(\S+) *$/i.exec(c.req.header("authorization") ?? "")?.[1] ?? ""
    if (matches(given, token)) return next()
    if (ingestToken === undefined || !matches(given, ingestToken)) {
      throw new Refusal(401, "Send the server's token as `Authorization: Bearer TOKEN`.")
    }
    if (c.req.method === "POST" && INGEST.test(c.req.path)) return next()
    throw new Refusal(403, "The ingest token can only send telemetry and scores.")
  }
}

function matches(given: string, token: string): boolean {
  return timingSafeEqual(hash("sha256", given, "buffer"), hash("sha256", token, "buffer"))
}
