const TOOL_ERROR_MARK = Symbol.for("nofluke.tool-error")

interface ToolErrorOptions {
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
  readonly [TOOL_ERROR_MARK] = true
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
    return value instanceof Error && TOOL_ERROR_MARK in value
  }
}

/** A framework's tool stopped to ask the person, and will be run again from its start. */
export const PAUSED = Symbol.for("nofluke.paused")

const OUTAGE_MARK = Symbol.for("nofluke.outage")

/** The model or the harness failed, not the agent. Thrown from an agent, it leaves the run unscored. */
export class Outage extends Error {
  override name = "Outage"
  readonly [OUTAGE_MARK] = true

  /** A suite may load another copy of the package than the command did. */
  static override [Symbol.hasInstance](value: unknown): boolean {
    return value instanceof Error && OUTAGE_MARK in value
  }
}

/** Bad usage, config or input. The message is for the user: where, what, and how to mend it. Commands exit 2 on it. */
export class InputError extends Error {
  override name = "InputError"
}

/** V8 quotes a few characters around a mistake in JSON, which may be a secret, and too few to tell that it is one. */
const QUOTED_JSON = /(?:, (?:\.\.\.)?|^)".*"(?:\.\.\.)? is not valid JSON$/s

export function messageOf(error: unknown): string {
  if (error instanceof SyntaxError) return error.message.replace(QUOTED_JSON, "") || "Unexpected text"
  return error instanceof Error ? error.message : String(error)
}

/** Why a connection failed, to stand within a sentence. A host with two addresses fails with an error for each. */
export function connectionFault(error: unknown): string {
  return messageOf(error instanceof AggregateError ? error.errors[0] : error).replace(/\.$/, "")
}
