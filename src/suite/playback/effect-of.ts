import { effectByName } from "../../base/name-meanings.ts"
import type { Policy } from "../../policy/policy.ts"

/** What the policy says of the tool, or else its name. A tool that a rule guards, and that teaches no fact, writes. */
export function effectOf({ tools, rules, facts }: Policy, tool: string): "read" | "write" | undefined {
  const known = tools?.get(tool)?.effect ?? effectByName(tool)
  if (known) return known
  if ([...facts.values()].some((fact) => fact.tools.has(tool))) return "read"
  return rules.some(({ before }) => before !== "*" && before.has(tool)) ? "write" : undefined
}
