import { effectByName, namesHandover } from "../base/name-meanings.ts"
import type { Policy } from "./policy.ts"

// A best guess at what a tool does, for explaining and grouping runs. Rules use `isWrite`, which does not guess.

/** What the policy says of the tool, or else its name. A tool that a rule guards, and that teaches no fact, writes. */
export function effectOf({ tools, rules, facts }: Policy, tool: string): "read" | "write" | undefined {
  const known = tools?.get(tool)?.effect ?? effectByName(tool)
  if (known) return known
  if ([...facts.values()].some((fact) => fact.tools.has(tool))) return "read"
  return rules.some(({ before }) => before !== "*" && before.has(tool)) ? "write" : undefined
}

/** To hand over is one of several ways to decline. */
export function isHandover(policy: Policy, tool: string): boolean {
  return namesHandover(tool) && !policy.toolNames.has(tool)
}

/** Where the policy names no write, a tool may be one unless something says that it reads. */
export function isAction(policy: Policy, tool: string): boolean {
  if (isHandover(policy, tool)) return false
  const namesWrites = (): boolean =>
    policy.tools !== undefined || [...policy.toolNames].some((name) => effectOf(policy, name) === "write")
  return (effectOf(policy, tool) ?? (namesWrites() ? "read" : "write")) === "write"
}
