import * as z from "zod"

const TYPE = z.enum(["object", "array", "string", "number", "integer", "boolean", "null"])

/**
 * The keywords of JSON Schema, drafts 7 to 2020-12. A validator ignores a keyword that it does not know, so that
 * `require` for `required` would check nothing; here it is a mistake.
 */
export const jsonSchemaShape: z.ZodType = z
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
      [z.string().refine(isPattern, "is not a valid regular expression."), "pattern"],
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

function isPattern(text: string): boolean {
  try {
    return Boolean(new RegExp(text, "u"))
  } catch {
    return false
  }
}
