import { dereference, type Schema, type ValidationResult, validate } from "@cfworker/json-schema"
import { composed } from "../base/composed.ts"
import { isLarge, withinTime } from "./budget.ts"
import type { SchemaCheck } from "./policy.ts"

/** Throws when the schema refers to a part that it does not have. */
export function compileSchema(definition: object): SchemaCheck {
  // The validator marks the schema that it is given, which may be frozen or shared.
  const schema = structuredClone(composed(definition)) as Schema
  // JSON Schema would let any text through `required`: broken arguments, or an error in place of a result.
  if (schema.required || schema.properties) schema.type ??= "object"
  const parts = dereference(schema)
  for (const part of Object.values(parts)) {
    if (typeof part === "boolean" || part.$ref === undefined || (part.__absolute_ref__ ?? part.$ref) in parts) continue
    throw new Error(`refers to "${part.$ref}", which the schema does not hold.`)
  }
  // A pattern can take exponential time on a short text, and `uniqueItems` takes quadratic time.
  const hasPattern = /"(?:pattern|patternProperties|format)":/.test(JSON.stringify(schema))
  return (value) => {
    const check = (): ValidationResult => validate(composed(value), schema, "2020-12", parts)
    const { valid, errors } = hasPattern || isLarge(value) ? withinTime(check) : check()
    if (valid) return undefined
    // Errors run from the whole to the part, and the last says most, unless it is only a `false` schema.
    const error = errors.findLast((one) => one.keyword !== "false") ?? errors[0]
    const place = decodeURI(error?.instanceLocation.slice(2) ?? "").replaceAll("/", ".")
    const reason = (error?.error ?? "does not fit").replace(/^Instance /, "").replace(/\.$/, "")
    return place === "" ? reason : `${place}: ${reason}`
  }
}
