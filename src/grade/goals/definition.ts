import * as z from "zod"
import { type ReadyCheck, readyCheckShape } from "../../policy/checks/index.ts"
import { type RubricDefinition, rubricShape } from "../../policy/rubric/compile-rubric.ts"
import type { Data, GoalScope } from "../../policy/scope.ts"
import { expressionShape } from "../../policy/shapes.ts"
import { LAYERS, type Layer } from "../../run/layer.ts"

/** YAML reads `id: 7` as a number. */
export const idShape = z.union([z.string().min(1), z.int()], "must be text.")

/** The `check` that `promote` writes where it does not know the right outcome. No run meets it. */
export const BLANK_CHECK = "<what a right run does>"

export const goalShape = z.strictObject({
  id: idShape,
  check: z
    .union([expressionShape, readyCheckShape], "must be an expression, a function or a ready-made check.")
    .describe("An expression over before, world, vars, output and run, or a ready-made check.")
    .optional(),
  judge: rubricShape.describe("A yes/no question for a model, in place of `check`.").optional(),
  when: expressionShape.describe("Whether the goal applies.").optional(),
  needs: z
    .union([idShape, z.array(idShape)], "must be a goal's id, or a list of them.")
    .describe("The goal is left out when one of these was missed or left out.")
    .optional(),
  weight: z.number().positive().describe("The default is 1.").optional(),
  veto: z.boolean().describe("Missing the goal fails the run with a score of 0. A veto has no weight.").optional(),
  layer: z.enum(LAYERS).describe("The part of the agent that a miss points to.").optional(),
  message: z.string().describe("Advice, shown with each miss.").optional(),
})

/** A CEL expression, or a function that gives true or false. */
export type GoalCondition<World = Data> = string | boolean | ((scope: GoalScope<World>) => boolean | Promise<boolean>)

/** `score`, from 0 to 1, is the share of its weight that a missed goal still earns. */
export type GoalAnswer = boolean | { pass: boolean; score?: number; reason?: string }

/** A function may also assert, and return nothing. */
// biome-ignore lint/suspicious/noConfusingVoidType: a function with no `return` gives void, which `undefined` does not accept
type GoalFunction<World> = (scope: GoalScope<World>) => GoalAnswer | void | Promise<GoalAnswer | void>

export interface GoalDefinition<World = Data> {
  id: string | number
  check?: string | boolean | GoalFunction<World> | ReadyCheck
  judge?: RubricDefinition
  when?: GoalCondition<World>
  needs?: string | number | (string | number)[]
  weight?: number
  veto?: boolean
  layer?: Layer
  message?: string
}
