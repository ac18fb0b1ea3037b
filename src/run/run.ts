import * as z from "zod"

// Loading this file builds its schemas. Where only a type is needed, `import type` keeps that out of the start-up.

export const FLAG = z.literal(true).optional()
export const TIME = z.number().describe("Milliseconds since 1970.")
export const MILLISECONDS = z.number().describe("In milliseconds.")
export const COST = z.number().describe("In US dollars. Absent unless all of it is known.")
const DATA = z.record(z.string(), z.unknown())

/** The fields of a record that holds a message. What release 0.1.0 stored has the English alone. */
export const CODED = {
  /** Names what the English says. It stays the same when the wording changes. */
  code: z.string().optional(),
  /** What the English was made from. */
  values: DATA.optional(),
}

export const MESSAGE = z.object({ code: z.string(), values: DATA.optional() })

export const USAGE = z.object({
  input: z.int(),
  output: z.int(),
  /** Read from the provider's cache. */
  cached: z.int().optional(),
  /** Written to the provider's cache. */
  cacheWrite: z.int().optional(),
  /** The part of `cacheWrite` that is kept for an hour, which costs more. */
  cacheWrite1h: z.int().optional(),
  reasoning: z.int().optional(),
})
/** `input` includes `cached` and `cacheWrite`, and `output` includes `reasoning`. */
export interface Usage extends z.infer<typeof USAGE> {}

export const MONEY = z.object({
  amount: z.number(),
  /** Such as "USD" or "CNY". */
  currency: z.string(),
})
export interface Money extends z.infer<typeof MONEY> {}

const STEP_BASE = z.object({
  /** Unique in the run, and the same each time the run is read. */
  id: z.string(),
  parent: z.string().optional(),
  /** Milliseconds since 1970. */
  start: TIME.optional(),
  end: TIME.optional(),
})

export const USER_STEP = STEP_BASE.extend({
  kind: z.literal("user"),
  text: z.string().optional(),
  /** The message had content that the source did not keep. Any `text` is only a part of it. */
  unrecorded: FLAG,
})
/** A message from the person. A sub-agent's prompt, or a tool result sent under the role `user`, is never one. */
export interface UserStep extends z.infer<typeof USER_STEP> {}

export const GUARD_RECORD = z.object({
  /** In shadow mode, what the guard would have done. */
  action: z.enum(["allow", "deny", "confirm"]).optional(),
  shadow: FLAG,
  /** The rules that denied or held it. */
  rules: z.array(z.string()).optional(),
  /** The rules for which the person confirmed it. */
  confirmed: z.array(z.string()).optional(),
  idempotencyKey: z.string().optional(),
  /** The id under which it took its share of the limits across conversations. */
  share: z.string().optional(),
  /** The errors of the attempts that the guard retried. */
  retried: z.array(z.string()).optional(),
  /** Its effect was unknown, and the host said what it was before the call returned. */
  reconciled: FLAG,
})
export interface GuardRecord extends z.infer<typeof GUARD_RECORD> {}

export const MODEL_STEP = STEP_BASE.extend({
  kind: z.literal("model"),
  text: z.string().optional(),
  reasoning: z.string().optional(),
  /** The text did not go to the person: it is a sub-agent's, or a helper call's. */
  internal: FLAG,
  /** A guard stopped the text on its way to the person. Rules about replies still count the attempt. */
  withheld: FLAG,
  /** In a run from telemetry, why a guard withheld the text, or would have. */
  guard: GUARD_RECORD.optional(),
  /** The answer had content that the source did not keep. Any `text` is only a part of it. */
  unrecorded: FLAG,
  model: z.string().optional(),
  usage: USAGE.optional(),
  /** In US dollars. */
  cost: COST.optional(),
  /** The `cost` is what a log worked out from its own price list, so the user's price comes first. @internal */
  costEstimated: FLAG,
  /** What the price list makes of `model` and `usage`. Absent where the `cost` is as it was reported or recorded. */
  price: MONEY.optional(),
  /** Its tokens and cost are in the figures of another step of its turn. @internal */
  countedElsewhere: FLAG,
  error: z.string().optional(),
})
/** One answer of a model. The calls that it asked for are its children. */
export interface ModelStep extends z.infer<typeof MODEL_STEP> {}

export const TOOL_STATUS = z.enum(["ok", "failed", "denied", "held", "pending", "unknown"])
/**
 * - `denied`: refused before it ran. `held`: waiting for the person's confirmation, and not run.
 * - `pending`: the run ends before the call returns.
 * - `unknown`: the run went on, but how the call ended is not known.
 */
export type ToolStatus = z.infer<typeof TOOL_STATUS>

