import { hash, timingSafeEqual } from "node:crypto"
import type { MiddlewareHandler } from "hono"
import { InputError } from "../base/errors.ts"
import type { Message } from "../base/message.ts"
import { foreignHeader } from "../guard/proxy/foreign-header.ts"
import { message } from "../messages/message.ts"
import { Refusal } from "../messages/refusal.ts"
import { DEFAULT_PROJECT } from "../store/projects/project-name.ts"
import { type Grant, TOKEN_PREFIX, type TokenScope, tokenHash } from "../store/projects/tokens.ts"
import type { Directory } from "./directory.ts"

export interface AccessSettings {
  host: string
  /** The names that clients may use, beside `localhost` and IP addresses. */
  names: readonly string[]
  token?: string
  ingestToken?: string
}

export const LOOPBACK = /^(?:localhost|127(?:\.\d{1,3}){3}|::1)$/i
const INGEST = /^\/v1\/|^\/api\/scores$/
/** The app's own files hold no data, and must load for anyone to sign in. */
export const needsToken = (path: string): boolean => !/^\/(?:|healthz|readyz|app\.js|app\.css)$/.test(path)
const SHORTEST_TOKEN = 16

export function checkAccess({ host, token, ingestToken }: AccessSettings, storeHasTokens: boolean): void {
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
  if (token !== undefined || storeHasTokens) return
  if (ingestToken !== undefined) throw new InputError("Set NOFLUKE_TOKEN too, or anyone could read without a token.")
  if (!LOOPBACK.test(host)) {
    throw new InputError(
      `Other machines can reach ${host}, so it needs a token. Set NOFLUKE_TOKEN, and for exporters, NOFLUKE_INGEST_TOKEN; or run \`nofluke token create\`.`,
    )
  }
}

const LIMITS: Record<
  Exclude<TokenScope, "write">,
  { allows(method: string, path: string): boolean; refusal: Message }
> = {
  ingest: {
    allows: (method, path) => method === "POST" && INGEST.test(path),
    refusal: message("token_only_ingests"),
  },
  read: {
    // Trying a policy stores nothing, and a guard session holds text that was not redacted.
    allows: (method, path) =>
      method === "POST"
        ? path === "/api/policy/trial"
        : /^(?:GET|HEAD)$/.test(method) && !path.startsWith("/api/guard/"),
    refusal: message("token_only_reads"),
  },
}

/** Lets a request through to the one project that its token is for. */
export function access(settings: AccessSettings, directory: Directory): MiddlewareHandler<{ Variables: Grant }> {
  const { host, names, token, ingestToken } = settings
  // A server that others reach has names that it cannot know, and a token that no page has.
  const allowed = LOOPBACK.test(host) || names.length > 0 ? names : "any"
  const mayBeOpen = LOOPBACK.test(host) && token === undefined && ingestToken === undefined

  async function grantOf(given: string): Promise<Grant | undefined> {
    if (token !== undefined && matches(given, token)) return { project: DEFAULT_PROJECT, scope: "write" }
    if (ingestToken !== undefined && matches(given, ingestToken)) return { project: DEFAULT_PROJECT, scope: "ingest" }
    let known = await directory.recent()
    const hashed = tokenHash(given)
    // It may have been made a moment ago.
    if (given.startsWith(TOKEN_PREFIX) && !known.grants.has(hashed)) known = await directory.refresh()
    return mayBeOpen && !known.hasTokens ? { project: DEFAULT_PROJECT, scope: "write" } : known.grants.get(hashed)
  }

  return async (c, next) => {
    const foreign = foreignHeader(c.req.raw.headers, allowed)
    if (foreign) throw new Refusal(403, message("forbidden", { reason: foreign }))
    if (!needsToken(c.req.path)) return next()
    const grant = await grantOf(/^Bearer +(\S+) *$/i.exec(c.req.header("authorization") ?? "")?.[1] ?? "")
    if (!grant) throw new Refusal(401, message("token_needed"))
    if (grant.scope !== "write" && !LIMITS[grant.scope].allows(c.req.method, c.req.path))
      throw new Refusal(403, LIMITS[grant.scope].refusal)
    c.set("project", grant.project)
    c.set("scope", grant.scope)
    return next()
  }
}

function matches(given: string, token: string): boolean {
  return timingSafeEqual(hash("sha256", given, "buffer"), hash("sha256", token, "buffer"))
}
