import { didYouMean, suggestOrList } from "../../base/did-you-mean.ts"
import type { Path } from "../../base/mistakes.ts"
import { compileGoals } from "../../grade/goals/compile-goals.ts"
import type { Standard } from "../../grade/grade-run.ts"
import { withRules } from "../../policy/compile-policy.ts"
import type { Compiler } from "../../policy/compiler.ts"
import { compileRequirements } from "../../policy/rubric/compile-rubric.ts"
import type { TextsFor } from "../../policy/rubric/rubric.ts"
import { compilePerturbation, type Perturbation } from "../perturb/compile-perturbation.ts"
import { checkAnswers, toolsIn } from "../playback/compile-recording.ts"
import type { Case } from "../suite.ts"
import type { SuiteDocument } from "./read-suite.ts"
import { scenarioOf, turnsOf } from "./scenario.ts"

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
  const sharedIds = uniqueIds(
    compiler,
    shared.map(({ perturbation }) => perturbation),
    new Set(),
  )

  const cases = suite.cases.map((own, index): Case => {
    const path = ["cases", index]
    const id = String(own.id)
    if (ids.has(id)) compiler.mistake([...path, "id"], "is also the id of an earlier case. Rename it.")
    ids.add(id)
    const perturbations = (own.perturb ?? []).map((definition, at) => {
      const place = [...path, "perturb", at]
      if (definition.cases !== undefined)
        compiler.mistake([...place, "cases"], "is only for the suite's perturbations.")
      return compilePerturbation(compiler, place, definition, [...tools, ...toolsIn(own)])
    })
    if (perturbations.length > 0) uniqueIds(compiler, perturbations, new Set(sharedIds))
    const inherits = own.inherit !== false
    if (!inherits && !hasGoals(own))
      compiler.mistake(path, "has `inherit: false` and no goal, so it could never pass. Add `goals`.")
    const policy = withRules(standard.policy, compiler, [...path, "rules"], own.rules)
    for (const rule of [own.needsRules ?? []].flat()) {
      const known = policy.rules.map((one) => one.id)
      if (known.includes(rule)) continue
      const advice = didYouMean(rule, known) || " Give the suite the `policy` that has it."
      compiler.mistake(
        [...path, "needsRules"],
        `names the rule "${rule}", which the suite lacks, so the case could not fail.${advice}`,
      )
    }
    return {
      id,
      source: own.source,
      ...(onlyApart && inherits && { processOnly: true }),
      tags: own.tags === undefined ? undefined : [...new Set([own.tags].flat().map(String))],
      scenario: scenarioOf(compiler, path, own, suite),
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
    if (only?.size === 0) compiler.mistake(place, "is empty, so it applies to nothing.")
    for (const id of only ?? []) {
      if (!ids.has(id))
        compiler.mistake(place, `names an unknown case "${id}".${suggestOrList(id, [...ids].slice(0, 20))}`)
    }
  }
  return cases
}

function joined(shared: TextsFor | undefined, own: TextsFor | undefined): TextsFor | undefined {
  return shared && own ? (run) => [...shared(run), ...own(run)] : (shared ?? own)
}

function uniqueIds(compiler: Compiler, perturbations: readonly Perturbation[], ids: Set<string>): Set<string> {
  for (const { id, path } of perturbations) {
    if (ids.has(id)) compiler.mistake(path, "has the id of an earlier perturbation. Rename it.")
    ids.add(id)
  }
  return ids
}
