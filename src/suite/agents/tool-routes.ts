import { isUtf8 } from "node:buffer"
import { type Context, Hono } from "hono"
import { HTTPException } from "hono/http-exception"
import * as z from "zod"
import { DAY } from "../../base/duration.ts"
import { messageOf } from "../../base/input-error.ts"
import { parseIfJson } from "../../base/json.ts"
import type { AgentTurn } from "../agent.ts"
import { callTool } from "./call-tool.ts"
import { limitBody } from "./limit-body.ts"
import { otlpRoutes } from "./otlp-routes.ts"
import { addRecord, NOT_UTF8, parse, recordShape, SIZE_LIMIT } from "./protocol.ts"
import type { SpanInbox } from "./span-inbox.ts"

type Routes = { Variables: { turn: AgentTurn } }

const A_YEAR = 365 * DAY

const callShape = z.strictObject({ tool: z.string(), args: z.unknown().optional() })
const sleepShape = z.strictObject({ ms: z.number().min(0).max(A_YEAR) })

/** What an agent can reach of its trial. `turnOf` gives the turn that a token stands for, while its trial lasts. */
export function toolRoutes(
  turnOf: (token: string) => AgentTurn | undefined,
  onMcp: (turn: AgentTurn) => void,
  inbox?: SpanInbox,
): Hono<Routes> {
  const app = new Hono<Routes>()
  app.onError((error, c) =>
    c.json({ ok: false, error: { message: error.message } }, error instanceof HTTPException ? error.status : 500),
  )
  app.notFound(() => refuse(404, 'There is nothing here. Use the addresses in the turn\'s "urls" as they are.'))
  if (inbox) app.route("/", otlpRoutes(inbox))
  app.use(
    "/:token/:action",
    async (c, next) => {
      if (c.req.header("origin") !== undefined) refuse(403, "A web page may not call a trial's tools.")
      c.set("turn", turnOf(c.req.param("token") ?? "") ?? refuse(404, "No trial is running at this address."))
      if (c.req.method === "POST") return next()
      c.header("allow", "POST")
      refuse(405, "Use POST.")
    },
    limitBody(() => refuse(413, `The body is over ${SIZE_LIMIT.text}.`)),
  )
  app.post("/:token/call", async (c) => {
    const { tool, args } = await bodyOf(c, callShape)
    // A tool's failure is a 200 too: on a 429 or a 5xx, some clients would repeat a write without being asked.
    return c.json(await callTool(c.var.turn, tool, args ?? {}))
  })
  app.post("/:token/record", async (c) => {
    await addRecord(await bodyOf(c, recordShape), c.var.turn)?.catch((error) => refuse(409, messageOf(error)))
    return c.json({ ok: true })
  })
  app.post("/:token/sleep", async (c) => {
    const { clock } = c.var.turn
    await clock.sleep((await bodyOf(c, sleepShape)).ms)
    return c.json({ ok: true, now: new Date(clock.now()).toISOString() })
  })
  app.post("/:token/mcp", async (c) => {
    onMcp(c.var.turn)
    return (await import("./serve-mcp.ts")).serveMcp(c.req.raw, c.var.turn)
  })
  return app
}

async function bodyOf<Shape extends z.ZodType>(c: Context, shape: Shape): Promise<z.output<Shape>> {
  const bytes = await c.req.arrayBuffer()
  if (!isUtf8(bytes)) refuse(400, `The body ${NOT_UTF8}`)
  const body = parseIfJson(new TextDecoder().decode(bytes))
  if (typeof body === "string") refuse(400, "The body must be a JSON object.")
  try {
    return parse(shape, body, "body")
  } catch (error) {
    refuse(400, messageOf(error))
  }
}

function refuse(status: 400 | 403 | 404 | 405 | 409 | 413, message: string): never {
  throw new HTTPException(status, { message })
}
