import { composed } from "../base/composed.ts"
import { canonicalJson } from "../base/json.ts"
import { toPlain } from "./cel/environment.ts"
import type { Policy } from "./policy.ts"
import type { Scope } from "./scope.ts"
import { keyText } from "./text-keyed-map.ts"

/** The same text for the same value. Scalars compare as text, as the keys of facts do. */
export function identityOf(value: unknown): string {
  return canonicalJson(keyText(value) ?? composed(toPlain(value)))
}

/** Names the business operation of a call: the tool's `operation`, or else all of its arguments. */
export function operationOf(policy: Policy, { tool, args }: { tool: string; args?: unknown }, scope: Scope): string {
  try {
    const named = policy.tools?.get(tool)?.operation?.run(scope)
    if (named !== undefined) return `${tool}\0${identityOf(named)}`
  } catch {
    // A call that lacks what `operation` reads is known by its arguments alone.
  }
  return `${tool}\0${canonicalJson(composed(args))}`
}
