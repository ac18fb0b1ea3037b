import { hash } from "node:crypto"
import { setTimeout } from "node:timers/promises"
import * as z from "zod"
import { checkShape } from "../base/check-shape.ts"
import { LONGEST_TIMER_MS } from "../base/duration.ts"
import { canonicalJson } from "../base/json.ts"
import { refuseMistakes, subjectIn } from "../base/mistakes.ts"
import type { Policy } from "../policy/policy.ts"
import type { SpanSink } from "../run/guard-span.ts"
import { LimitMemory } from "./limit-memory.ts"
import type { GuardOptions, LimitStorage } from "./types.ts"

/** A guard's options, checked and with their defaults. */
export interface GuardSettings extends Pick<GuardOptions, "policy" | "onDecision" | "checkpoint" | "reconcile"> {
  enforced: boolean
  limits: LimitStorage | LimitMemory
  attempts: number
  maxWaitMs: number
  confirmationTtlMs: number
  recordContent: boolean
  /** In place of the global tracer. */
  spans?: SpanSink
  clock: NonNullable<GuardOptions["clock"]>
  /** Changes with the policy. It is a hash, as the policy may spell out secrets. */
  fingerprint: string
}

const callback = z.custom((value) => typeof value === "function", "must be a function.")

const optionsShape = z.strictObject({
  policy: z.custom(
    (policy) => (policy as Policy | undefined)?.facts instanceof Map,
    "must be a loaded policy. Give it `await loadPolicy(…)`.",
  ),
  mode: z.enum(["enforce", "shadow"]).optional(),
  onDecision: callback.optional(),
  checkpoint: callback.optional(),
  reconcile: callback.optional(),
  limits: z.looseObject({ used: callback, reserve: callback, release: callback }).optional(),
  retry: z
    .strictObject({
      attempts: z.int().min(1).max(100).optional(),
      maxWaitMs: z.number().min(0).max(LONGEST_TIMER_MS).optional(),
    })
    .optional(),
  confirmationTtlMs: z.number().positive().optional(),
  recordContent: z.boolean().optional(),
  clock: z.looseObject({ now: callback, sleep: callback }).optional(),
})

const REAL_CLOCK: GuardSettings["clock"] = {
  now: () => Date.now(),
  sleep: (milliseconds, signal) => setTimeout(milliseconds, undefined, { signal }),
}

export function checkedSettings(options: GuardOptions): GuardSettings {
  refuseMistakes(checkShape(optionsShape, options, subjectIn(options, "the options")), () => "createGuard")
  const { mode, retry, confirmationTtlMs = 600_000, recordContent = false, clock = REAL_CLOCK, ...given } = options
  return {
    ...given,
    enforced: mode !== "shadow",
    limits: given.limits ?? new LimitMemory(),
    attempts: retry?.attempts ?? 3,
    maxWaitMs: retry?.maxWaitMs ?? 30_000,
    confirmationTtlMs,
    recordContent,
    clock,
    fingerprint: hash("sha256", canonicalJson(options.policy.definition ?? null), "base64url"),
  }
}
