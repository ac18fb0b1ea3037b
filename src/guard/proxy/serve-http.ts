import { once } from "node:events"
import { createServer, type Server, type ServerResponse } from "node:http"
import { getRequestListener, type HttpBindings } from "@hono/node-server"
import { readRequestBody } from "@modelcontextprotocol/sdk/server/requestBody.js"
import { ErrorCode, isInitializeRequest } from "@modelcontextprotocol/sdk/types.js"
import { InputError, messageOf } from "../../base/input-error.ts"
import { parseIfJson } from "../../base/json.ts"
import { foreignHeader } from "./foreign-header.ts"
import type { ProxySettings } from "./guarded-requests.ts"
import { HttpSession } from "./http-session.ts"
import { errorAnswer } from "./json-rpc.ts"
import { MAX_MESSAGE_BYTES } from "./limits.ts"
import { Relay } from "./relay.ts"

export const PATH = "/mcp"

export interface Listening {
  host: string
  port: number
  /** The names that clients may use, beside `localhost` and IP addresses. */
  names: readonly string[]
  maxSessions: number
  idleMs: number
}

/** Gives each client its own guard session and its own connection to the server. */
export async function serveHttp(
  settings: ProxySettings,
  { host, port, names, maxSessions, idleMs }: Listening,
): Promise<{ server: Server; endSessions(): Promise<void> }> {
  const sessions = new Map<string, { session: HttpSession; end(): Promise<void> }>()

  async function route(request: Request, outgoing: ServerResponse): Promise<Response> {
    const foreign = foreignHeader(request.headers, names)
    if (foreign) return refuse(403, foreign)
    if (new URL(request.url).pathname !== PATH) return refuse(404, `the MCP endpoint is ${PATH}.`)
    const id = request.headers.get("mcp-session-id")
    if (id === null) return begin(request, outgoing)
    return sessions.get(id)?.session.handle(request, outgoing) ?? refuse(404, "the session has ended. Begin another.")
  }

  async function begin(request: Request, outgoing: ServerResponse): Promise<Response> {
    const body = await readRequestBody(request, MAX_MESSAGE_BYTES)
    if (body.tooLarge) return refuse(413, `a message may have at most ${MAX_MESSAGE_BYTES} bytes.`)
    const message = parseIfJson(body.text)
    if (!isInitializeRequest(message) || !("id" in message))
      return refuse(400, "begin with `initialize`, in protocol 2025-11-25 or earlier, and then send Mcp-Session-Id.")
    if (sessions.size >= maxSessions) return refuse(503, `all ${maxSessions} sessions are in use (--max-sessions).`)

    const session = new HttpSession(idleMs)
    const relay = new Relay(session, settings)
    let ending: Promise<void> | undefined
    const end = (): Promise<void> => {
      sessions.delete(session.id)
      ending ??= relay.close()
      return ending
    }
    sessions.set(session.id, { session, end })
    session.onclose = () => void end()
    relay.onlost = (reason) => {
      settings.log(`a session ended. ${reason}`)
      void session.close()
    }
    try {
      await relay.start()
    } catch (error) {
      await end()
      settings.log(messageOf(error))
      return refuse(502, messageOf(error))
    }
    const response = await session.handle(request, outgoing, message)
    if (!response.ok) await session.close()
    return response
  }

  const server = createServer(
    getRequestListener((request, env) => route(request, (env as HttpBindings).outgoing), {
      overrideGlobalObjects: false,
    }),
  )
  await once(server.listen(port, host), "listening").catch((error) => {
    throw new InputError(`The proxy cannot listen on ${host}, port ${port}: ${messageOf(error)}`)
  })
  return { server, endSessions: async () => void (await Promise.all([...sessions.values()].map(({ end }) => end()))) }
}

function refuse(status: number, problem: string): Response {
  return Response.json({ jsonrpc: "2.0", ...errorAnswer(ErrorCode.InvalidRequest, problem) }, { status })
}
