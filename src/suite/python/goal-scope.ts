import { messageOf } from "../../base/errors.ts"
import type { GoalScope } from "../../policy/scope.ts"

/** What a Python goal takes, as data. The other end is `python/src/nofluke/_suite/goal_scope.py`. */
export function partsOf(scope: GoalScope, names: readonly (keyof GoalScope)[]): object {
  const part = (name: keyof GoalScope): unknown =>
    name === "calls" ? scope.calls.map(partlyKnown) : name === "run" ? partlyKnown(scope.run) : scope[name]
  return Object.fromEntries(names.map((name) => [name, part(name)]))
}

/** A field that was not recorded throws when it is read. It must do so in Python too, and not pass for an absent one. */
function partlyKnown(holder: object): object {
  const known: Record<string, unknown> = {}
  const lacks: Record<string, string> = {}
  for (const field of Object.getOwnPropertyNames(holder)) {
    try {
      known[field] = Reflect.get(holder, field)
    } catch (error) {
      lacks[field] = messageOf(error)
    }
  }
  return { known, lacks }
}
