import type { ToolStep } from "./run.ts"

/** Whether a guard enforced the policy on the call. Only such a guard asks the user, and records the answer. */
export function isGuarded({ guard }: Pick<ToolStep, "guard">): boolean {
  return guard !== undefined && !guard.shadow
}
