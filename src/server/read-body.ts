import type { IncomingMessage } from "node:http"
import { MAX_BODY_BYTES } from "../monitor/limits.ts"
import type { Health } from "./health.ts"
import { Refusal } from "./refusal.ts"

export const TOO_LARGE = `The body is over the limit of ${MAX_BODY_BYTES / 2 ** 20} MiB, counted after inflating. Send smaller batches.`

const MOST_WAITING = { requests: 256, bytes: 2 * MAX_BODY_BYTES }

/** Reads the bodies of exports, and bounds how much may wait to be stored. */
export class Intake {
  readonly #health: Health
  #requests = 0
  #bytes = 0

  constructor(health: Health) {
    this.#health = health
  }

  async take<Result>(request: IncomingMessage, use: (body: Uint8Array) => Promise<Result>): Promise<Result> {
    if (Number(request.headers["content-length"]) > MAX_BODY_BYTES) throw new Refusal(413, TOO_LARGE)
    const chunks: Buffer[] = []
    let size = 0
    this.#requests++
    try {
      this.#admit()
      // The socket has to outlive a refusal, in order to carry it.
      for await (const chunk of request.iterator({ destroyOnReturn: false })) {
        size += chunk.length
        this.#bytes += chunk.length
        if (size > MAX_BODY_BYTES) throw new Refusal(413, TOO_LARGE)
        this.#admit()
        chunks.push(chunk)
      }
      return await use(Buffer.concat(chunks.splice(0)))
    } finally {
      this.#requests--
      this.#bytes -= size
    }
  }

  #admit(): void {
    if (this.#requests <= MOST_WAITING.requests && this.#bytes <= MOST_WAITING.bytes) return
    this.#health.note("Telemetry is refused, as more waits to be stored than the server holds.")
    throw new Refusal(429, "More telemetry is waiting to be stored than the server holds. Send this again shortly.")
  }
}