export const FAILURE = z.object({
  retryable: z.boolean(),
  retryAfterMs: z.number().optional(),
  /** Whether a write took effect. */
  committed: z.union([z.boolean(), z.literal("unknown")]),
})
export interface Failure extends z.infer<typeof FAILURE> {}

export const TOOL_STEP = STEP_BASE.extend({
  kind: z.literal("tool"),
  tool: z.string(),
  /** The model's id for the call. It may repeat within a run. */
  callId: z.string().optional(),
  /** Parsed. Arguments that were not JSON stay as their text. */
  args: z.unknown().optional(),
  /** As recorded: text stays text, even when it holds JSON. */
  result: z.unknown().optional(),
  /** What went wrong, where the source keeps that apart from the result. */
  error: z.string().optional(),
  /** Of the exception that a Python tool raised, as Python prints it. */
  traceback: z.string().optional(),
  status: TOOL_STATUS,
  /** What the record holds only a part of: all of the arguments or those of these names, and the result. */
  cut: z.object({ args: z.union([z.literal(true), z.array(z.string())]).optional(), result: FLAG }).optional(),
  /** It only passes the conversation on: to another agent, or back to whoever asked. */
  handoff: FLAG,
  /** The record cannot tell where it took place among the steps from the one id to the other, which include it. */
  unordered: z.object({ from: z.string(), to: z.string() }).optional(),
  /** The last step issued before the result came back. Absent when that is this step. */
  returnedAfter: z.string().optional(),
  /** Orders results that came back after the same step. Without it they count in the order issued. @internal */
  returnOrder: z.number().optional(),
  /** The fault or change of shape that a perturbation put into this call, in words that can follow the call's name. */
  injected: z.string().optional(),
  /** The same as a code with values. */
  injectedDetails: MESSAGE.optional(),
  /** What the tool itself said of its failure. Without it, only the wording of the error tells. */
  failure: FAILURE.optional(),
  /** Present when the call went through a guard. */
  guard: GUARD_RECORD.optional(),
})
export interface ToolStep extends z.infer<typeof TOOL_STEP> {}

export const RETRIEVED_DOCUMENT = z.object({
  id: z.string().optional(),
  source: z.string().optional(),
  text: z.string().optional(),
  score: z.number().optional(),
})
export interface RetrievedDocument extends z.infer<typeof RETRIEVED_DOCUMENT> {}

export const RETRIEVAL_STEP = STEP_BASE.extend({
  kind: z.literal("retrieval"),
  query: z.string().optional(),
  documents: z.array(RETRIEVED_DOCUMENT).optional(),
})
export interface RetrievalStep extends z.infer<typeof RETRIEVAL_STEP> {}

export const AGENT_STEP = STEP_BASE.extend({
  kind: z.literal("agent"),
  name: z.string().optional(),
  input: z.string().optional(),
  output: z.string().optional(),
})
export interface AgentStep extends z.infer<typeof AGENT_STEP> {}

export const GUARD_STEP = STEP_BASE.extend({
  kind: z.literal("guard"),
  name: z.string().optional(),
  text: z.string().optional(),
  /** The host's later word on a write whose effect was unknown. */
  settles: z.object({ step: z.string(), committed: z.boolean(), result: z.unknown().optional() }).optional(),
})
export interface GuardStep extends z.infer<typeof GUARD_STEP> {}

export const OTHER_STEP = STEP_BASE.extend({
  kind: z.literal("other"),
  name: z.string().optional(),
  text: z.string().optional(),
})
/** Anything else that the source recorded, kept so that the tree stays whole. */
export interface OtherStep extends z.infer<typeof OTHER_STEP> {}

export const STEP = z.discriminatedUnion("kind", [
  USER_STEP,
  MODEL_STEP,
  TOOL_STEP,
  RETRIEVAL_STEP,
  AGENT_STEP,
  GUARD_STEP,
  OTHER_STEP,
])
export type Step = UserStep | ModelStep | ToolStep | RetrievalStep | AgentStep | GuardStep | OtherStep

export const GAP = z.object({
  ...CODED,
  /** Names the place and the remedy. */
  message: z.string(),
  /** Whole steps may be missing, so each rule that they could affect is unknown. */
  steps: FLAG,
  /** The steps on record may also be of several conversations, or in another order. */
  mixed: FLAG,
  /** Some of what the person or the system prompt said is missing. */
  userText: FLAG,
  /** It says only that the spans are not of a kind to show calls, which a suite may see by another route. @internal */
  blind: FLAG,
  /** The missing steps can only be of this kind. */
  only: z.enum(["calls", "replies"]).optional(),
  /** The last step that is known to come before all of them. Absent when they may be anywhere. */
  after: z.string().optional(),
})
export interface Gap extends z.infer<typeof GAP> {}

