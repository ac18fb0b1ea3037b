import { secretsOf } from "../policy/evidence/quote.ts"
import { foundIn, Secrets } from "../redaction/secrets.ts"
import type { SessionLog } from "./session-log.ts"

/** For each session, what its first `read` steps gave away. */
const learned = new WeakMap<SessionLog, { secrets: Secrets; read: number }>()

/** What the session has met so far, for its spans and the host's logs. `data` is what no step holds yet. */
export function secretsOfSession(log: SessionLog, data?: unknown): Secrets {
  const { steps, context, system } = log.state
  const { secrets, read } = learned.get(log) ?? {
    secrets: new Secrets(foundIn({ id: "", steps: [], context, system })),
    read: 0,
  }
  // A call is read again until it has its result, and so is the step before, as a question tells of its answer.
  const pending = steps.findIndex((step, at) => at >= read && step.kind === "tool" && step.status === "pending")
  learned.set(log, { secrets, read: pending < 0 ? steps.length : pending })
  const found = foundIn({ id: "", steps: steps.slice(Math.max(0, read - 1)), vars: { data } })
  return secrets.add({ ...found, guarded: secretsOf(log.witness()) })
}
