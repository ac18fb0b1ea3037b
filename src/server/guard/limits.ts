export const MAX_REQUEST_BYTES = 2 ** 20
export const MAX_NESTING = 100
export const MOST_WAITING = { inAll: 256, ofOneSession: 64 }
/** For the policy to decide one request. */
export const DECIDES_WITHIN_MS = 5000

/** Each request reads and writes its session whole, under the lock that ingest also needs. */
export const SESSION_LIMIT = { steps: 2000, bytes: 4 * 2 ** 20 }
