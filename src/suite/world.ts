import * as z from "zod"
import { isRecord } from "../base/json.ts"
import { dataMap, functionShape, someText } from "../config/shapes.ts"
import type { Data } from "../policy/scope.ts"

/** What a world's set-up knows of its trial, beside the seed. */
export interface SetUpContext {
  case: string
  /** Which trial of the case this is, from 0. */
  trial: number
  /** The one that the agent is given. No other trial has it, so it can name a database. */
  conversationId: string
  vars: Record<string, Data>
  context: Record<string, Data>
  /** Aborts when the set-up has taken too long, or the process is told to stop. */
  signal: AbortSignal
}

/** A world that the user's code makes for each trial, such as a database. Each function may be async. */
export interface RealWorld<Snapshot = Data, Live = Data, Seed = Data> {
  /** JSON data, or a file of it. A case's `world` and a perturbation change it before the set-up. */
  seed?: Seed | string
  /** Gives what the tools get as their world. */
  setUp(seed: Seed, trial: SetUpContext): Live | Promise<Live>
  /** Gives what goals read: as `before` after the set-up, and as `world` at the end. */
  snapshot(live: Live): Snapshot | Promise<Snapshot>
  /** Runs after each set-up that succeeded, however the trial ended. */
  tearDown?(live: Live): unknown
  /** Sets a value during a trial, for `age.set` and `changeMind.set`. The path is one of the seed. */
  change?(live: Live, path: string[], value: Data): unknown
}

export const dataWorldShape = z.union([someText, dataMap], "must be a map, or a JSON or YAML file.")

export const realWorldShape = z.strictObject({
  seed: dataWorldShape.optional(),
  setUp: functionShape,
  snapshot: functionShape,
  tearDown: functionShape.optional(),
  change: functionShape.optional(),
})

/** Data holds no function, so a world with a misspelt `setUp` is still known for a real one. */
export function isRealWorld(world: unknown): world is RealWorld {
  return isRecord(world) && Object.entries(world).some(([key, value]) => NAMES.test(key) && typeof value === "function")
}

const NAMES = /^(?:set_?up|snapshot|tear_?down)$/i
