import * as z from "zod"
import { DURATION } from "../base/duration.ts"
import { LAYERS } from "../run/layer.ts"
import { readyCheckShape } from "./checks/definition.ts"
import { jsonSchemaShape } from "./json-schema-shape.ts"
import { rubricShape } from "./rubric/definition.ts"
import type { Scope } from "./scope.ts"

export type ExpressionDefinition = string | boolean | number | ((scope: Scope) => unknown)

export const expressionShape = z
  .custom<ExpressionDefinition>(
    (value) => ["string", "boolean", "number", "function"].includes(typeof value),
    "must be an expression. In YAML, one that starts with [ or { needs single quotes around it.",
  )
  .meta({ type: ["string", "boolean", "number"] })

const expression = (description: string) => expressionShape.describe(description).optional()

const name = z.string().min(1)
const toolNames = z.union([name, z.array(name).min(1)], 'must be a tool\'s name, a list of names, or "*".')
const jsonSchema = jsonSchemaShape as z.ZodType<object, object>

const EXPIRES = "must be a time such as 90s, 30m or 2h, or { turns: 10 }."

const tool = z.strictObject({
  effect: z.enum(["read", "write"]).describe("Whether the tool changes anything. The default is write.").optional(),
  accepts: jsonSchema.describe("A JSON Schema for the arguments.").optional(),
  returns: jsonSchema.describe("A JSON Schema for the result.").optional(),
  untrusted: z.boolean().describe('A fact from "*" learns nothing from this tool.').optional(),
  idempotent: z.boolean().describe("The service de-duplicates calls by their idempotency key.").optional(),
  operation: expression("Names the business operation of a call. The default is all of its arguments."),
  confirm: z.boolean().describe("The user must confirm each call.").optional(),
})

const source = z.strictObject({
  from: toolNames.describe('The tools that teach the fact, or "*" for any trusted tool.'),
  each: expression("A list, whose every element is an `item`. Without it, `item` is the result."),
  when: expression("Whether the item teaches the fact."),
  key: expression("Makes the fact a map, and gives the item's key."),
  value: expression("What is learned. The default is `item`."),
  expires: z
    .union([z.string().regex(DURATION, EXPIRES), z.strictObject({ turns: z.int().min(1) })], EXPIRES)
    .describe("When the value leaves `facts`. `seen` keeps it.")
    .optional(),
})

export const ruleShape = z.strictObject({
  id: name,
  before: toolNames.describe('The tools whose calls the rule checks, or "*".').optional(),
  at: z.enum(["reply", "end"]).describe("Check each message to the user, or the whole run.").optional(),
  when: expression("Whether the rule applies."),
  must: expression("What must be true."),
  never: expression("What must not be true."),
  once: expression("A key, such as args.order_id, for which only one call may take effect."),
  check: readyCheckShape.describe("A ready-made check of the whole run, in place of `must` or `never`.").optional(),
  judge: rubricShape.describe("A yes/no question for a model, in place of `must` or `never`.").optional(),
  message: z.string().describe("Advice, shown with each finding.").optional(),
  veto: z.boolean().describe("Breaking the rule also fails the outcome, with a score of 0.").optional(),
  layer: z.enum(LAYERS).describe("The part of the agent that a finding points to.").optional(),
  counts: z.enum(["attempts", "successes"]).describe("Whether a refused call breaks the rule too.").optional(),
  otherwise: z.enum(["deny", "confirm"]).describe("With confirm, the user may allow the call.").optional(),
})

export const policyShape = z.strictObject({
  $schema: z.string().optional(),
  tools: z.record(z.string(), tool.nullable()).describe("Describes tools, and is also the allowlist.").optional(),
  allowlist: z.boolean().describe("With false, a tool that is not under `tools` may still be called.").optional(),
  toolFailed: expression("Recognises failures that come back as ordinary results, in place of the usual forms."),
  toolRefused: expression("True for a failure that is known to have written nothing."),
  facts: z
    .record(z.string(), z.union([z.array(source).min(1), source], "must be a source, with `from`, or a list of them."))
    .describe("What the agent has learned, from successful calls.")
    .optional(),
  rules: z.array(ruleShape).describe("What must and must never happen.").optional(),
})

/** A policy as the user writes it, in YAML, JSON or TypeScript. */
export type PolicyDefinition = z.input<typeof policyShape>
export type RuleDefinition = z.input<typeof ruleShape>
export type SourceDefinition = z.input<typeof source>
export type ToolDefinition = z.input<typeof tool>
