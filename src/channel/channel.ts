import { createInterface } from "node:readline"
import type { Readable, Writable } from "node:stream"
import { Outage } from "../base/errors.ts"
import { parseKeepingDigits } from "../base/json.ts"
import { errorOf, type WireError, wireError } from "./wire-error.ts"

/** One line of JSON. Each side numbers its own requests, and one without an `id` gets no answer. */
interface Line {
  id?: number
  method?: string
  params?: unknown
  /** The other side's request for which this one is made. Python serves it in the thread or task that waits for that. */
  during?: number
  result?: unknown
  error?: WireError
}

export interface Asked {
  channel: Channel
  /** For `during`. */
  id?: number
}

export type Serve = (method: string, params: never, asked: Asked) => unknown

/** Requests in both directions between this process and a Python one. The other end is `python/src/nofluke/_channel.py`. */
export class Channel {
  /** Settles when the other side has gone. */
  readonly ended: Promise<void>
  readonly #output: Writable
  readonly #serve: Serve
  readonly #waiting = new Map<number, { resolve(result: never): void; reject(error: Error): void }>()
  readonly #whyEnded: () => Error
  #lastId = 0
  #unsent = ""
  #isOver = false

  constructor(
    input: Readable,
    output: Writable,
    serve: Serve,
    whyEnded = (): Error => new Outage("The Python process has ended."),
  ) {
    this.#output = output
    this.#serve = serve
    this.#whyEnded = whyEnded
    // A broken pipe ends the input too, which is where it is reported.
    output.on("error", () => {})
    const lines = createInterface({ input, crlfDelay: Number.POSITIVE_INFINITY })
    lines.on("line", (text) => this.#take(parseKeepingDigits(text) as Line))
    this.ended = new Promise((resolve) => lines.once("close", () => resolve(this.#end())))
  }

  request<Result>(method: string, params?: unknown, during?: number): Promise<Result> {
    return new Promise((resolve, reject) => {
      if (this.#isOver) throw this.#whyEnded()
      const id = ++this.#lastId
      this.#send({ id, method, params, during })
      this.#waiting.set(id, { resolve, reject })
    })
  }

  notify(method: string, params?: unknown, during?: number): void {
    this.#send({ method, params, during })
  }

  /** The lines of one turn of the event loop share a write, and so wake Python once. */
  #send(line: Line): void {
    const text = `${JSON.stringify(line)}\n`
    if (this.#unsent === "") setImmediate(this.#flush)
    this.#unsent += text
  }

  readonly #flush = (): void => {
    this.#output.write(this.#unsent)
    this.#unsent = ""
  }

  #take(line: Line): void {
    if (line.method !== undefined) return void this.#answer(line.method, line)
    const waiting = this.#waiting.get(line.id as number)
    this.#waiting.delete(line.id as number)
    if (line.error) waiting?.reject(errorOf(line.error))
    else waiting?.resolve(line.result as never)
  }

  async #answer(method: string, { id, params }: Line): Promise<void> {
    try {
      const result = await this.#serve(method, params as never, { channel: this, id })
      if (id !== undefined) this.#send({ id, result })
    } catch (error) {
      if (id === undefined) throw error
      this.#send({ id, error: wireError(error) })
    }
  }

  #end(): void {
    this.#isOver = true
    for (const { reject } of this.#waiting.values()) reject(this.#whyEnded())
    this.#waiting.clear()
  }
}
