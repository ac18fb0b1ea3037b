import { type Schema, Validator } from "@cfworker/json-schema"
import type { SchemaCheck } from "./policy.ts"

export function compileSchema(schema: object): SchemaCheck {
  // The validator marks the schema that it is given, which may be frozen or shared.
  const validator = new Validator(structuredClone(schema) as Schema, "2020-12")
  return (value) => {
    const { valid, errors } = validator.validate(value)
    if (valid) return undefined
    // Errors run from the whole to the part, and the last says most, unless it is only a `false` schema.
    const error = errors.findLast((one) => one.keyword !== "false") ?? errors[0]
    const place = decodeURI(error?.instanceLocation.slice(2) ?? "").replaceAll("/", ".")
    const reason = (error?.error ?? "does not fit").replace(/^Instance /, "").replace(/\.$/, "")
    return place === "" ? reason : `${place}: ${reason}`
  }
}
