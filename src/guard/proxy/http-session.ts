import { AsyncLocalStorage } from "node:async_hooks"
import { randomUUID } from "node:crypto"
import type { ServerResponse } from "node:http"
import { WebStandardStreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/webStandardStreamableHttp.js"
import type { JSONRPCMessage, RequestId } from "@modelcontextprotocol/sdk/types.js"
import { MAX_MESSAGE_BYTES, MAX_WAITING_MESSAGES } from "./limits.ts"
import type { Downstream } from "./relay.ts"

/** The HTTP response that carries the answer to the request in hand. The SDK does not say which it is. */
const carriers = new AsyncLocalStorage<ServerResponse>()

/** One client over Streamable HTTP. It closes itself when it has had no connection for `idleMs`. */
export class HttpSession extends WebStandardStreamableHTTPServerTransport implements Downstream {
  readonly id: string
  readonly #idleMs: number
  /** The SDK drops what a server sends before the client listens, such as its first `roots/list`. */
  readonly #waiting: JSONRPCMessage[] = []
  #listening = false
  #closed = false
  #connections = 0
  #idle?: NodeJS.Timeout

  constructor(idleMs: number) {
    const id = randomUUID()
    super({ sessionIdGenerator: () => id, maxRequestBodySize: MAX_MESSAGE_BYTES })
    this.id = id
    this.#idleMs = idleMs
  }

  async handle(request: Request, outgoing: ServerResponse, parsedBody?: unknown): Promise<Response> {
    clearTimeout(this.#idle)
    this.#connections++
    whenClosed(outgoing, () => {
      if (--this.#connections === 0 && !this.#closed) this.#idle = setTimeout(() => void this.close(), this.#idleMs)
    })
    const response = await carriers.run(outgoing, () => this.handleRequest(request, { parsedBody }))
    if (request.method === "GET" && response.ok) {
      this.#listening = true
      whenClosed(outgoing, () => {
        this.#listening = false
      })
      await Promise.all(this.#waiting.splice(0).map((message) => this.send(message)))
    }
    return response
  }

  override async send(message: JSONRPCMessage, options?: { relatedRequestId?: RequestId }): Promise<void> {
    if (this.#listening || !("method" in message) || options?.relatedRequestId !== undefined)
      return super.send(message, options)
    if (this.#waiting.length >= MAX_WAITING_MESSAGES) throw new Error("the client has no stream open.")
    this.#waiting.push(message)
  }

  async deliver(response: JSONRPCMessage): Promise<boolean> {
    const outgoing = carriers.getStore()
    const isOpen = outgoing && !outgoing.closed && !outgoing.writableEnded
    const finished = isOpen && new Promise<boolean>((end) => whenClosed(outgoing, () => end(outgoing.writableFinished)))
    await this.send(response)
    return finished ?? false
  }

  override close(): Promise<void> {
    this.#closed = true
    clearTimeout(this.#idle)
    return super.close()
  }

  release(id: RequestId): void {
    this.closeSSEStream(id)
  }
}

function whenClosed(outgoing: ServerResponse, then: () => void): void {
  if (outgoing.closed) then()
  else outgoing.once("close", then)
}
