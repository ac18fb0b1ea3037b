const MARK = Symbol.for("nofluke.tool-error")

export interface ToolErrorOptions {
  /** Trying again may work, as after a rate limit. The default is false. */
  retryable?: boolean
  retryAfterMs?: number
  /** Whether a write took effect. The default is "unknown". */
  committed?: boolean | "unknown"
  cause?: unknown
}

/** A tool's failure, with what the tool knows about it. */
export class ToolError extends Error {
  override name = "ToolError"
  readonly [MARK] = true
  readonly retryable: boolean
  readonly retryAfterMs?: number
  readonly committed: boolean | "unknown"

  constructor(
    message: string,
    { retryable = false, retryAfterMs, committed = "unknown", cause }: ToolErrorOptions = {},
  ) {
    super(message, cause === undefined ? {} : { cause })
    this.retryable = retryable
    this.retryAfterMs = retryAfterMs
    this.committed = committed
  }

  /** A suite may load another copy of the package than the command did. */
  static override [Symbol.hasInstance](value: unknown): boolean {
    return value instanceof Error && MARK in value
  }
}
