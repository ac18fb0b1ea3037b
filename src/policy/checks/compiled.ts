import { cached } from "../../base/cached.ts"
import type { SchemaCheck } from "../policy.ts"
import { compileSchema } from "../schema-check.ts"

// Keyed by text, since filling in a case's templates makes a new copy of the check for each run.
const schemaFromJson = cached((json) => compileSchema(JSON.parse(json)))

export function compiledSchema(schema: unknown): SchemaCheck {
  return schemaFromJson(JSON.stringify(schema))
}
