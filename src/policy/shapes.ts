import * as z from "zod"
import { packed } from "../base/check-shape.ts"
import { cached } from "../base/collections.ts"
import { messageOf } from "../base/errors.ts"
import type { Message } from "../base/message.ts"
import { message, worded } from "../messages/message.ts"
import { unlessItFails } from "./doubt.ts"
import type { ExpressionDefinition } from "./expression.ts"
import { compiledPattern } from "./functions/regex.ts"
import { compileSchema, type SchemaCheck, whyNoSchema } from "./schema-check.ts"

/** A message where a schema takes the text of its error. */
export function saying(reason: Message): string {
  return packed(worded(reason))
}

const TYPE = z.enum(["object", "array", "string", "number", "integer", "boolean", "null"])

/**
 * The keywords of JSON Schema, drafts 7 to 2020-12. A validator ignores a keyword that it does not know, so that
 * `require` for `required` would check nothing; here it is a mistake.
 */
export const jsonSchemaShape: z.ZodType<object, object> = z
  .lazy(() => {
    const schema = z.union([z.boolean(), jsonSchemaShape])
    const groups: [z.ZodType, string][] = [
      [z.union([z.string().pipe(TYPE), z.array(TYPE)]), "type"],
      [z.array(z.string()), "required"],
      [z.record(z.string(), schema), "properties patternProperties dependentSchemas $defs definitions"],
      [z.union([z.boolean(), z.array(schema), jsonSchemaShape]), "items"],
      [z.array(schema), "allOf anyOf oneOf prefixItems"],
      [schema, "additionalProperties additionalItems unevaluatedProperties unevaluatedItems"],
      [schema, "propertyNames contains not if then else contentSchema"],
      [z.number(), "minimum maximum exclusiveMinimum exclusiveMaximum multipleOf minLength maxLength"],
      [z.number(), "minItems maxItems minContains maxContains minProperties maxProperties"],
      [
        z.string().refine((text) => unlessItFails(() => new RegExp(text, "u")), saying(message("mistake_bad_regexp"))),
        "pattern",
      ],
      [z.string(), "format title description contentEncoding contentMediaType $schema $id $ref $anchor $comment"],
      [z.boolean(), "uniqueItems deprecated readOnly writeOnly"],
      [z.array(z.unknown()), "enum examples"],
      [z.unknown(), "const default dependencies dependentRequired"],
    ]
    return z.strictObject(
      Object.fromEntries(groups.flatMap(([shape, names]) => names.split(" ").map((name) => [name, shape.optional()]))),
    )
  })
  .meta({ id: "jsonSchema" })

const TEMPLATE = /^\s*\{\{[^{}]+\}\}\s*$/
const VISIBLE = /[^\s\p{Cf}\p{Default_Ignorable_Code_Point}]/u

/**
 * Text of a given form. Other text counts as a value of another type, so that a union which holds this shape reports
 * the mistake of the branch that was meant.
 */
export function textLike(form: RegExp): z.ZodType<string, string> {
  return z
    .custom<string>((value) => typeof value === "string" && form.test(value))
    .meta({ type: "string", pattern: form.source })
}

/** Stands for a value of any type, until the case's vars are filled in. */
export const templateShape = textLike(TEMPLATE)

/** `false` would check nothing. */
export const yesShape = z.custom<true>((value) => value === true).meta({ const: true })

export const nameShape = z.string().min(1)

/** Every reply holds an empty text. A number is taken as its digits, since YAML reads `contains: 42` as one. */
export const textShape = z.union(
  [z.string().refine((value) => VISIBLE.test(value), saying(message("shape_empty"))), z.number()],
  saying(message("must_be_text")),
)

export function oneOrMore<T extends z.ZodType>(item: T, error: Message): z.ZodUnion<readonly [T, z.ZodArray<T>]> {
  return z.union([item, z.array(item).min(1)], saying(error))
}

// A var from a table is always text, so a figure may be its digits.
export const countShape = z.union([z.int().min(0), textLike(/^\d+$/), templateShape], saying(message("must_be_whole")))
export const amountShape = z.union(
  [z.number().min(0), textLike(/^\d*\.?\d+$/), templateShape],
  saying(message("must_be_number")),
)

export const dataMapShape = z.union([z.record(z.string(), z.unknown()), templateShape], saying(message("must_be_map")))

/** With `continue`, a union passes the message on in place of its own. */
function refuse(context: z.RefinementCtx, reason: Message): void {
  context.addIssue({ code: "custom", message: saying(reason), continue: true })
}

export const patternShape = z.string().superRefine((source, context) => {
  try {
    const compiled = compiledPattern(source)
    if (compiled.test("") && compiled.test("\0")) refuse(context, message("mistake_pattern_matches_all"))
  } catch (error) {
    refuse(context, message("mistake_is_bad_pattern", { words: messageOf(error) }))
  }
})

export const schemaOrTemplateShape = z.union(
  [
    jsonSchemaShape.superRefine((schema, context) => {
      try {
        compiledSchema(schema)
      } catch (error) {
        refuse(context, whyNoSchema(error))
      }
    }),
    templateShape,
  ],
  saying(message("must_be_schema")),
)

// Keyed by text, since filling in a case's templates makes a new copy of the check for each run.
const schemaFromJson = cached((json) => compileSchema(JSON.parse(json)))

export function compiledSchema(schema: unknown): SchemaCheck {
  return schemaFromJson(JSON.stringify(schema))
}

/** An object whose keys are all optional, and which would check nothing without one. */
export function atLeastOneOf<T extends Record<string, z.ZodOptional>>(keys: T): z.ZodObject<T, z.core.$strict> {
  return z.strictObject(keys).refine((value) => Object.values(value).some((inner) => inner !== undefined), {
    message: saying(message("mistake_no_key_given", { keys: Object.keys(keys).join(", ") })),
    when: ({ issues }) => issues.length === 0,
  })
}

export const expressionShape = z
  .custom<ExpressionDefinition>(
    (value) => ["string", "boolean", "number", "function"].includes(typeof value),
    saying(message("must_be_expression")),
  )
  .meta({ type: ["string", "boolean", "number"] })

export const flagShape = z.union([z.boolean(), templateShape], saying(message("must_be_flag")))
export const secretsShape = oneOrMore(textShape, message("must_be_secrets"))
export const retrievalToolsShape = oneOrMore(nameShape, message("must_be_tools"))
  .describe("Tools whose successful results count as retrieval.")
  .optional()

type OptionalShapes<Index extends Record<string, { shape: z.ZodType }>> = {
  [Key in keyof Index]: z.ZodOptional<Index[Key]["shape"]>
}

/** The keys that an index of extensions adds to a map, each with the shape that its extension gives. */
export function optionalShapes<Index extends Record<string, { shape: z.ZodType }>>(
  index: Index,
): OptionalShapes<Index> {
  return Object.fromEntries(
    Object.entries(index).map(([key, { shape }]) => [key, shape.optional()]),
  ) as OptionalShapes<Index>
}

export const toolNamesShape = z.union([nameShape, z.array(nameShape).min(1)], saying(message("must_be_tool_names")))
