/** Of one message from a client, or from a server over stdio. */
export const MAX_MESSAGE_BYTES = 10 * 1024 * 1024

/** Unanswered requests in one session. */
export const MAX_OPEN_REQUESTS = 1000

/** A server's messages that wait for an HTTP client to open a stream. */
export const MAX_WAITING_MESSAGES = 100
