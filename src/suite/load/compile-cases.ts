import { parseDuration } from "../../base/duration.ts"
import type { Message } from "../../base/message.ts"
import type { Path } from "../../base/mistakes.ts"
import { offered } from "../../base/mistakes.ts"
import { nearest } from "../../base/wording.ts"
import { compileGoals } from "../../grade/goals/compile-goals.ts"
import type { Standard } from "../../grade/grade-run.ts"
import { message } from "../../messages/message.ts"
import { withRules } from "../../policy/compile-policy.ts"
import type { Compiler } from "../../policy/compiler.ts"
import { textsIn } from "../../policy/functions/leaks.ts"
import { compileRequirements } from "../../policy/rubric/compile-rubric.ts"
import type { TextsFor } from "../../policy/rubric/rubric.ts"
import type { SimulatedUserDefinition } from "../agents/definition.ts"
import type { CaseDefinition } from "../definition.ts"
import { compilePerturbation, type Perturbation } from "../perturbation.ts"
import {
  type CaseScope,
  NO_OTHER_ACTION,
  NOT_AGAIN,
  type RecordedCall,
  type Recording,
  UNFILLED,
} from "../playback/recording.ts"
import type { Case, Scenario, Turn } from "../suite.ts"
import { compileExpected } from "./compile-expected.ts"
import type { SuiteDocument } from "./read-suite.ts"

export function compileCases(compiler: Compiler, suite: SuiteDocument["definition"], standard: Standard): Case[] {
  const tools = Object.keys(suite.tools ?? {})
  const ids = new Set<string>()
  turnsOf(compiler, [], suite)
  checkAnswers(compiler, ["stubs"], suite.stubs)
  const hasGoals = (own: { goals?: unknown[] }): boolean => Boolean(own.goals?.length)
  const asksOutcome = hasGoals(suite) || suite.cases.some((own) => own.inherit !== false && hasGoals(own))
  const onlyApart = !asksOutcome && suite.cases.some(hasGoals)
  const shared = (suite.perturb ?? []).map((definition, at) => ({
    perturbation: compilePerturbation(compiler, ["perturb", at], definition, tools),
    only: definition.cases === undefined ? undefined : new Set([definition.cases].flat().map(String)),
  }))
  const sharedIds = new Set<string>()
  for (const { perturbation } of shared) claimId(compiler, perturbation, sharedIds)

  const cases = suite.cases.map((own, index): Case => {
    const path = ["cases", index]
    const id = String(own.id)
    if (ids.has(id)) compiler.mistake([...path, "id"], message("mistake_case_id_taken"))
    ids.add(id)
    const perturbations = (own.perturb ?? []).map((definition, at) => {
      const place = [...path, "perturb", at]
      if (definition.cases !== undefined)
        compiler.mistake([...place, "cases"], message("mistake_only_suite_perturbations"))
      return compilePerturbation(compiler, place, definition, [...tools, ...toolsIn(own)])
    })
    const taken = new Set(sharedIds)
    for (const perturbation of perturbations) claimId(compiler, perturbation, taken)
    const inherits = own.inherit !== false
    if (!inherits && !hasGoals(own)) compiler.mistake(path, message("mistake_case_without_goal"))
    const policy = withRules(standard.policy, compiler, [...path, "rules"], own.rules)
    for (const rule of [own.needsRules ?? []].flat()) {
      const known = policy.rules.map((one) => one.id)
      if (known.includes(rule)) continue
      compiler.mistake(
        [...path, "needsRules"],
        message("mistake_rule_lacking", { rule, nearest: nearest(rule, known) }),
      )
    }
    return {
      id,
      source: own.source,
      ...(onlyApart && inherits && { processOnly: true }),
      tags: own.tags === undefined ? undefined : [...new Set([own.tags].flat().map(String))],
      scenario: scenarioOf(compiler, path, own, suite),
      expected: compileExpected(compiler, [...path, "expected"], own.expected, { ...suite.vars, ...own.vars }),
      standard: {
        ...standard,
        // A lower mark would let the run that the case was promoted from pass on its other goals.
        ...(own.source && !inherits && { passAt: undefined }),
        requirements: joined(
          inherits ? standard.requirements : undefined,
          compileRequirements(compiler, [...path, "requirements"], own.requirements),
        ),
        goals: compileGoals(compiler, [...path, "goals"], own.goals ?? [], inherits ? standard.goals : []),
        policy,
      },
      perturbations: [
        ...shared.flatMap(({ perturbation, only }) => ((only?.has(id) ?? inherits) ? perturbation : [])),
        ...perturbations,
      ],
    }
  })

  for (const { perturbation, only } of shared) {
    const place: Path = [...perturbation.path, "cases"]
    if (only?.size === 0) compiler.mistake(place, message("mistake_applies_to_nothing"))
    for (const id of only ?? []) {
      if (!ids.has(id))
        compiler.mistake(place, message("mistake_unknown_case", { name: id, ...offered(id, [...ids].slice(0, 20)) }))
    }
  }
  return cases
}

