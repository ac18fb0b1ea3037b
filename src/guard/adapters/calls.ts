import { isDeepStrictEqual } from "node:util"
import { InputError } from "../../base/input-error.ts"
import { ToolError } from "../../base/tool-error.ts"
import type { CallResult, Confirmation, Session } from "../types.ts"
import { runWithKey } from "./running-call.ts"

export interface Call<Args = unknown> {
  tool: string
  args: Args
  callId?: string
}

/** The confirmation that was asked for this very call, with these very arguments. */
export function waitingFor(session: Session, { tool, args, callId }: Call): Confirmation | undefined {
  const data = JSON.parse(JSON.stringify(args ?? {}))
  return session.confirmations.find(
    (one) =>
      one.callId !== undefined && one.callId === callId && one.tool === tool && isDeepStrictEqual(one.args, data),
  )
}

/** `approved` says that the host approved the call through the framework. */
export async function guardedCall<Args, Result>(
  session: Session,
  call: Call<Args> & { approved?: boolean; signal?: AbortSignal },
  run: (args: Args) => Result | PromiseLike<Result>,
): Promise<CallResult<Result>> {
  const confirmation = call.approved ? waitingFor(session, call) : undefined
  if (confirmation) await session.confirm(confirmation)
  // A stale or altered approval is held again. Under the same id, sending it once more would confirm that new hold.
  const callId = call.approved && !confirmation ? undefined : call.callId
  return session.call(call.tool, call.args, (args, attempt) => runWithKey(attempt.idempotencyKey, () => run(args)), {
    callId,
    signal: call.signal,
  })
}

export async function declineWhere(session: Session, declined: (asked: Confirmation) => boolean): Promise<void> {
  for (const confirmation of session.confirmations.filter(declined)) await session.decline(confirmation)
}

/** Records a call of a tool outside the allowlist that the framework will not route to the guard, and gives the reason. */
export async function refuse(session: Session, call: Call<string>): Promise<string | undefined> {
  const result = await guardedCall(session, { ...call, args: parseArguments(call.args) }, () => {
    throw new ToolError(`There is no tool "${call.tool}".`, { committed: false })
  })
  return result.status === "ok" ? undefined : result.reason
}

/** Text that is not JSON is recorded as it is. */
export function parseArguments(text: string): unknown {
  try {
    return JSON.parse(text)
  } catch {
    return text
  }
}

export function cannotGuard(what: string, remedy: string): InputError {
  return new InputError(`nofluke cannot guard ${what}. ${remedy}`)
}

export function hostedTool(name: string): InputError {
  return cannotGuard(
    `the tool "${name}", as it does not run as a function in this process`,
    "Make it a function tool, or take it off the agent or the policy's `tools`.",
  )
}

export function ranHosted(name: string): InputError {
  return cannotGuard(`"${name}", which the provider has run unchecked`, "Take it out of the provider's settings.")
}
