import { RE2JS } from "re2js"
import type { SchemaCheck } from "../policy.ts"
import { compileSchema } from "../schema-check.ts"

const CACHE_SIZE = 500

/** Keyed by text, since filling in a case's templates makes a new copy of the check for each run. */
function cached<T>(compile: (source: string) => T): (source: string) => T {
  const cache = new Map<string, T>()
  return (source) => {
    let compiled = cache.get(source)
    if (compiled === undefined) {
      if (cache.size >= CACHE_SIZE) cache.clear()
      compiled = compile(source)
      cache.set(source, compiled)
    }
    return compiled
  }
}

export const compiledPattern: (pattern: string) => RE2JS = cached((pattern) => RE2JS.compile(pattern))

const schemaFromJson = cached((json) => compileSchema(JSON.parse(json)))

export function compiledSchema(schema: unknown): SchemaCheck {
  return schemaFromJson(JSON.stringify(schema))
}
