/**
 * Keeps values between uses, up to a size in all, and drops the least recently used. A value is off the shelf while it
 * is in use, so one whose use went wrong is simply not put back.
 */
export class Shelf<Value> {
  readonly #held = new Map<string, { value: Value; bytes: number; timer: NodeJS.Timeout }>()
  readonly #limit: { bytes: number; idleMs: number }
  #bytes = 0

  constructor(limit: { bytes: number; idleMs: number }) {
    this.#limit = limit
  }

  take(name: string): Value | undefined {
    const held = this.#held.get(name)
    if (!held) return undefined
    clearTimeout(held.timer)
    this.#held.delete(name)
    this.#bytes -= held.bytes
    return held.value
  }

  put(name: string, value: Value, bytes: number): void {
    this.take(name)
    for (const oldest of this.#held.keys()) {
      if (this.#bytes + bytes <= this.#limit.bytes) break
      this.take(oldest)
    }
    this.#held.set(name, { value, bytes, timer: setTimeout(() => this.take(name), this.#limit.idleMs).unref() })
    this.#bytes += bytes
  }
}
