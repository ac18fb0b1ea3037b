import * as z from "zod"
import { DURATION } from "../base/duration.ts"
import { message } from "../messages/message.ts"
import { ruleShape } from "./rules/index.ts"
import { expressionShape, jsonSchemaShape, saying, toolNamesShape } from "./shapes.ts"
import { testsShape } from "./test-definition.ts"

const expression = (description: string) => expressionShape.describe(description).optional()

const EXPIRES = saying(message("must_be_expiry"))

const tool = z.strictObject({
  effect: z.enum(["read", "write"]).describe("Whether the tool changes anything. The default is write.").optional(),
  accepts: jsonSchemaShape.describe("A JSON Schema for the arguments.").optional(),
  returns: jsonSchemaShape.describe("A JSON Schema for the result.").optional(),
  untrusted: z.boolean().describe('A fact from "*" learns nothing from this tool.').optional(),
  idempotent: z.boolean().describe("The service de-duplicates calls by their idempotency key.").optional(),
  operation: expression("Names the business operation of a call. The default is all of its arguments."),
  confirm: z.boolean().describe("The user must confirm each call.").optional(),
})

const source = z.strictObject({
  from: toolNamesShape.describe('The tools that teach the fact, or "*" for any trusted tool.'),
  each: expression("A list, whose every element is an `item`. Without it, `item` is the result."),
  when: expression("Whether the item teaches the fact."),
  key: expression("Makes the fact a map, and gives the item's key."),
  value: expression("What is learned. The default is `item`."),
  expires: z
    .union([z.string().regex(DURATION, EXPIRES), z.strictObject({ turns: z.int().min(1) })], EXPIRES)
    .describe("When the value leaves `facts`. `seen` keeps it.")
    .optional(),
})

export const policyShape = z.strictObject({
  $schema: z.string().optional(),
  tools: z.record(z.string(), tool.nullable()).describe("Describes tools, and is also the allowlist.").optional(),
  allowlist: z.boolean().describe("With false, a tool that is not under `tools` may still be called.").optional(),
  toolFailed: expression("Recognises failures that come back as ordinary results, in place of the usual forms."),
  toolRefused: expression("True for a failure that is known to have written nothing."),
  facts: z
    .record(z.string(), z.union([z.array(source).min(1), source], saying(message("must_be_fact_source"))))
    .describe("What the agent has learned, from successful calls.")
    .optional(),
  rules: z.array(ruleShape).describe("What must and must never happen.").optional(),
  tests: testsShape.describe("Short conversations, each with the rules that it breaks. `audit` runs them.").optional(),
})

/** A policy as the user writes it, in YAML, JSON or TypeScript. */
export type PolicyDefinition = z.input<typeof policyShape>
export type SourceDefinition = z.input<typeof source>
export type ToolDefinition = z.input<typeof tool>

/** The JSON Schema that editors use to complete and check a policy. Draft 7 is the one that they all read. */
export function policyJsonSchema(): object {
  return { title: "nofluke policy", ...z.toJSONSchema(policyShape, { target: "draft-7", unrepresentable: "any" }) }
}
