import * as z from "zod"
import { LAYERS } from "./layer.ts"
import { CODED, FLAG } from "./run.ts"

export const LAYER = z.enum(LAYERS)

export const FINDING = z.object({
  ...CODED,
  rule: z.string(),
  /** What the policy says that the rule is for. */
  description: z.string().optional(),
  /** The step's id. Absent only for a run with no step of the agent's. */
  step: z.string().optional(),
  /** The step's place in the run, from 1: what "step 14" means in a message. */
  stepNumber: z.int().optional(),
  tool: z.string().optional(),
  /** The call on one line, such as `refund(order_id: "A1")`, with long values shortened by "…". */
  call: z.string().optional(),
  /** The evidence in plain words, then the rule's own message if it has one. */
  message: z.string(),
  layer: LAYER,
  veto: FLAG,
})
/** A rule that was broken, or could not be decided, at one point of a run. It never quotes a secret. */
export interface Finding extends z.infer<typeof FINDING> {}

export const KNOWN_FACT = z.object({
  name: z.string(),
  /** Empty where it had not been learned. `stepNumber` and `tool` are of the call that taught it. */
  entries: z.array(
    z.object({ key: z.string().optional(), value: z.string(), stepNumber: z.int(), tool: z.string(), expired: FLAG }),
  ),
  /** How many more entries there were. */
  more: z.int().optional(),
  /** A result that might have changed it was not recorded, or could not be read. */
  inDoubt: FLAG,
})
/** What the agent knew of one fact at one moment. It never quotes a secret. */
export interface KnownFact extends z.infer<typeof KNOWN_FACT> {}

export const RETRY_DECISION = z.object({
  ...CODED,
  action: z.enum(["retry", "fail", "reconcile"]),
  reason: z.string(),
})
/** What may safely follow a failed call. `reconcile` is to ask the service what became of a write. */
export interface RetryDecision extends z.infer<typeof RETRY_DECISION> {}
