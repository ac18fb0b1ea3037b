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
