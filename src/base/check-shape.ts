import type * as z from "zod"
import { asText, isRecord } from "./json.ts"
import type { Message, Worded } from "./message.ts"
import { baseMessage, baseText, baseWorded } from "./mistake-texts.ts"
import { type Mistake, mistakeOf, offered, type Path, type Subject } from "./mistakes.ts"

const PACKED = "\0"

/** Zod carries only text, so messages pass through it as JSON. `checkShape` takes them out again. */
export function packed(...reasons: Worded[]): string {
  return PACKED + JSON.stringify(reasons)
}

function unpacked({ message }: z.core.$ZodIssue): (Worded | string)[] {
  return message.startsWith(PACKED) ? JSON.parse(message.slice(PACKED.length)) : [message]
}

/** Checks a value against a schema, in the user's terms. */
export function checkShape(schema: z.ZodType, value: unknown, subject: Subject): Mistake[] {
  if (schema.safeParse(value).success) return []
  const { error } = schema.safeParse(value, { error: (issue) => packed(...[reasonsOf(issue)].flat()) })
  return (error?.issues ?? []).flatMap((issue) => mistakesOf(issue, [], subject))
}

function mistakesOf(issue: z.core.$ZodIssue, base: Path, subject: Subject): Mistake[] {
  const path = [...base, ...issue.path]
  const meant =
    issue.code === "invalid_union" ? issue.errors.find((branch) => !branch.some(isOfAnotherType)) : undefined
  if (meant) return meant.flatMap((inner) => mistakesOf(inner, path, subject))
  const keys = issue.code === "unrecognized_keys" ? issue.keys : []
  return unpacked(issue).map((reason, at) => mistakeOf([...path, ...keys.slice(at, at + 1)], subject(path), reason))
}

function isOfAnotherType(issue: z.core.$ZodIssue): boolean {
  return issue.path.length === 0 && ["invalid_type", "invalid_union", "custom"].includes(issue.code)
}

function reasonsOf(issue: z.core.$ZodRawIssue): Worded | Worded[] {
  if (issue.input === undefined) return baseWorded("shape_missing")
  const found = foundAs(issue.input)
  switch (issue.code) {
    case "unrecognized_keys": {
      const known = Object.keys((issue.inst as z.ZodObject).shape)
      return issue.keys.map((key) => baseWorded("shape_unknown_key", { key, ...offered(key, known) }))
    }
    case "invalid_value":
      return baseWorded("shape_other_value", { found, ...offered(asText(issue.input), issue.values.map(String)) })
    case "invalid_type":
      return baseWorded("shape_other_type", { type: issue.expected, found })
    case "too_small":
      return issue.origin === "number"
        ? baseWorded(issue.inclusive ? "shape_at_least" : "shape_above", { limit: Number(issue.minimum) })
        : baseWorded("shape_empty")
    case "too_big":
      return baseWorded("shape_at_most", { limit: Number(issue.maximum) })
    default:
      return baseWorded("shape_other_value", { found, choices: [] })
  }
}

function foundAs(value: unknown): Message {
  if (value === null) return baseMessage("shape_found_nothing")
  if (Array.isArray(value)) return baseMessage("shape_found_list")
  if (isRecord(value)) return baseMessage("shape_found_map")
  if (typeof value === "function") return baseMessage("shape_found_function")
  if (typeof value !== "string") return baseMessage("as_written", { shown: String(value) })
  return baseMessage("as_written", { shown: JSON.stringify(value.length > 80 ? `${value.slice(0, 79)}…` : value) })
}

export function kindOf(value: unknown): string {
  return baseText(foundAs(value))
}

export { TYPE_NAMES } from "./mistake-texts.ts"
