import * as z from "zod"
import type { Message } from "../../base/message.ts"
import type { Path } from "../../base/mistakes.ts"
import { message } from "../../messages/message.ts"
import { LAYERS } from "../../run/layer.ts"
import { walk } from "../cel/syntax.ts"
import type { Compiler } from "../compiler.ts"
import { maskSecrets } from "../evidence/quote.ts"
import type { Expression } from "../expression.ts"
import type { Rule } from "../policy.ts"
import { VARIABLES } from "../scope.ts"
import { expressionShape, nameShape, optionalShapes, toolNamesShape } from "../shapes.ts"
import { CHECK } from "./check.ts"
import { JUDGE } from "./judge.ts"
import type { RuleKind } from "./kind.ts"
import { LIMIT } from "./limit.ts"
import { MUST, NEVER } from "./must-never.ts"
import { NO_FALSE_CLAIM } from "./no-false-claim.ts"
import { NO_SIGN } from "./no-sign.ts"
import { ONCE } from "./once.ts"

const INDEX = {
  must: MUST,
  never: NEVER,
  once: ONCE,
  limit: LIMIT,
  noSign: NO_SIGN,
  noFalseClaim: NO_FALSE_CLAIM,
  check: CHECK,
  judge: JUDGE,
}

export const ruleShape = z.strictObject({
  id: nameShape,
  description: z.string().describe("What the rule is for. It is shown wherever the rule is named.").optional(),
  before: toolNamesShape.describe('The tools whose calls the rule checks, or "*".').optional(),
  at: z.enum(["reply", "end"]).describe("Check each message to the user, or the whole run.").optional(),
  when: expressionShape.describe("Whether the rule applies.").optional(),
  ...optionalShapes(INDEX),
  message: z.string().describe("Advice, shown with each finding.").optional(),
  veto: z.boolean().describe("Breaking the rule also fails the outcome, with a score of 0.").optional(),
  layer: z.enum(LAYERS).describe("The part of the agent that a finding points to.").optional(),
  counts: z.enum(["attempts", "successes"]).describe("Whether a refused call breaks the rule too.").optional(),
  otherwise: z.enum(["deny", "confirm"]).describe("With confirm, the user may allow the call.").optional(),
})

export type RuleDefinition = z.input<typeof ruleShape>

type KindInUse = [key: keyof typeof INDEX, kind: RuleKind<unknown>]

/** Gives `earlier` and then the new rules, without any that has a mistake, which the compiler then holds. */
export function compileRules(
  compiler: Compiler,
  path: Path,
  definitions: readonly RuleDefinition[],
  earlier: readonly Rule[],
): Rule[] {
  const ids = new Set(earlier.map((rule) => rule.id))
  const rules = definitions.flatMap((rule, index) => {
    if (ids.has(rule.id)) compiler.mistake([...path, index], message("mistake_rule_id_taken"))
    ids.add(rule.id)
    return compileRule(compiler, [...path, index], rule) ?? []
  })
  // One rule may spell out what another guards as a secret.
  const secrets = compiler.secrets.flatMap(constantTexts)
  for (const rule of rules) {
    rule.requires = secrets.reduce((text, secret) => text.replaceAll(secret, "[secret]"), rule.requires)
    if (rule.description) rule.description = maskSecrets(rule.description, secrets)
  }
  return [...earlier, ...rules]
}

function constantTexts({ ast }: Expression): string[] {
  const isText = (value: unknown): value is string => typeof value === "string" && value !== ""
  return ast?.op === "value" || ast?.op === "list"
    ? [...walk(ast)].map(([node]) => node.op === "value" && node.args).filter(isText)
    : []
}

function compileRule(compiler: Compiler, path: Path, written: RuleDefinition): Rule | undefined {
  const kinds = (Object.entries(INDEX) as KindInUse[]).filter(([key]) => written[key] !== undefined)
  const [own] = kinds.flatMap(([key, { moment }]) => (moment ? { key, moment: moment(written[key]) } : []))
  const rule: RuleDefinition = { ...own?.moment, ...written }
  const isMoved = own && ("at" in own.moment ? rule.before !== undefined || rule.at !== own.moment.at : rule.at)
  const mistakes = isMoved
    ? [
        message("mistake_moment_twice", {
          key: typeof written[own.key] === "string" ? `${own.key}: ${written[own.key]}` : own.key,
        }),
      ]
    : structuralMistakes(rule, kinds)
  for (const mistake of mistakes) compiler.mistake(path, mistake)
  if (mistakes.length > 0) return undefined

  const [key, kind] = kinds[0] as KindInUse
  const at = rule.before === undefined ? (rule.at ?? "end") : "call"
  const variables = kind.only === "finished run" ? VARIABLES.goal : at === "call" ? VARIABLES.before : VARIABLES.reply
  const before = compiler.tools([...path, "before"], rule.before ?? [])
  const when = compiler.expression([...path, "when"], rule.when, variables, "bool")
  const { layer, otherwise } = rule
  const condition = kind.compile(rule[key], {
    compiler,
    path,
    keyPath: [...path, key],
    at,
    variables,
    layer,
    otherwise,
  })
  if (!condition) return undefined
  const isAboutReply = at === "reply" || condition.expression?.reads("reply")
  return {
    id: rule.id,
    description: rule.description?.replace(/\s+/g, " ").trim() || undefined,
    at,
    before,
    when,
    condition: { key, ...condition },
    requires: `${when ? `when: ${when.shown}, ` : ""}${key}: ${condition.shown}`,
    message: rule.message,
    layer: layer ?? condition.layer ?? (at === "call" ? "guard" : isAboutReply ? "reply" : "tool_choice"),
    veto: rule.veto ?? false,
    counts: rule.counts ?? "attempts",
    otherwise: otherwise ?? "deny",
  }
}

function structuralMistakes(rule: RuleDefinition, kinds: readonly KindInUse[]): Message[] {
  const given = (...keys: (keyof RuleDefinition)[]): string[] => keys.filter((key) => rule[key] !== undefined)
  const onlyFor = (place: RuleKind<unknown>["only"]): string[] =>
    kinds.flatMap(([key, { only }]) => (only === place ? key : []))
  const moments = given("before", "at")
  const forCalls = rule.before !== undefined ? [] : [...onlyFor("calls"), ...given("counts", "otherwise")]
  const forEnd = rule.before !== undefined || rule.at === "reply" ? onlyFor("finished run") : []
  return [
    moments.length === 0 && !kinds.some(([, kind]) => kind.atEndByDefault) && message("mistake_no_moment"),
    moments.length > 1 && message("mistake_two_moments"),
    ...forEnd.map((key) => message("mistake_reads_whole_run", { key })),
    kinds.length === 0 && message("mistake_rule_checks_nothing"),
    kinds.length > 1 && message("mistake_several_kinds", { keys: kinds.map(([key]) => key) }),
    ...forCalls.map((key) => message("mistake_only_before", { key })),
  ].filter((mistake) => mistake !== false)
}
