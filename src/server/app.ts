import { gzipSync } from "node:zlib"
import { Hono } from "hono"
import { accepts } from "hono/accepts"
import { bodyLimit } from "hono/body-limit"
import { etag } from "hono/etag"
import type * as z from "zod"
import { checkShape } from "../base/check-shape.ts"
import { InputError } from "../base/errors.ts"
import { parseKeepingDigits } from "../base/json.ts"
import { subjectIn } from "../base/mistakes.ts"
import { MAX_GUARD_REQUEST_MIB } from "../guard/remote/shapes.ts"
import { message } from "../messages/message.ts"
import { Refusal } from "../messages/refusal.ts"
import { appFile, contentPolicy, pageStart } from "../report/pages/app-files.ts"
import { refuseExport } from "../telemetry/receiver.ts"
import { access } from "./access.ts"
import type { ApiContext, ApiEnvironment, Route, RouteInput, ServerParts } from "./route.ts"

const MAX_JSON_MIB = 16
const MISTAKES_SHOWN = 10
/** The JavaScript exporter gives up on a wait that would pass its deadline of ten seconds. */
const RETRY_AFTER_SECONDS = "2"

export function createApp(server: ServerParts): Hono<ApiEnvironment> {
  const { warn } = server.settings
  const app = new Hono<ApiEnvironment>()
  app.use(access(server.settings, server.directory))
  app.use("/api/*", (c, next) => {
    c.header("x-content-type-options", "nosniff")
    c.header("cache-control", "no-store")
    return next()
  })
  const limit = (path: string, mib: number, code: "body_too_large" | "guard_body_too_large") =>
    app.post(
      path,
      bodyLimit({ maxSize: mib * 2 ** 20, onError: (c) => refuse(c, new Refusal(413, message(code, { mib }))) }),
    )
  limit("/api/*", MAX_JSON_MIB, "body_too_large")
  limit("/api/guard/*", MAX_GUARD_REQUEST_MIB, "guard_body_too_large")

  for (const route of server.routes.values())
    app[route.method](route.path.replace("{id}", ":id"), (c) => answer(c, route, server))
  serveAppFiles(app)

  app.notFound((c) => refuse(c, new Refusal(404, message("no_such_route", { method: c.req.method }))))
  app.onError((error, c) => {
    if (error instanceof Refusal) {
      // An exporter often fails in silence, so its operator is told here.
      if (c.req.path.startsWith("/v1/")) warn(`An export was refused with ${error.status}. ${error.message}`)
      return refuse(c, error)
    }
    if (!c.env.incoming.readableAborted)
      warn(error instanceof InputError ? error.message : `A request failed. ${error.stack}`)
    // An exporter drops what was answered with 500.
    return refuse(c, new Refusal(503, message("server_unavailable")))
  })
  return app
}

async function answer(c: ApiContext, route: Route, server: ServerParts): Promise<Response> {
  const input = {
    query: route.query && checked(route.query, queryIn(c), "query"),
    body: route.body && checked(route.body, await jsonIn(c), "body"),
    id: c.req.param("id") ?? "",
    project: c.get("project"),
    scope: c.get("scope"),
  } as RouteInput
  let result: unknown
  if ("handle" in route) result = await route.handle(input, server, c)
  else {
    const send = (thread = server.threads[route.thread]) => thread.of(input.project).run(route.job, input)
    result = await (route.dispatch ? route.dispatch(send, input, server, c) : send())
  }
  if (result instanceof Response) return result
  const sent = typeof result === "string" ? result : JSON.stringify(result)
  return c.body(sent, 200, { "content-type": route.responseType ?? "application/json" })
}

function refuse(c: ApiContext, refusal: Refusal): Response {
  const { status, message: error, reason } = refusal
  if (status === 429 || status === 503) c.header("retry-after", RETRY_AFTER_SECONDS)
  if (status === 401) c.header("www-authenticate", "Bearer")
  return c.req.path.startsWith("/v1/") ? refuseExport(c, refusal) : c.json({ error, ...reason }, status)
}

function checked(shape: z.ZodType, value: unknown, part: "query" | "body"): unknown {
  const { success, data } = shape.safeParse(value)
  if (success) return data
  const mistakes = checkShape(shape, value, subjectIn(value, `The ${part}`)).slice(0, MISTAKES_SHOWN)
  throw new Refusal(400, message(`invalid_${part}`, { detail: mistakes.map((one) => one.message).join(" ") }))
}

function queryIn({ req }: ApiContext): Record<string, string> {
  const repeated = Object.entries(req.queries()).find(([, values]) => values.length > 1)
  if (repeated) throw new Refusal(400, message("repeated_parameter", { name: repeated[0] }))
  return req.query()
}

async function jsonIn({ req }: ApiContext): Promise<unknown> {
  const bytes = await req.arrayBuffer()
  try {
    return parseKeepingDigits(new TextDecoder("utf-8", { fatal: true }).decode(bytes) || "{}")
  } catch {
    throw new Refusal(400, message("body_not_json"))
  }
}

const SELF = "'self'"
const FILE_HEADERS = {
  "content-security-policy": `${contentPolicy({ script: SELF, style: SELF, connect: SELF })}; frame-ancestors 'none'`,
  "x-content-type-options": "nosniff",
  "referrer-policy": "no-referrer",
  "cache-control": "no-cache",
}

/** Every address is relative and the view is in the fragment, so the app also works under a proxy's prefix. */
const PAGE = `${pageStart('<link rel="stylesheet" href="app.css">')}<script type="module" src="app.js"></script>\n`

function serveAppFiles(app: Hono<ApiEnvironment>): void {
  const files = [
    ["/", "text/html", async () => PAGE],
    ["/app.js", "text/javascript", () => appFile("app.js")],
    ["/app.css", "text/css", () => appFile("app.css")],
  ] as const
  for (const [path, type, read] of files) {
    // Packing the script for each request would take a fifth of the time in which a page opens.
    let file: Promise<{ text: string; packed: Uint8Array<ArrayBuffer> }> | undefined
    app.get(path, etag(), async (request) => {
      file ??= read().then((text) => ({ text, packed: gzipSync(text) }))
      const { text, packed } = await file
      const headers = { ...FILE_HEADERS, "content-type": `${type}; charset=utf-8`, vary: "accept-encoding" }
      const encoding = accepts(request, { header: "Accept-Encoding", supports: ["gzip"], default: "identity" })
      return encoding === "gzip"
        ? request.body(packed, 200, { ...headers, "content-encoding": encoding })
        : request.body(text, 200, headers)
    })
  }
}
