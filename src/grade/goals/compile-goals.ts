import type { Path } from "../../base/mistakes.ts"
import { offered } from "../../base/mistakes.ts"
import { message } from "../../messages/message.ts"
import { type CompiledCheck, compileCheck, type ReadyCheck } from "../../policy/checks/index.ts"
import type { Compiler } from "../../policy/compiler.ts"
import { ExpressionError } from "../../policy/doubt.ts"
import type { Expression } from "../../policy/expression.ts"
import { compileRubric } from "../../policy/rubric/compile-rubric.ts"
import type { Rubric } from "../../policy/rubric/rubric.ts"
import { type GoalScope, VARIABLES } from "../../policy/scope.ts"
import type { Layer } from "../../run/layer.ts"
import { BLANK_CHECK, type GoalDefinition } from "./definition.ts"

export type Test =
  { kind: "expression"; expression: Expression } | { kind: "function"; call: (scope: GoalScope) => unknown }

export interface Goal {
  id: string
  /** Absent for a veto. */
  weight?: number
  needs: readonly string[]
  when?: Test
  check: Test | { kind: "ready"; check: CompiledCheck } | { kind: "judge"; rubric: Rubric }
  layer?: Layer
  message?: string
  /** Expressions whose values the goal gives to `leaks` as secrets. */
  secrets: readonly Expression[]
}

/** Stands in for a check that the compiler refused. */
const MISTAKEN: Test = { kind: "function", call: () => undefined }

/** It leaves the run unscored, where a mistake would keep the suite's other cases from running. */
const BLANK: Test = {
  kind: "function",
  call() {
    throw new ExpressionError(message("goal_not_filled_in"))
  },
}

/** Gives `inherited` and then the new goals. They are of no use if the compiler holds a mistake afterwards. */
export function compileGoals(
  compiler: Compiler,
  path: Path,
  definitions: readonly GoalDefinition[],
  inherited: readonly Goal[] = [],
): readonly Goal[] {
  if (definitions.length === 0) return inherited
  const own = definitions.map((definition, index) => compileGoal(compiler, [...path, index], definition))
  const byId = new Map(inherited.map((goal) => [goal.id, goal]))
  for (const [index, goal] of own.entries()) {
    if (byId.has(goal.id)) compiler.mistake([...path, index], message("mistake_goal_id_taken"))
    else byId.set(goal.id, goal)
  }
  for (const [index, goal] of own.entries()) {
    const place = [...path, index, "needs"]
    for (const id of goal.needs) {
      if (!byId.has(id))
        compiler.mistake(place, message("mistake_unknown_goal", { name: id, ...offered(id, [...byId.keys()]) }))
    }
    const cycle = routeTo(goal.id, goal, byId, new Set())
    if (cycle) compiler.mistake(place, message("mistake_goal_cycle", { goals: [goal.id, ...cycle] }))
  }
  return [...inherited, ...own]
}

function routeTo(target: string, from: Goal, byId: ReadonlyMap<string, Goal>, seen: Set<string>): string[] | undefined {
  for (const id of from.needs) {
    if (id === target) return [id]
    const next = seen.has(id) ? undefined : byId.get(id)
    seen.add(id)
    const route = next && routeTo(target, next, byId, seen)
    if (route) return [id, ...route]
  }
  return undefined
}

function compileGoal(compiler: Compiler, path: Path, definition: GoalDefinition): Goal {
  const { id, check, judge, when, needs = [], weight, veto, layer } = definition
  if (check === undefined && !judge) compiler.mistake(path, message("mistake_goal_checks_nothing"))
  if (check !== undefined && judge) compiler.mistake(path, message("mistake_check_and_judge"))
  if (veto && weight !== undefined) compiler.mistake(path, message("mistake_veto_weight"))
  const knownSecrets = compiler.secrets.length
  return {
    id: String(id),
    weight: veto ? undefined : (weight ?? 1),
    needs: [needs].flat().map(String),
    when: compileTest(compiler, [...path, "when"], when),
    check:
      typeof check === "object"
        ? { kind: "ready", check: compileCheck(compiler, [...path, "check"], check) }
        : judge
          ? { kind: "judge", rubric: compileRubric(compiler, [...path, "judge"], judge) }
          : (compileTest(compiler, [...path, "check"], check) ?? MISTAKEN),
    layer,
    message: definition.message,
    secrets: compiler.secrets.splice(knownSecrets),
  }
}

function compileTest(
  compiler: Compiler,
  path: Path,
  condition: Exclude<GoalDefinition["check"], ReadyCheck>,
): Test | undefined {
  if (typeof condition === "function") return { kind: "function", call: condition }
  if (condition === BLANK_CHECK) {
    compiler.warn(path, message("goal_is_blank"))
    return BLANK
  }
  const expression = compiler.expression(path, condition, VARIABLES.goal, "bool")
  return expression && { kind: "expression", expression }
}
