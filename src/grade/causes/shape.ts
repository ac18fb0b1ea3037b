import { hash } from "node:crypto"
import { canonicalJson } from "../../base/json.ts"
import { isAction } from "../../policy/effects.ts"
import type { Grade } from "../../run/grade.ts"
import type { ToolStep } from "../../run/run.ts"
import type { Played } from "../run-end.ts"

/** What runs that went alike have in common. Ids, wording and the route do not count. */
export interface Shape {
  /** The tools by which it changed something, sorted. */
  actions: string[]
  hasCalls: boolean
  /** What a judge found that the person wanted. */
  intent?: string
}

/** The calls by which a run changed something. */
export function actionsOf({ run, endings, state }: Played): ToolStep[] {
  return run.steps
    .filter((step) => step.kind === "tool")
    .filter((step) => isAction(state.policy, step.tool) && endings.get(step)?.status === "ok")
}

export function shapeOf(played: Played, { judgements }: Pick<Grade, "judgements">): Shape {
  const intent = judgements?.find((one) => one.intent)?.intent
  return {
    actions: [...new Set(actionsOf(played).map(({ tool }) => tool))].sort(),
    hasCalls: played.run.steps.some((step) => step.kind === "tool"),
    ...(intent !== undefined && { intent }),
  }
}

/** Promoted cases hold a key that is made from these words, so they can never change or be translated. */
export function describeShape({ actions, hasCalls }: Shape): string {
  if (actions.length > 0) return `It called ${actions.join(", ")}.`
  return hasCalls ? "It changed nothing." : "It called no tool."
}

export function keyOfKind(description: string, ...more: unknown[]): string {
  return hash("sha256", canonicalJson([description, ...more])).slice(0, 8)
}
