import { AsyncLocalStorage } from "node:async_hooks"
import { InputError } from "../../base/input-error.ts"

const calls = new AsyncLocalStorage<{ key: string; running: boolean }>()

/** The key of the guarded call that is running, for the tool to send to its service. A retry has the same key. */
export function idempotencyKey(): string {
  const call = calls.getStore()
  if (!call) throw new InputError("idempotencyKey() was called outside a guarded tool.")
  return call.key
}

/** An agent that a tool runs is a sub-agent: its prompt is not the person's, and its answer is not a reply. */
export function isSubAgent(): boolean {
  return calls.getStore()?.running === true
}

export async function runWithKey<Result>(key: string, run: () => Result | PromiseLike<Result>): Promise<Result> {
  const call = { key, running: true }
  try {
    return await calls.run(call, run)
  } finally {
    // A later turn that the tool only scheduled inherits this context.
    call.running = false
  }
}
