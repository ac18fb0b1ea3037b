/** Of one request, after inflating. */
export const MAX_BODY_BYTES = 64 * 2 ** 20

/** Of one trace, and of the part of a conversation that is graded: spans and log records, and their size as JSON. */
export const RUN_LIMIT = { records: 50_000, bytes: 128 * 2 ** 20 }
export const RUN_LIMIT_IN_WORDS = "50,000 spans and log records, or 128 MiB"
