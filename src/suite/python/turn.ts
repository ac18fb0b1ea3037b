import { AsyncLocalStorage } from "node:async_hooks"
import { InputError, messageOf, ToolError } from "../../base/errors.ts"
import type { Asked } from "../../channel/channel.ts"
import { wireError } from "../../channel/wire-error.ts"
import type { AgentTurn, TrialClock, TrialRecorder } from "../agent.ts"

/** What stands for a trial whose world is in Python. Each exported function here is a method that Python asks for. */
export interface RemoteTrial {
  id: string
  /** Until Python has been sent it. */
  seed?: unknown
  /** The data as Python last gave it, while nothing can have changed it since. */
  latest?: unknown
  turn?: AgentTurn
  clock?: TrialClock
  calls: Map<number, Caller>
}

/** A thread or task of Python's that waits for a call, and runs its tool. */
interface Caller {
  trial: RemoteTrial
  /** Absent once it waits no more. */
  during?: number
  giveUp?(error: Error): void
  gaveUp?: Error
}

export const remoteTrials = new Map<string, RemoteTrial>()
export const currentCaller = new AsyncLocalStorage<Caller>()

interface Of {
  id: string
}

function partOf<Key extends "turn" | "clock">(id: string, key: Key): NonNullable<RemoteTrial[Key]> {
  const part = remoteTrials.get(id)?.[key]
  if (!part) throw new ToolError("The trial is over.", { committed: false })
  return part
}

export async function call(
  { id, call: number, name, args }: Of & { call: number; name: string; args: unknown },
  asked: Asked,
): Promise<object> {
  const { callTool } = partOf(id, "turn")
  const trial = remoteTrials.get(id) as RemoteTrial
  const caller: Caller = { trial, during: asked.id }
  trial.calls.set(number, caller)
  try {
    return { result: await currentCaller.run(caller, callTool, name, args) }
  } catch (error) {
    return { failure: wireError(error instanceof ToolError ? error : new ToolError(messageOf(error))) }
  } finally {
    caller.during = undefined
    trial.calls.delete(number)
  }
}

export function cancel({ id, call: number }: Of & { call: number }): void {
  const caller = remoteTrials.get(id)?.calls.get(number)
  if (!caller) return
  caller.gaveUp = new ToolError("The agent cancelled the call.")
  caller.giveUp?.(caller.gaveUp)
}

export function now({ id }: Of): number {
  return partOf(id, "clock").now()
}

export function sleep({ id, milliseconds }: Of & { milliseconds: number }): Promise<void> {
  if (typeof milliseconds !== "number") throw new InputError("clock.sleep needs a number of milliseconds.")
  return partOf(id, "clock").sleep(milliseconds)
}

export function retrieval({ id, ...found }: Of & Parameters<TrialRecorder["retrieval"]>[0]): void {
  if (!Array.isArray(found.documents)) throw new InputError("record.retrieval needs a list of documents.")
  partOf(id, "turn").record.retrieval(found)
}

export function plan({ id, plan: steps }: Of & { plan: string | string[] }): Promise<void> {
  return partOf(id, "turn").record.plan(steps)
}

export function model({ id, ...made }: Of & Parameters<TrialRecorder["model"]>[0]): void {
  partOf(id, "turn").record.model(made)
}
