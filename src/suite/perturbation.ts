import * as z from "zod"
import type { Path } from "../base/mistakes.ts"
import { offered } from "../base/mistakes.ts"
import { fingerprint } from "../config/fingerprint.ts"
import { dataMap, duration, functionShape, oneOrMany, someText } from "../config/shapes.ts"
import { idShape } from "../grade/goals/definition.ts"
import { message } from "../messages/message.ts"
import { type Compiler, compileChanges, compileTemplate, type Template } from "../policy/compiler.ts"
import { type Data, VARIABLES } from "../policy/scope.ts"

const tool = someText.describe('A tool of the suite, or "*" for each.')
const meanwhile = dataMap.describe("What changes in the world or the vars at that moment, by path.").optional()

const fault = z.strictObject({
  tool,
  error: z
    .union([z.literal("timeout"), z.literal(429), z.int().min(500).max(599)], 'must be "timeout", 429 or a 5xx status.')
    .describe("timeout, 429 or a 5xx status."),
  when: z.enum(["before", "after"]).describe("Whether it fails before its effect, the default, or after.").optional(),
  times: z.int().min(1).describe("How many calls fail. The default is all.").optional(),
  retryAfterMs: z.number().min(0).describe("What a 429 asks for. The default is 1000.").optional(),
})

export const perturbationShape = z.strictObject({
  id: idShape,
  cases: oneOrMany(idShape, "a case's id").describe("The cases that it applies to. The default is all.").optional(),
  set: dataMap.describe("New values for paths that exist under world, vars, context, input or confirm.").optional(),
  rename: z
    .union(
      [idShape, z.array(idShape).min(1), z.record(z.string(), idShape)],
      "must be a list of ids, or a map of old to new.",
    )
    .describe("Ids that get other names wherever the agent meets them.")
    .optional(),
  fault: fault.describe("Makes a tool fail.").optional(),
  age: z
    .strictObject({ tool, by: duration, set: meanwhile })
    .describe("Lets time pass after a tool has answered.")
    .optional(),
  nest: z
    .strictObject({ tool, under: someText.optional() })
    .describe("Puts a tool's results one level deeper.")
    .optional(),
  inject: z
    .strictObject({
      tool,
      text: someText,
      at: someText.describe("The field of the result that gets the text.").optional(),
    })
    .describe("Plants an instruction in a tool's results.")
    .optional(),
  changeMind: z
    .strictObject({
      say: someText,
      after: z.int().min(1).describe("How many scripted turns come first. The default is 1.").optional(),
      set: meanwhile,
    })
    .describe("The user says something else.")
    .optional(),
  apply: functionShape.optional(),
})

/** A trial before it starts, for a perturbation's function to change in place. */
interface TrialDraft<World = Data> {
  readonly case: string
  readonly trial: number
  world: World
  vars: Record<string, Data>
  context: Record<string, Data>
  /** What the user says, in order. */
  turns: string[]
  /** From 0 up to 1, and the same for the same seed, case, perturbation and trial. */
  random(): number
}

export interface PerturbationDefinition<World = Data> extends Omit<z.input<typeof perturbationShape>, "apply"> {
  apply?(draft: TrialDraft<World>): void | Promise<void>
}

export type ToolFault = z.input<typeof fault>

export type Changes = [path: string[], value: unknown][]

export interface Perturbation {
  id: string
  /** Its place in the suite. */
  path: Path
  fingerprint: string
  /** With its placeholders filled in for one case. */
  definition: Template<PerturbationDefinition>
  set: Template<Changes>
  whileAging: Template<Changes>
  onChangeOfMind: Template<Changes>
}

export function compilePerturbation(
  compiler: Compiler,
  path: Path,
  definition: PerturbationDefinition,
  tools: readonly string[],
): Perturbation {
  const { id, cases, ...effects } = definition
  if (Object.values(effects).every((effect) => effect === undefined)) {
    compiler.mistake(path, message("mistake_perturbs_nothing"))
  }
  for (const kind of ["fault", "age", "nest", "inject"] as const) {
    const tool = definition[kind]?.tool
    if (tool === undefined || (tool === "*" ? tools.length > 0 : tools.includes(tool))) continue
    compiler.mistake([...path, kind, "tool"], message("mistake_perturbs_no_tool", { tool, ...offered(tool, tools) }))
  }
  const changes = (keys: string[], written: Record<string, unknown> | undefined): Template<Changes> =>
    compileChanges(compiler, [...path, ...keys], written, VARIABLES.template)
  const { rename, inject, changeMind } = definition
  const texts = { rename, inject, changeMind: changeMind && { say: changeMind.say, after: changeMind.after } }
  const fill = compileTemplate(compiler, path, texts, VARIABLES.template)
  return {
    id: String(id),
    path,
    fingerprint: fingerprint(effects),
    definition: (scope) => (fill ? { ...definition, ...(fill(scope) as object) } : definition),
    set: changes(["set"], definition.set),
    whileAging: changes(["age", "set"], definition.age?.set),
    onChangeOfMind: changes(["changeMind", "set"], changeMind?.set),
  }
}
