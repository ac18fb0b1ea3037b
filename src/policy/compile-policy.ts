import { checkShape } from "../base/check-shape.ts"
import { composed } from "../base/composed.ts"
import { parseDuration } from "../base/duration.ts"
import { isRecord } from "../base/json.ts"
import { type Locate, type Path, refuseMistakes, type Subject, subjectIn } from "../base/mistakes.ts"
import { nearest } from "../base/wording.ts"
import { message } from "../messages/message.ts"
import { Compiler } from "./compiler.ts"
import { type PolicyDefinition, policyShape, type SourceDefinition, type ToolDefinition } from "./definition.ts"
import type { Fact, FactSource } from "./facts/fact-state.ts"
import type { Policy } from "./policy.ts"
import { builtInRules } from "./rules/built-in.ts"
import { compileRules, type RuleDefinition } from "./rules/index.ts"
import { VARIABLES } from "./scope.ts"
import type { ToolPolicy } from "./tools.ts"

/** Checks and compiles a policy, but for its tests. Every mistake in it is reported at once, in an `InputError`. */
export function compilePolicy(input: unknown, locate: Locate = () => "policy"): Policy {
  if (isRecord(input) && "tests" in input) {
    const { tests: written, ...rest } = input
    const policy = compilePolicy(rest, locate)
    return written === undefined
      ? policy
      : { ...policy, tests: { written, locate: (path) => locate(["tests", ...path]) } }
  }
  const subject = subjectIn(input, "the policy")
  refuseMistakes(checkShape(policyShape, input, subject), locate)
  const definition = input as PolicyDefinition

  const sources = Object.entries(definition.facts ?? {})
  const keyed = new Map(sources.map(([name, fact]) => [name, [fact].flat()[0]?.key !== undefined]))
  const compiler = new Compiler(keyed, subject)

  const tools =
    definition.tools &&
    new Map(
      Object.entries(definition.tools).map(([name, tool]) => [composed(name), compileTool(compiler, name, tool ?? {})]),
    )
  const allowlist = tools !== undefined && definition.allowlist !== false
  if (definition.allowlist && !tools) compiler.mistake(["allowlist"], message("mistake_allowlist_without_tools"))
  const toolFailed = compiler.expression(["toolFailed"], definition.toolFailed, VARIABLES.toolFailed, "bool")
  const toolRefused = compiler.expression(["toolRefused"], definition.toolRefused, VARIABLES.toolFailed, "bool")
  const facts = new Map(sources.map(([name, fact]) => [name, compileFact(compiler, name, fact)]))
  const rules = compileRules(compiler, ["rules"], definition.rules ?? [], builtInRules(tools, allowlist))
  compiler.verifyCheckedTools(new Set(allowlist ? tools?.keys() : []))
  refuseMistakes(compiler.mistakes, locate)

  for (const [name, path] of compiler.toolNames) {
    if (!tools || tools.has(name)) continue
    const near = nearest(name, tools.keys())
    compiler.warn(path, message("names_unlisted_tool", { tool: name, ...(near && { nearest: near }) }))
  }
  return {
    tools,
    allowlist,
    toolFailed,
    toolRefused,
    facts,
    rules,
    toolNames: new Set([...(tools?.keys() ?? []), ...compiler.toolNames.keys()]),
    checkedTools: new Set(compiler.checkedTools.keys()),
    secrets: compiler.secrets,
    readsCalls: compiler.readsCalls,
    warnings: compiler.placedWarnings("policy", input, locate),
    timer: compiler.timer,
    definition,
  }
}

function compileTool(compiler: Compiler, name: string, tool: ToolDefinition): ToolPolicy {
  return {
    effect: tool.effect ?? "write",
    accepts: compiler.schema(["tools", name, "accepts"], tool.accepts),
    returns: compiler.schema(["tools", name, "returns"], tool.returns),
    untrusted: tool.untrusted ?? false,
    idempotent: tool.idempotent ?? false,
    operation: compiler.expression(["tools", name, "operation"], tool.operation, VARIABLES.operation),
    confirm: tool.confirm ?? false,
  }
}

function compileFact(compiler: Compiler, name: string, definition: SourceDefinition | SourceDefinition[]): Fact {
  const list = [definition].flat()
  const keyed = list[0]?.key !== undefined
  const sources = list.map((source, index): FactSource => {
    const path = Array.isArray(definition) ? ["facts", name, index] : ["facts", name]
    if ((source.key !== undefined) !== keyed) {
      compiler.mistake(path, message("mistake_sources_differ"))
    }
    const { expires } = source
    return {
      from: compiler.tools([...path, "from"], source.from),
      each: compiler.expression([...path, "each"], source.each, VARIABLES.each, "list"),
      when: compiler.expression([...path, "when"], source.when, VARIABLES.item, "bool"),
      key: compiler.expression([...path, "key"], source.key, VARIABLES.item),
      value: compiler.expression([...path, "value"], source.value, VARIABLES.item),
      expires:
        typeof expires === "string"
          ? { after: parseDuration(expires), unit: "ms" }
          : expires && { after: expires.turns, unit: "turns" },
    }
  })
  return { name, keyed, sources, tools: new Set(sources.flatMap(({ from }) => (from === "*" ? [] : [...from]))) }
}

/** For the expressions of a suite, which may read the policy's facts. */
export function compilerFor({ facts }: Policy, subject: Subject): Compiler {
  return new Compiler(new Map([...facts].map(([name, { keyed }]) => [name, keyed])), subject)
}

/** The policy with further rules, such as a case's own. */
export function withRules(
  policy: Policy,
  outer: Compiler,
  path: Path,
  definitions: readonly RuleDefinition[] = [],
): Policy {
  if (definitions.length === 0) return policy
  const compiler = compilerFor(policy, outer.subject)
  const rules = compileRules(compiler, path, definitions, policy.rules)
  outer.mistakes.push(...compiler.mistakes)
  outer.warnings.push(...compiler.warnings)
  for (const [name, place] of compiler.checkedTools) outer.checkedTools.set(name, place)
  return {
    ...policy,
    rules,
    toolNames: new Set([...policy.toolNames, ...compiler.toolNames.keys()]),
    secrets: [...policy.secrets, ...compiler.secrets],
    readsCalls: policy.readsCalls || compiler.readsCalls,
    definition: [policy.definition, definitions],
  }
}
