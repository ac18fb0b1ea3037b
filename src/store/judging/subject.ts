import { canonicalJson } from "../../base/json.ts"
import type { Run } from "../../run/run.ts"
import { digest } from "../codec.ts"

/** Stored labels are found by these, so the list may never change. */
const SAID_AND_DONE = ["kind", "text", "tool", "args", "result", "status", "query", "documents"]

/** What a label is about. A suite gives each evaluation the same ids, so it takes the content too to name a run. */
export function subjectOf({ id, system, steps }: Run): string {
  const content = steps.map((step) => SAID_AND_DONE.map((key) => (step as unknown as Record<string, unknown>)[key]))
  return digest(canonicalJson([id, system, content]))
}
