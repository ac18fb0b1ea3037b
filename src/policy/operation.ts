import { composed } from "../base/composed.ts"
import { canonicalJson } from "../base/json.ts"
import { toPlain } from "./cel/environment.ts"
import type { Policy } from "./policy.ts"
import { isReworded } from "./reworded.ts"
import type { Scope } from "./scope.ts"
import { keyText } from "./text-keyed-map.ts"

interface Call {
  tool: string
  args?: unknown
}

/** The same text for the same value. Scalars compare as text, as the keys of facts do. */
export function identityOf(value: unknown): string {
  return canonicalJson(keyText(value) ?? composed(toPlain(value)))
}

/** Names the business operation of a call: the tool's `operation`, or else all of its arguments. */
export function operationOf(policy: Policy, call: Call, context: Scope["context"] = {}): string {
  return `${call.tool}\0${namedOperation(policy, call, context) ?? canonicalJson(composed(call.args))}`
}

/** Whether a call may be the same operation as an earlier one. Without an `operation`, free text does not tell them apart. */
export function mayRepeat(policy: Policy, earlier: Call, call: Call, context: Scope["context"] = {}): boolean {
  if (earlier.tool !== call.tool) return false
  const [one, other] = [earlier, call].map((each) => namedOperation(policy, each, context))
  return one !== undefined && other !== undefined ? one === other : isReworded(earlier.args, call.args)
}

function namedOperation({ tools }: Policy, { tool, args }: Call, context: Scope["context"]): string | undefined {
  try {
    const named = tools?.get(tool)?.operation?.run({ tool, args: composed(args), context } as Scope)
    return named === undefined ? undefined : identityOf(named)
  } catch {
    return undefined // A call that lacks what `operation` reads is known by its arguments alone.
  }
}
