import { basename } from "node:path"
import { parseDuration } from "../../base/duration.ts"
import { InputError } from "../../base/errors.ts"
import { offered, subjectIn } from "../../base/mistakes.ts"
import { fingerprint } from "../../config/fingerprint.ts"
import { loadPolicy } from "../../config/policy-file.ts"
import { besideFile, type UserDocument } from "../../config/read-document.ts"
import { refuseSome } from "../../config/shapes.ts"
import { compileGoals } from "../../grade/goals/compile-goals.ts"
import { rubricsOf } from "../../grade/judging/check-plan.ts"
import { message } from "../../messages/message.ts"
import { compilePolicy, compilerFor, withRules } from "../../policy/compile-policy.ts"
import { NO_POLICY, type Policy } from "../../policy/policy.ts"
import { compileRequirements } from "../../policy/rubric/compile-rubric.ts"
import type { Case, Suite } from "../suite.ts"
import { compileTool, type WorldTool } from "../tools.ts"
import { setUp } from "../trial/set-up.ts"
import { compileCases, toolsIn } from "./compile-cases.ts"
import { readSuite } from "./read-suite.ts"

/**
 * Reads, checks and compiles a suite. Whatever can be known to be wrong is refused here, before anything runs.
 * `policy` serves a suite that has none of its own.
 */
export async function loadSuite(
  file: string,
  read?: UserDocument,
  { forReplay = false, policy = NO_POLICY }: { forReplay?: boolean; policy?: Policy } = {},
): Promise<Suite> {
  const { definition, realWorld, locate, subject, files, warnings } = await readSuite(file, read, forReplay)
  const policyFile = typeof definition.policy === "string" ? besideFile(file, definition.policy) : undefined
  const given = policyFile
    ? await loadPolicy(policyFile)
    : definition.policy
      ? compilePolicy(definition.policy, (path) => locate(["policy", ...path]))
      : policy

  const compiler = compilerFor(given, subject)
  const tools = new Map(
    Object.entries(definition.tools ?? {}).map(([name, tool]) => [
      name,
      compileTool(compiler, name, tool, realWorld !== undefined),
    ]),
  )
  const standard = {
    policy: withRules(given, compiler, ["rules"], definition.rules),
    goals: compileGoals(compiler, ["goals"], definition.goals ?? []),
    passAt: definition.passAt,
    requirements: compileRequirements(compiler, ["requirements"], definition.requirements),
    tools: tools.size > 0 ? [...tools].map(toolLine) : undefined,
  }
  const cases = compileCases(compiler, definition, standard)
  const declared = [...tools.keys(), ...(given.tools?.keys() ?? [])]
  const recorded = declared.length > 0 && cases.some(({ scenario }) => scenario.recording)
  const replayed = recorded ? [...given.toolNames, ...[definition, ...definition.cases].flatMap(toolsIn)] : []
  compiler.verifyCheckedTools(new Set([...declared, ...replayed]))
  const hasGoals = cases.some((one) => one.standard.goals?.length)
  const hasRules = cases.some((one) => one.standard.policy.rules.length > 0)
  if (!hasGoals && !hasRules && !forReplay) compiler.mistake([], message("mistake_suite_checks_nothing"))
  const rubrics = cases.flatMap((one) => rubricsOf(one.standard))
  if (cases.some((one) => one.standard.requirements) && !rubrics.some(({ about }) => about === "plans"))
    compiler.warn([], message("requirements_unread"))
  const [agents, { noOutsideEffects: harmless = [] }] = [Object.keys(definition.agents), definition]
  const withoutOutsideEffects = new Set(harmless === true ? agents : harmless || [])
  for (const name of withoutOutsideEffects)
    if (!agents.includes(name))
      compiler.mistake(["noOutsideEffects"], message("mistake_unknown_agent", { name, ...offered(name, agents) }))
  refuseSome(compiler.mistakes, locate)

  const toolContent = [...tools].map(([name, { inputSchema }]) => {
    const tool = definition.tools?.[name]
    return [name, typeof tool === "function" ? tool : { ...tool, input: inputSchema }]
  })
  const { trials = 1, concurrency = 4, timeout = "5m", maxSteps = 100, seed = 0 } = definition
  const now = definition.now === undefined ? undefined : Date.parse(definition.now)
  const suite: Suite = {
    name: definition.name ?? basename(file).replace(/(?:\.eval)?\.\w+$/, ""),
    file,
    hasPolicy: definition.policy !== undefined,
    policyFile,
    dataFiles: policyFile ? [policyFile, ...files] : files,
    wholePolicy: {
      ...wholePolicy(standard.policy, cases),
      checkedTools: new Set([...(given.checkedTools ?? []), ...compiler.checkedTools.keys()]),
    },
    standard,
    hasGoals,
    hasRubrics: rubrics.length > 0,
    judge: definition.judge,
    world: definition.world,
    realWorld,
    tools,
    agents: new Map(Object.entries(definition.agents)),
    withoutOutsideEffects,
    cases,
    caseOf(own) {
      const alone = { ...definition, perturb: [], cases: [own] }
      const apart = compilerFor(given, subjectIn(alone, "the suite"))
      const [compiled] = compileCases(apart, alone, standard)
      refuseSome(apart.mistakes, () => file)
      return compiled as Case
    },
    settings: { trials, concurrency, timeout: parseDuration(timeout), maxSteps, now, seed },
    gate: definition.gate ?? {},
    fingerprint: fingerprint([
      definition.world,
      toolContent,
      ...(realWorld ? [{ ...realWorld, seed: undefined }] : []),
    ]),
    warnings: [...warnings, ...given.warnings, ...compiler.placedWarnings("suite", definition, locate)],
  }

  for (const [index, one] of cases.entries()) {
    for (const perturbation of [undefined, ...one.perturbations]) {
      if (!perturbation && !JSON.stringify([one.scenario.turns, one.scenario.user]).includes("{{")) continue
      try {
        await setUp(suite, { case: one, perturbation, trial: 0 })
      } catch (error) {
        if (!(error instanceof InputError)) throw error
        const path = perturbation?.path ?? ["cases", index]
        compiler.mistake(path, { message: `${path[0] === "cases" ? "" : `in case "${one.id}" `}${error.message}` })
        if (!perturbation) break
      }
    }
  }
  refuseSome(compiler.mistakes, locate)
  return suite
}

function toolLine([name, { description, inputSchema }]: [string, WorldTool]): string {
  return `${name}(${Object.keys(inputSchema.properties ?? {}).join(", ")})${description ? `: ${description}` : ""}`
}

function wholePolicy(shared: Policy, cases: readonly Case[]): Policy {
  const policies = [...new Set([shared, ...cases.map(({ standard }) => standard.policy)])]
  const rules = new Map(policies.flatMap(({ rules }) => rules.map((rule) => [rule.id, rule] as const)))
  return {
    ...shared,
    rules: [...rules.values()],
    toolNames: new Set(policies.flatMap(({ toolNames }) => [...toolNames])),
  }
}
