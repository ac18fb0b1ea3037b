import { setTimeout as sleep } from "node:timers/promises"
import type { Database as Connection } from "better-sqlite3"
import { BUSY_TIMEOUT_MS, codeOf } from "./errors.ts"

/**
 * Runs a statement that takes a lock, waiting for it up to the busy timeout. SQLite's own wait will not do: it is
 * skipped on the switch to WAL, and it stops the thread, which may be the one that has to release the lock.
 */
export async function whenFree(connection: Connection, statement: string): Promise<void> {
  const deadline = performance.now() + BUSY_TIMEOUT_MS
  for (;;) {
    connection.pragma("busy_timeout = 0")
    try {
      connection.exec(statement)
      return
    } catch (error) {
      if (!codeOf(error).startsWith("SQLITE_BUSY") || performance.now() > deadline) throw error
    } finally {
      connection.pragma(`busy_timeout = ${BUSY_TIMEOUT_MS}`)
    }
    // Uneven, so that two processes do not keep colliding.
    await sleep(2 + Math.random() * 10)
  }
}
