import { dereference, type Schema, type ValidationResult, validate } from "@cfworker/json-schema"
import { composed } from "../base/composed.ts"
import { isRecord } from "../base/json.ts"
import type { Message } from "../base/message.ts"
import { errorMessage, errorWith } from "../messages/errors.ts"
import { hasCode, message } from "../messages/message.ts"
import { isLarge, withinTime } from "./budget.ts"
import { type Hidden, isRedacted, Redacted, redactedIn } from "./hidden.ts"

/** Says how a value breaks a JSON Schema, or nothing when it fits. */
export type SchemaCheck = (value: unknown, hidden?: Hidden) => string | undefined

/** Throws when the schema refers to a part that it does not have. */
export function compileSchema(definition: object): SchemaCheck {
  // The validator marks the schema that it is given, which may be frozen or shared.
  const schema = structuredClone(composed(definition)) as Schema
  // JSON Schema would let any text through `required`: broken arguments, or an error in place of a result.
  if (schema.required || schema.properties) schema.type ??= "object"
  const parts = dereference(schema)
  for (const part of Object.values(parts)) {
    if (typeof part === "boolean" || part.$ref === undefined || (part.__absolute_ref__ ?? part.$ref) in parts) continue
    throw errorWith(Error, message("mistake_schema_reference", { name: part.$ref }))
  }
  // A pattern can take exponential time on a short text, and `uniqueItems` takes quadratic time.
  const hasPattern = /"(?:pattern|patternProperties|format)":/.test(JSON.stringify(schema))
  return (given, hidden) => {
    const value = hidden ? withStandIns(given, [schema], parts, hidden) : given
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

/** For what `compileSchema` threw. */
export function whyNoSchema(error: unknown): Message {
  const why = errorMessage(error)
  return hasCode(why, "text") ? message("mistake_schema_refused", { words: why.values.text }) : why
}

type Part = Schema | boolean | undefined

/** The keywords that read more of a text or a number than its type and its length, and those that do so of a list. */
const READ_SCALARS = /^(?:const|enum|pattern|format|multipleOf|(?:exclusive)?M..imum)$/i
const READ_WHOLES = /^(?:const|enum|uniqueItems)$/

/** The value with something of the same type and length for each redacted one. It throws if the schema asks for more. */
function withStandIns(value: unknown, given: Part[], parts: Record<string, Part>, hidden: Hidden): unknown {
  if (redactedIn(value).length === 0) return value
  const schemas = new Set(given.filter(isRecord) as Schema[])
  for (const one of schemas) {
    const { allOf = [], anyOf = [], oneOf = [], dependentSchemas = {}, dependencies = {} } = one
    const referred = one.$ref === undefined ? undefined : parts[one.__absolute_ref__ ?? one.$ref]
    const others = [referred, one.not, one.if, one.then, one.else, ...allOf, ...anyOf, ...oneOf]
    for (const other of [...others, ...Object.values(dependentSchemas), ...Object.values(dependencies)])
      if (isRecord(other)) schemas.add(other)
  }
  const keywords = [...schemas].flatMap((one) => Object.keys(one))
  if (keywords.some((name) => (isRedacted(value) ? READ_SCALARS : READ_WHOLES).test(name))) throw new Redacted()
  if (isRedacted(value)) {
    if (keywords.length === 0) return value
    const type = hidden.typeOf(value)
    if (type !== "string") return type === "integer" ? 0 : 0.5
    return keywords.some((name) => name.endsWith("Length")) ? "x".repeat(hidden.size(value)) : value
  }
  const within = (inner: unknown, partsOf: (one: Schema) => unknown[]): unknown =>
    withStandIns(inner, [...schemas].flatMap(partsOf).flat() as Part[], parts, hidden)
  if (Array.isArray(value))
    return value.map((item) =>
      within(item, (one) => [one.items, one.prefixItems, one.contains, one.additionalItems, one.unevaluatedItems]),
    )
  const entries = Object.entries(value as object).map(([name, inner]) => {
    if (isRedacted(name) && keywords.some((one) => /propert|required|dependen/i.test(one))) throw new Redacted()
    const partsOf = (one: Schema): unknown[] => [
      one.properties?.[name] ?? [one.additionalProperties, one.unevaluatedProperties],
      Object.values(one.patternProperties ?? {}),
    ]
    return [name, within(inner, partsOf)]
  })
  return Object.fromEntries(entries)
}
