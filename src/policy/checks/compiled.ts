import { RE2JS } from "re2js"
import { cached } from "../../base/cached.ts"
import type { SchemaCheck } from "../policy.ts"
import { compileSchema } from "../schema-check.ts"

// Keyed by text, since filling in a case's templates makes a new copy of the check for each run.
export const compiledPattern: (pattern: string) => RE2JS = cached((pattern) => RE2JS.compile(pattern))

const schemaFromJson = cached((json) => compileSchema(JSON.parse(json)))

export function compiledSchema(schema: unknown): SchemaCheck {
  return schemaFromJson(JSON.stringify(schema))
}
