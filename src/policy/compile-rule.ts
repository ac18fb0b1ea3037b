import type { Path } from "../base/mistakes.ts"
import type { Layer } from "../run/layer.ts"
import { walk } from "./cel/syntax.ts"
import { compileCheck } from "./compile-check.ts"
import type { Compiler } from "./compiler.ts"
import type { RuleDefinition } from "./definition.ts"
import type { Expression } from "./expression.ts"
import type { Condition, Rule, ToolNames, ToolPolicy } from "./policy.ts"
import { compileRubric } from "./rubric/compile-rubric.ts"
import { VARIABLES, type Variable } from "./scope.ts"

/** Gives `earlier` and then the new rules, without any that has a mistake, which the compiler then holds. */
export function compileRules(
  compiler: Compiler,
  path: Path,
  definitions: readonly RuleDefinition[],
  earlier: readonly Rule[],
): Rule[] {
  const ids = new Set(earlier.map((rule) => rule.id))
  const rules = definitions.flatMap((rule, index) => {
    if (ids.has(rule.id)) compiler.mistake([...path, index], "has the id of an earlier or a built-in rule. Rename it.")
    ids.add(rule.id)
    return compileRule(compiler, [...path, index], rule) ?? []
  })
  // One rule may spell out what another guards as a secret.
  const secrets = compiler.secrets.flatMap(constantTexts)
  for (const rule of rules)
    rule.requires = secrets.reduce((text, secret) => text.replaceAll(secret, "[secret]"), rule.requires)
  return [...earlier, ...rules]
}

function constantTexts({ ast }: Expression): string[] {
  const isText = (value: unknown): value is string => typeof value === "string" && value !== ""
  return ast?.op === "value" || ast?.op === "list"
    ? [...walk(ast)].map(([node]) => node.op === "value" && node.args).filter(isText)
    : []
}

function compileRule(compiler: Compiler, path: Path, rule: RuleDefinition): Rule | undefined {
  const mistakes = structuralMistakes(rule)
  for (const message of mistakes) compiler.mistake(path, message)
  if (mistakes.length > 0) return undefined

  const at = rule.before === undefined ? (rule.at ?? "end") : "call"
  const variables = rule.check ? VARIABLES.goal : at === "call" ? VARIABLES.before : VARIABLES.reply
  const before = compiler.tools([...path, "before"], rule.before ?? [])
  const when = compiler.expression([...path, "when"], rule.when, variables, "bool")
  const condition = compileCondition(compiler, path, rule, variables)
  if (!condition) return undefined
  const expression = "expression" in condition ? condition.expression : undefined
  const rubric = "rubric" in condition ? condition.rubric : undefined
  const isAboutReply = at === "reply" || rubric !== undefined || expression?.reads("reply")
  return {
    id: rule.id,
    at,
    before,
    when,
    condition,
    requires: `${when ? `when: ${when.shown}, ` : ""}${condition.kind}: ${expression?.shown ?? rubric?.title ?? Object.keys(rule.check ?? {}).join(", ")}`,
    message: rule.message,
    layer: rule.layer ?? rubric?.layer ?? (at === "call" ? "guard" : isAboutReply ? "reply" : "tool_choice"),
    veto: rule.veto ?? false,
    counts: rule.counts ?? "attempts",
    otherwise: rule.otherwise ?? "deny",
  }
}

function structuralMistakes(rule: RuleDefinition): string[] {
  const given = (...keys: (keyof RuleDefinition)[]): string[] => keys.filter((key) => rule[key] !== undefined)
  const moments = given("before", "at")
  const conditions = given("must", "never", "once", "check", "judge")
  const forCalls = rule.before !== undefined ? [] : given("once", "counts", "otherwise")
  return [
    moments.length === 0 &&
      !rule.judge &&
      !rule.check &&
      "does not say when it is checked. Add `before: TOOL`, `at: reply` or `at: end`.",
    moments.length > 1 && "has both `before` and `at`. Split it into two rules.",
    rule.check !== undefined &&
      (rule.before !== undefined || rule.at === "reply") &&
      "has a `check`, which reads the whole run. Remove its `before` or `at`.",
    conditions.length === 0 && "checks nothing. Add `must` or `never`.",
    conditions.length > 1 && `has both \`${conditions.join("` and `")}\`. Split it into two rules.`,
    ...forCalls.map((key) => `has \`${key}\`, which is only for a rule with \`before\`. Remove it.`),
  ].filter((message) => message !== false)
}

function compileCondition(
  compiler: Compiler,
  path: Path,
  rule: RuleDefinition,
  variables: readonly Variable[],
): Condition | undefined {
  if (rule.judge) {
    const rubric = compileRubric(compiler, [...path, "judge"], rule.judge)
    if ((rubric.about === "steps" || rubric.about === "plans") && (rule.before !== undefined || rule.at === "reply"))
      compiler.mistake(path, `uses "${rubric.title}", which finds its own steps. Remove its \`before\` or \`at\`.`)
    if (rule.otherwise) compiler.mistake(path, "has `otherwise`, but a judge's rule is never enforced. Remove it.")
    return { kind: "judge", rubric }
  }
  if (rule.check)
    return { kind: "check", check: compileCheck(compiler, [...path, "check"], rule.check), layer: rule.layer }
  const kind = rule.must !== undefined ? "must" : rule.never !== undefined ? "never" : "once"
  const expression = compiler.expression([...path, kind], rule[kind], variables, kind === "once" ? undefined : "bool")
  return expression && { kind, expression }
}

/** The rules that a `tools` section implies. One that could apply to no tool is left out. */
export function builtInRules(tools: ReadonlyMap<string, ToolPolicy> | undefined, allowlist: boolean): Rule[] {
  if (!tools) return []
  const those = (has: (tool: ToolPolicy) => unknown): ToolNames =>
    new Set([...tools].flatMap(([name, tool]) => (has(tool) ? [name] : [])))
  return [
    builtIn("allowlist", "*", "tool_choice", "the tool is listed under `tools`"),
    builtIn(
      "arguments",
      those((tool) => tool.accepts),
      "arguments",
      "the arguments fit the tool's `accepts`",
    ),
    builtIn(
      "confirmation",
      those((tool) => tool.confirm),
      "guard",
      "the user confirmed the call",
    ),
  ].filter((rule) => (rule.before === "*" ? allowlist : rule.before.size > 0))
}

function builtIn(
  kind: "allowlist" | "arguments" | "confirmation",
  before: ToolNames,
  layer: Layer,
  requires: string,
): Rule {
  const otherwise = kind === "confirmation" ? "confirm" : "deny"
  return {
    id: kind,
    at: "call",
    before,
    condition: { kind },
    requires,
    layer,
    veto: false,
    counts: "attempts",
    otherwise,
  }
}
