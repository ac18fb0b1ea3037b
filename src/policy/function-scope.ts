import type { Scope } from "./scope.ts"
import { TextKeyedMap } from "./text-keyed-map.ts"

/** The scope as a function sees it: a fact with a key is an object, where CEL has a map. */
export function scopeForFunctions(scope: Scope): Scope {
  return new Proxy(scope, {
    get: (_, name: keyof Scope) => (name === "facts" || name === "seen" ? asObjects(scope[name]) : scope[name]),
  })
}

function asObjects(facts: Record<string, unknown>): Record<string, unknown> {
  return new Proxy(facts, {
    get(_, name: string) {
      const value = facts[name]
      return value instanceof TextKeyedMap ? value.asObject() : value
    },
    // Reading the value makes `"customer" in facts` throw on a fact in doubt, as `facts.customer` does.
    has: (_, name: string) => facts[name] !== undefined,
  })
}
