import * as z from "zod"
import { DAY } from "../../base/duration.ts"

export const MAX_GUARD_REQUEST_MIB = 1
const MAX_NESTING = 100

function shallow(value: unknown, depth = 0): boolean {
  if (typeof value !== "object" || value === null) return true
  return depth < MAX_NESTING && Object.values(value).every((inner) => shallow(inner, depth + 1))
}

const TOO_DEEP = `is nested more than ${MAX_NESTING} levels deep.`
const data = z.unknown().refine((value) => shallow(value), TOO_DEEP)
const name = z.string().min(1).max(500)
const mode = z.enum(["enforce", "shadow"])

export const named = z.strictObject({ session: name.describe("The conversation's id.") })

const change = named.extend({
  requestId: name.describe("New for each request. One that is sent again with its id gets the first answer."),
})

const answer = change.extend({ confirmation: name.describe("Its `id`.") })

const check = change.extend({
  tool: name,
  args: data.optional(),
  callId: name.describe("The model's id for the call.").optional(),
})

export const requests = {
  begin: named.extend({
    context: z
      .record(z.string(), z.unknown())
      .refine((value) => shallow(value), TOO_DEEP)
      .describe("Trusted values, which rules read as `context`.")
      .optional(),
    system: z.string().describe("The system prompt, which `fromUser` reads.").optional(),
    user: name.describe("Whose session it is, so that deleting the user deletes it.").optional(),
    mode: mode.optional(),
  }),
  offer: named.extend({
    tools: z.array(name),
    named: z.boolean().describe("Asks instead for those that the policy names anywhere.").optional(),
  }),
  user: change
    .extend({
      text: z
        .string()
        .nullable()
        .describe("Null when the person spoke unheard: rules that read their words then deny.")
        .optional(),
      history: z
        .array(z.union([z.string(), z.strictObject({ reply: z.string() }), z.null()]))
        .describe(
          "The person's texts, the agent's replies, and null for other messages. Those not yet heard are taken in.",
        )
        .optional(),
    })
    .refine(
      ({ text, history }) => (text === undefined) !== (history === undefined),
      'needs either "text" or "history".',
    ),
  check,
  call: check.extend({
    once: z
      .enum(["turn", "conversation"])
      .describe("Denies a write that has succeeded within this, with the same `callId` and arguments.")
      .optional(),
    idempotencyKey: name.describe("Names one business operation. The default is a new key.").optional(),
    timeoutMs: z
      .int()
      .min(1)
      .max(DAY)
      .default(60_000)
      .describe("A write whose attempt has no result after this long is listed as unsettled."),
  }),
  result: change
    .extend({
      call: name,
      result: data.describe("What the tool returned, which may be null.").optional(),
      error: z
        .strictObject({
          message: z.string(),
          retryable: z.boolean().optional(),
          retryAfterMs: z.number().min(0).optional(),
          committed: z.literal([true, false, "unknown"]).optional(),
        })
        .optional(),
    })
    .refine(
      ({ result, error }) => (result === undefined) !== (error === undefined),
      'needs either "result" or "error".',
    ),
  confirm: answer,
  decline: answer,
  settle: change
    .extend({
      operation: name.describe("Its `id`."),
      committed: z.boolean(),
      result: data.describe("What the call would have returned.").optional(),
    })
    .refine(({ committed, result }) => committed || result === undefined, 'has a "result", but is not "committed".'),
  reply: change.extend({
    text: z.string(),
    partial: z.boolean().describe("`text` is the reply so far, and more will follow.").optional(),
  }),
}

export type GuardAction = keyof typeof requests
export type GuardRequest<Name extends GuardAction> = z.output<(typeof requests)[Name]>

const reason = z.string().describe("Written for the model.")
const rules = z.array(z.string())
const about = { id: z.string(), session: z.string(), tool: z.string(), args: z.unknown(), reason: z.string() }
const confirmation = z
  .object({ ...about, callId: z.string().optional(), rules, expiresAt: z.number() })
  .meta({ id: "Confirmation" })
const operation = z.object({ ...about, idempotencyKey: z.string() }).meta({ id: "UnsettledWrite" })
const attempt = { call: z.string(), idempotencyKey: z.string(), attempt: z.int() }
const shadow = z
  .looseObject({ action: z.enum(["allow", "deny", "confirm"]), reason: z.string().optional(), rules })
  .describe("In shadow mode, what the guard would have done.")
  .optional()

function status<Shape extends z.ZodRawShape>(is: string, shape: Shape): z.ZodObject {
  return z.object({ status: z.literal(is), ...shape })
}

const done = status("ok", {})
const denied = status("denied", { reason, rules })
const held = status("needs_confirmation", { reason, confirmation })

export const answers = {
  user: done,
  confirm: done,
  decline: done,
  settle: done,
  begin: z.object({
    session: z.string(),
    mode,
    confirmations: z.array(confirmation),
    unsettled: z.array(operation),
  }),
  offer: z.object({ tools: z.array(z.string()) }),
  check: z.union([status("allowed", {}), denied, held]),
  call: z.union([status("allowed", { ...attempt, shadow }), denied, held]),
  result: z.union([
    done,
    status("retry", { ...attempt, afterMs: z.number() }),
    status("failed", { reason }),
    status("unknown", { reason, operation }),
  ]),
  reply: z.union([
    status("ok", { cleared: z.string().describe("Of a partial reply, the start that may leave.").optional(), shadow }),
    denied,
  ]),
}