function joined(shared: TextsFor | undefined, own: TextsFor | undefined): TextsFor | undefined {
  return shared && own ? (run) => [...shared(run), ...own(run)] : (shared ?? own)
}

function claimId(compiler: Compiler, { id, path }: Perturbation, taken: Set<string>): void {
  if (taken.has(id)) compiler.mistake(path, message("mistake_perturbation_id_taken"))
  taken.add(id)
}

type Shared = Pick<CaseDefinition, "input" | "turns" | "confirm" | "user" | "vars" | "context" | "stubs">

function scenarioOf(compiler: Compiler, path: Path, own: CaseDefinition, suite: Shared): Scenario {
  const turns = turnsOf(compiler, path, own) ?? turnsOf(undefined, [], suite) ?? []
  const defaults: Shared = own.inherit === false ? {} : suite
  const merged = { ...userOf(suite), ...userOf(own) }
  // A suite may name only the model, for those of its cases that give instructions.
  const user = own.user !== undefined || userOf(defaults)?.instructions !== undefined ? merged : undefined
  for (const key of user ? (["model", "instructions"] as const) : []) {
    if (merged[key] === undefined) compiler.mistake([...path, "user"], message("mistake_user_lacks", { key }))
  }
  if (turns.length === 0 && !user) compiler.mistake(path, message("mistake_says_nothing"))
  return {
    turns,
    confirm: own.confirm ?? defaults.confirm,
    user,
    vars: { ...suite.vars, ...own.vars },
    context: { ...suite.context, ...own.context },
    world: own.world,
    recording: compileRecording(compiler, path, own, suite.stubs ?? []),
  }
}

function turnsOf(compiler: Compiler | undefined, path: Path, { input, turns }: Shared): Turn[] | undefined {
  if (input !== undefined && turns) compiler?.mistake(path, message("mistake_input_and_turns"))
  return (turns ?? (input === undefined ? undefined : [input]))?.map((turn) =>
    typeof turn === "object"
      ? {
          say: String(turn.say),
          ...(turn.after && { after: parseDuration(turn.after) }),
          ...(turn.verbatim && { verbatim: true }),
        }
      : { say: String(turn) },
  )
}

function userOf({ user }: Shared): SimulatedUserDefinition | undefined {
  return typeof user === "string" ? { instructions: user } : user
}

/** `shared` are the suite's stubs, which come after the case's own. */
export function compileRecording(
  compiler: Compiler,
  path: Path,
  definition: CaseDefinition,
  shared: readonly RecordedCall[] = [],
): Recording | undefined {
  const { recorded, stubs } = definition
  if (!recorded && !stubs) return undefined
  checkAnswers(compiler, [...path, "recorded"], recorded)
  checkAnswers(compiler, [...path, "stubs"], stubs)
  return { calls: recorded ?? [], stubs: [...(stubs ?? []), ...shared], scope: scopeOf(definition) }
}

function scopeOf({ goals = [], input, turns, context, needsRules }: CaseDefinition): CaseScope {
  const textOf = (data: unknown): string => textsIn(data).join("\n")
  const checksOf = (some: typeof goals): string =>
    textOf(
      some.flatMap(({ check, when }) => [check, when]).map((one) => (typeof one === "function" ? String(one) : one)),
    )
  return {
    goals: checksOf(goals.filter(({ id }) => id !== NO_OTHER_ACTION && id !== NOT_AGAIN)),
    bound: checksOf(goals.filter(({ id }) => id === NO_OTHER_ACTION)),
    told: textOf([input, turns, context]),
    rules: [needsRules ?? []].flat(),
  }
}

function checkAnswers(compiler: Compiler, path: Path, calls?: readonly RecordedCall[] | null): void {
  for (const [at, { tool, result, error }] of (calls ?? []).entries()) {
    const refuse = (reason: Message): void => compiler.mistake([...path, at], reason)
    if (result === UNFILLED) refuse(message("mistake_answer_unfilled", { mark: UNFILLED, tool }))
    else if (result === undefined && error === undefined) refuse(message("mistake_answer_lacking", { tool }))
    else if (result !== undefined && error !== undefined) refuse(message("mistake_answer_twice", { tool }))
  }
}

export function toolsIn({ recorded, stubs }: Pick<CaseDefinition, "recorded" | "stubs">): string[] {
  return [...(recorded ?? []), ...(stubs ?? [])].map(({ tool }) => tool)
}
