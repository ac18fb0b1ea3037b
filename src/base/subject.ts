import { valueAt } from "./data-path.ts"
import type { Path } from "./mistakes.ts"

/** The sections of a document whose entries have names, and what one entry is called. */
const ENTRIES = new Map([
  ["agents", "agent"],
  ["cases", "case"],
  ["facts", "fact"],
  ["goals", "goal"],
  ["perturb", "perturbation"],
  ["rules", "rule"],
  ["tools", "tool"],
])

/** Names a path as a user thinks of it, such as `"weight" of goal "refunded" of case "own-order"`. */
export function subjectIn(root: unknown, whole: string): (path: Path) => string {
  return (path) => {
    const owners: string[] = []
    let at = 0
    for (; at + 1 < path.length && ENTRIES.has(String(path[at])); at += 2) {
      const key = path[at + 1]
      const id = typeof key === "string" ? key : valueAt(root, [...path.slice(0, at + 2).map(String), "id"])
      const name = typeof id === "string" || typeof id === "number" ? `"${id}"` : Number(key) + 1
      owners.unshift(`${ENTRIES.get(String(path[at]))} ${name}`)
    }
    const inner = path.slice(at).filter((part) => typeof part === "string")
    return [...(inner.length > 0 ? [`"${inner.join(".")}"`] : []), ...owners].join(" of ") || whole
  }
}
