import { RE2JS } from "re2js"

const CACHE_SIZE = 500
const compiled = new Map<string, RE2JS>()

/** Whether the RE2 pattern matches anywhere in the text, in time linear in the text. */
export function regex(text: string, pattern: string): boolean {
  if (typeof text !== "string") throw new TypeError("regex needs text to search")
  let program = compiled.get(pattern)
  if (!program) {
    // A pattern may be built from a run's data, so there is no bound on how many there are.
    if (compiled.size >= CACHE_SIZE) compiled.clear()
    program = RE2JS.compile(pattern)
    compiled.set(pattern, program)
  }
  return program.test(text)
}
