/** Bad usage, config or input. The message is for the user: where, what, and how to mend it. Commands exit 2 on it. */
export class InputError extends Error {
  override name = "InputError"
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error)
}

/** Why a connection failed, to stand within a sentence. A host with two addresses fails with an error for each. */
export function connectionFault(error: unknown): string {
  return messageOf(error instanceof AggregateError ? error.errors[0] : error).replace(/\.$/, "")
}
