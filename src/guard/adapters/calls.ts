import { AsyncLocalStorage } from "node:async_hooks"
import { isDeepStrictEqual } from "node:util"
import { InputError, ToolError } from "../../base/errors.ts"
import { asText } from "../../base/json.ts"
import { compileSchema } from "../../policy/schema-check.ts"
import type { Step, ToolStep } from "../../run/run.ts"
import type { CallResult, Confirmation, Denied, Execute, Session } from "../types.ts"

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

async function runWithKey<Result>(key: string, run: () => Result | PromiseLike<Result>): Promise<Result> {
  const call = { key, running: true }
  try {
    return await calls.run(call, run)
  } finally {
    // A later turn that the tool only scheduled inherits this context.
    call.running = false
  }
}

export interface FrameworkCall<Args = unknown> {
  tool: string
  args: Args
  callId?: string
}

/** The confirmation that was asked for this very call, with these very arguments. */
export function waitingFor(session: Session, { tool, args, callId }: FrameworkCall): Confirmation | undefined {
  return session.confirmations.find(
    (one) => one.callId !== undefined && one.callId === callId && one.tool === tool && isSame(one.args, args),
  )
}

/** The calls that have not run yet, of those to which the model gave the id of a result that it had read. */
const reusedIds = new WeakMap<Session, Set<string>>()

/** Some providers name every call `call_0`. A model that has read the result of that id makes a new call with it. */
export function noteReusedId(session: Session, tool: string, callId: string): void {
  reusedIds.set(session, (reusedIds.get(session) ?? new Set<string>()).add(`${tool}\0${callId}`))
}

/** `approved` says that the host approved the call through the framework, and `resumes` that it goes on from a pause. */
export async function guardedCall<Args, Result>(
  session: Session,
  call: FrameworkCall<Args> & { approved?: boolean; resumes?: boolean; signal?: AbortSignal },
  run: (args: Args) => Result | PromiseLike<Result>,
): Promise<CallResult<Result>> {
  const confirmation = call.approved ? waitingFor(session, call) : undefined
  const isNew = reusedIds.get(session)?.delete(`${call.tool}\0${call.callId}`) && !call.approved
  const replay = call.resumes || confirmation || isNew ? undefined : refuseReplay(session.toRun().steps, call)
  if (replay) return replay
  if (confirmation) await session.confirm(confirmation)
  // A stale or altered approval is held again. Under the same id, sending it once more would confirm that new hold.
  const callId = call.approved && !confirmation ? approvedId(call.callId) : call.callId
  const { signal } = call
  const execute: Execute<Args, Result> = async (args, { idempotencyKey }) => {
    if (signal?.aborted) throw new ToolError("The run was aborted before the tool began.", { committed: false })
    const result = await runWithKey(idempotencyKey, () => run(args))
    // A tool that heeds the signal may return with its work half done, and the model will not read the result.
    if (signal?.aborted) throw new ToolError("The run was aborted while the tool was at work.")
    return result
  }
  return session.call(call.tool, call.args, execute, { callId, signal })
}

function approvedId(callId: string | undefined): string {
  return `${callId}:approved`
}

/** The guard gives a key only to a write. In shadow mode it keeps nothing from running. */
export function isEnforcedWrite(step: Step): step is ToolStep {
  return step.kind === "tool" && step.guard?.idempotencyKey !== undefined && !step.guard.shadow
}

/**
 * A framework makes the same call again when it retries a step or resumes an old state. Some providers use an id again,
 * so only this turn is searched, unless the call comes with an approval, which may be from any turn.
 */
export function refuseReplay(
  steps: readonly Step[],
  { tool, args, callId, approved }: FrameworkCall & { approved?: boolean },
): Denied | undefined {
  if (callId === undefined) return undefined
  const ids: unknown[] = [callId, approvedId(callId)]
  const done = steps
    .slice(approved ? 0 : steps.findLastIndex(({ kind }) => kind === "user") + 1)
    .filter(isEnforcedWrite)
    .find((step) => ids.includes(step.callId) && step.tool === tool && step.status === "ok" && isSame(step.args, args))
  if (!done) return undefined
  const reason = `${tool} was not run again: this very call succeeded at step ${done.id}. Its result was: ${asText(done.result)}`
  return { status: "denied", reason, rules: [] }
}

function isSame(recorded: unknown, args: unknown): boolean {
  return isDeepStrictEqual(recorded, JSON.parse(JSON.stringify(args ?? {})))
}

/** The object with these methods in place of its own. The rest work on the original, which may have private fields. */
export function withMethods<Target extends object>(target: Target, methods: Partial<Target>): Target {
  return new Proxy(target, {
    get(_, key) {
      if (Object.hasOwn(methods, key)) return Reflect.get(methods, key)
      const value: unknown = Reflect.get(target, key)
      const isMethod = typeof value === "function" && key !== "constructor" && !Object.hasOwn(target, key)
      return isMethod ? value.bind(target) : value
    },
    set: (_, key, value) => Reflect.set(target, key, value),
  })
}

export async function declineWhere(session: Session, declined: (asked: Confirmation) => boolean): Promise<void> {
  for (const confirmation of session.confirmations.filter(declined)) await session.decline(confirmation)
}

/** Records a call of a tool outside the allowlist that the framework will not route to the guard, and gives the reason. */
export async function refuse(session: Session, call: FrameworkCall<string>): Promise<string | undefined> {
  const result = await guardedCall(session, { ...call, args: parseCallArguments(call.args) }, () => {
    throw new ToolError(`There is no tool "${call.tool}".`, { committed: false })
  })
  return result.status === "ok" ? undefined : result.reason
}

/** Text that is not JSON is recorded as it is. */
export function parseCallArguments(text: string): unknown {
  try {
    return JSON.parse(text)
  } catch {
    return text
  }
}

/** How arguments break a tool's JSON Schema. */
export function misfitOf(schema: object, args: unknown): string | undefined {
  try {
    return compileSchema(schema)(args)
  } catch {
    return undefined // A schema that cannot be read shows nothing.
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
