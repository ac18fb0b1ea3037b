/** The `traceback` of an error that came from Python, or of the error that caused it, as a field for a record. */
export function tracebackOf(error: unknown, depth = 0): { traceback?: string } {
  if (!(error instanceof Error) || depth > 5) return {}
  const { traceback } = error as { traceback?: unknown }
  return typeof traceback === "string" && traceback.trim() !== ""
    ? { traceback: traceback.trimEnd() }
    : tracebackOf(error.cause, depth + 1)
}
