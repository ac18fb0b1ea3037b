import { setTimeout } from "node:timers/promises"

/** Waits for work that is part of stopping, but not for a queue or a store that does not answer. */
export function briefly(work: Promise<unknown>, limitMs = 5000): Promise<unknown> {
  return Promise.race([work.catch(() => {}), setTimeout(limitMs)])
}