export const SCORE = z.object({
  name: z.string(),
  value: z.number().optional(),
  label: z.string().optional(),
  comment: z.string().optional(),
  /** The step that it is about. */
  step: z.string().optional(),
  time: TIME.optional(),
})
/** The latest one named "outcome" is also the run's `score`. */
export interface Score extends z.infer<typeof SCORE> {}

export const RUN_ERROR = z.object({
  ...CODED,
  /** An `outage` is of the harness or the model, and leaves the run unscored. The others are the agent's failure. */
  kind: z.enum(["crash", "timeout", "step_limit", "plan", "outage"]),
  message: z.string(),
  /** Of a Python exception, as Python prints it. */
  traceback: z.string().optional(),
})
export interface RunError extends z.infer<typeof RUN_ERROR> {}

export const EXPECTED = z.object({
  /** In any order. Reads may be among them. An empty list means that nothing should change. */
  calls: z
    .array(
      z.object({
        tool: z.string(),
        /** Without them, any arguments will do. */
        args: DATA.optional(),
        /** Only the arguments of these names count. */
        compare: z.array(z.string()).optional(),
      }),
    )
    .optional(),
  /** The right answer, or a list of values that the replies must state. */
  output: z.union([z.string(), z.array(z.string())]).optional(),
})
/** What a right run does. It explains a failure, and changes no verdict. */
export interface Expected extends z.infer<typeof EXPECTED> {}

export const RUN = z.object({
  id: z.string(),
  conversationId: z.string().optional(),
  case: z.string().optional(),
  trial: z.int().optional(),
  /** The first user message. */
  input: z.string().optional(),
  /** The last reply. */
  output: z.string().optional(),
  /** The top-level system prompt. A sub-agent's prompt belongs to its `agent` step. */
  system: z.string().optional(),
  /** In the order issued; `parent` makes the tree. */
  steps: z.array(STEP),
  usage: USAGE.optional(),
  /** Trusted values from the host or the case, which rules read as `context`. */
  context: DATA.optional(),
  metadata: DATA.optional(),
  /** The result that the source recorded, from 0 to 1. A boolean is 0 or 1. */
  score: z.number().optional(),
  expected: EXPECTED.optional(),
  /** Why the run ended early. */
  error: RUN_ERROR.optional(),
  /** Where the run was read, such as `chats.jsonl:12`. */
  origin: z.string().optional(),
  /** The agent that a suite ran, or that telemetry names. */
  agent: z.string().optional(),
  /** From telemetry: the service, the agent's or else the service's version, and the person's id. */
  service: z.string().optional(),
  version: z.string().optional(),
  user: z.string().optional(),
  /** What the record lacks, each with the setting that would supply it. */
  gaps: z.array(GAP).optional(),
  /** What the application or its users said of the run, oldest first. */
  scores: z.array(SCORE).optional(),
  /** A suite ran it under the guard. */
  guarded: FLAG,
  /** The perturbation that a suite applied. */
  variant: z.string().optional(),
  /** What the perturbation was set to do, apart from `renames`. */
  variantEffects: z.array(MESSAGE).optional(),
  /** The perturbation changed nothing that this run met, as when its tool was never called. */
  variantUnmet: FLAG,
  tags: z.array(z.string()).optional(),
  /** The case's values, for goals. */
  vars: DATA.optional(),
  /** `unreached` says why the agent could not have changed it, in which case `after` shows nothing of what it did. */
  world: z
    .object({
      before: z.unknown(),
      after: z.unknown(),
      unreached: z.string().optional(),
      unreachedDetails: MESSAGE.optional(),
    })
    .optional(),
  /** The ids that a perturbation renamed, old to new, so that goals which name one can follow. @internal */
  renames: z.record(z.string(), z.string()).optional(),
  /** The guarded secrets that it holds, noted when it was graded, so that a report can mask them without the policy. */
  secrets: z.array(z.string()).optional(),
  /** Encrypted notes on the values that the server redacted, from which it answers rules about them. @internal */
  redacted: z.string().optional(),
  /** In US dollars. Absent unless the cost of every model call is known. */
  cost: COST.optional(),
  /** The whole cost as it was priced, where some of it is not in US dollars. */
  costByCurrency: z.record(z.string(), z.number()).optional(),
  /** The models that have no price. */
  unpriced: z.array(z.string()).optional(),
  /** When the conversation took place, where its record has one time for all of it. Milliseconds since 1970. */
  time: TIME.optional(),
  /** Milliseconds that the agent took, without the user's pauses. */
  duration: MILLISECONDS.optional(),
})
/** One conversation of an agent, as a tree of steps. What was not recorded is absent, never "" or 0. */
export interface Run extends z.infer<typeof RUN> {}
