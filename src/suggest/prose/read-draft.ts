import * as z from "zod"
import { checkShape } from "../../base/check-shape.ts"
import { messageOf } from "../../base/errors.ts"
import { isRecord } from "../../base/json.ts"
import { subjectIn } from "../../base/mistakes.ts"
import { partsOf, type Reply } from "../../judge/read-reply.ts"
import type { PolicyDefinition } from "../../policy/definition.ts"

/** What a model wrote for one clause. The compiler has yet to check what is inside. */
export interface ClauseDraft extends Required<Pick<PolicyDefinition, "facts" | "rules" | "tests">> {
  /** Why the clause, or a part of it, cannot be checked. */
  unchecked?: string
}

const entry = z.record(z.string(), z.unknown())
const draftShape = z.strictObject({
  facts: entry.optional(),
  rules: z.array(entry).max(10).optional(),
  tests: z.array(entry).max(40).optional(),
  unchecked: z.string().max(1000).optional(),
})

const FACT_NAME = /^[A-Za-z]\w*$/

/** Models write null for a key that they leave out. */
function withoutNulls<Value>(value: Value): Value {
  return isRecord(value)
    ? (Object.fromEntries(Object.entries(value).filter(([, one]) => one !== null)) as Value)
    : value
}

/** Gives the draft in a reply, with or without thinking, fences and words around it; or else its errors. */
export function readDraft(reply: Reply): ClauseDraft | string[] {
  const parts = partsOf(reply)
  if ("kind" in parts) return [parts.reason]
  const { text, objects } = parts
  const [only, ...others] = objects
  if (!only) return ["The reply holds no whole JSON object."]
  let value: unknown
  try {
    value = withoutNulls(JSON.parse(text.slice(only.start, only.end)))
  } catch (error) {
    return [`The reply is not valid JSON: ${messageOf(error)}.`]
  }
  if (others.length > 0) return ["The reply holds several JSON objects. Give one, for this clause alone."]
  const mistakes = checkShape(draftShape, value, subjectIn(value, "the draft"))
  if (mistakes.length > 0) return mistakes.map(({ message }) => message)

  const { facts = {}, rules = [], tests = [], unchecked = "" } = value as Partial<ClauseDraft>
  const badName = Object.keys(facts).find((name) => !FACT_NAME.test(name))
  if (badName !== undefined) return [`The fact "${badName}" needs a name of ASCII letters, digits and underscores.`]
  const why = unchecked.trim() || undefined
  if (rules.length > 0)
    return { facts, rules: rules.map(withoutNulls), tests: tests?.map(withoutNulls) ?? [], unchecked: why }
  if (why) return { facts: {}, rules: [], tests: [], unchecked: why }
  return ['The draft skips the clause. Give "rules", or say under "unchecked" why it cannot be checked.']
}
