import { isRecord } from "../base/json.ts"
import type { Doubt, Doubts } from "./doubt.ts"
import { type Hidden, veiled } from "./hidden.ts"
import { NoEvidence, type Scope, type Variable } from "./scope.ts"
import { TextKeyedMap } from "./text-keyed-map.ts"

/** The scope as a function sees it: a fact with a key is an object, where CEL has a map. */
export function scopeForFunctions(scope: Scope & { hidden?: Hidden }, doubts: Doubts = {}): Scope {
  return new Proxy(scope, {
    get(_, name: keyof Scope) {
      const value = name === "facts" || name === "seen" ? asObjects(scope[name]) : scope[name]
      return unlessInDoubt(scope.hidden ? veiled(value) : value, doubts[name as Variable])
    },
  })
}

/** What a function does with a value cannot be seen, so it may not read one that is in doubt. */
export function unlessInDoubt(value: unknown, doubt: Doubt | undefined): unknown {
  if (!doubt) return value
  const refuse = (): never => {
    throw new NoEvidence(doubt.reason)
  }
  const { fields } = doubt
  if (!fields || !isRecord(value)) return refuse()
  return new Proxy(value, { get: (_, name: string) => (fields.includes(name) ? refuse() : value[name]) })
}

function asObjects(facts: Record<string, unknown>): Record<string, unknown> {
  return new Proxy(facts, {
    get(_, name: string) {
      const value = facts[name]
      return value instanceof TextKeyedMap ? value.asObject() : value
    },
    // Reading the value makes `"customer" in facts` throw on a fact in doubt, as `facts.customer` does.
    has: (_, name: string) => facts[name] !== undefined,
    ownKeys: () => Object.keys(facts).filter((name) => facts[name] !== undefined),
  })
}
