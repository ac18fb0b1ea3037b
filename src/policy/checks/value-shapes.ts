import * as z from "zod"
import { messageOf } from "../../base/input-error.ts"
import { compiledPattern } from "../functions/regex.ts"
import { jsonSchemaShape } from "../json-schema-shape.ts"
import { compiledSchema } from "./compiled.ts"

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
export const template = textLike(TEMPLATE)

/** `false` would check nothing. */
export const yes = z.custom<true>((value) => value === true).meta({ const: true })

export const name = z.string().min(1)

/** Every reply holds an empty text. A number is taken as its digits, since YAML reads `contains: 42` as one. */
export const text = z.union(
  [z.string().refine((value) => VISIBLE.test(value), "must not be empty."), z.number()],
  "must be text.",
)

export function oneOrMore<T extends z.ZodType>(item: T, what: string): z.ZodUnion<readonly [T, z.ZodArray<T>]> {
  return z.union([item, z.array(item).min(1)], `must be ${what}, or a list of them.`)
}

// A var from a table is always text, so a figure may be its digits.
export const count = z.union([z.int().min(0), textLike(/^\d+$/), template], "must be a whole number.")
export const amount = z.union([z.number().min(0), textLike(/^\d*\.?\d+$/), template], "must be a number.")

export const dataMap = z.union([z.record(z.string(), z.unknown()), template], "must be a map of keys and values.")

/** With `continue`, a union passes the message on in place of its own. */
function refuse(context: z.RefinementCtx, message: string): void {
  context.addIssue({ code: "custom", message, continue: true })
}

export const pattern = z.string().superRefine((source, context) => {
  try {
    const compiled = compiledPattern(source)
    if (compiled.test("") && compiled.test("\0")) refuse(context, "matches any text, so it would check nothing.")
  } catch (error) {
    refuse(context, `is a bad pattern (${messageOf(error)}). Patterns are RE2: no look-around and no back-references.`)
  }
})

export const jsonSchema = z.union(
  [
    (jsonSchemaShape as z.ZodType<object, object>).superRefine((schema, context) => {
      try {
        compiledSchema(schema)
      } catch (error) {
        refuse(context, messageOf(error))
      }
    }),
    template,
  ],
  "must be a JSON Schema.",
)
