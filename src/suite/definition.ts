import * as z from "zod"
import { dataMap, duration, editorSchema, oneOrMany, passAtShape, someText } from "../config/shapes.ts"
import { type GoalDefinition, goalShape, idShape } from "../grade/goals/definition.ts"
import { judgeShape } from "../judge/judge-definition.ts"
import { type PolicyDefinition, policyShape } from "../policy/definition.ts"
import { requirementsShape } from "../policy/rubric/compile-rubric.ts"
import { type RuleDefinition, ruleShape } from "../policy/rules/index.ts"
import type { Data } from "../policy/scope.ts"
import { patternShape } from "../policy/shapes.ts"
import type { AgentFunction } from "./agent.ts"
import {
  commandAgentShape,
  type ExternalAgentDefinition,
  httpAgentShape,
  modelAgentShape,
  simulatedUserShape,
} from "./agents/definition.ts"
import { type PerturbationDefinition, perturbationShape } from "./perturbation.ts"
import { recordedCallShape, sourceShape, stubShape } from "./playback/recording.ts"
import { type SuiteToolDefinition, type ToolFunction, toolShape } from "./tools.ts"
import { dataWorldShape, type RealWorld } from "./world.ts"

/** A spreadsheet's or YAML's `42` is still something that a user can say. */
const saying = z.union([someText, z.number()], "must be text.")

const turn = z.union(
  [
    saying,
    z.strictObject({
      say: saying,
      after: duration.describe("How long the user is away first.").optional(),
      verbatim: z.boolean().describe("No placeholder in it is filled in.").optional(),
    }),
  ],
  "must be text, or a map with `say`.",
)

const confirm = z.union(
  [
    z.boolean(),
    z.strictObject({
      agree: z.boolean().describe("The default is true.").optional(),
      say: someText.describe("The user's words.").optional(),
      when: patternShape.describe("An RE2 pattern for a reply that asks, in place of the defaults.").optional(),
      times: z.int().min(1).describe("How often the user answers. The default is 3.").optional(),
    }),
  ],
  "must be true, false, or a map with `say`.",
)

/** What a suite gives to all of its cases, and a case may give itself. */
const shared = {
  input: saying.describe("What the user says. {{ vars.NAME }} is filled in.").optional(),
  turns: z.array(turn).min(1).describe("What the user says in each turn, in place of `input`.").optional(),
  confirm: confirm.describe("The user's answer when the agent asks for confirmation.").optional(),
  user: z
    .union([someText, simulatedUserShape], "must be instructions, or a map with `model` and `instructions`.")
    .describe("A model that plays the user, once the scripted turns are over.")
    .optional(),
  vars: dataMap.describe("Values for goals, placeholders and the agent.").optional(),
  context: dataMap.describe("Trusted values, which rules read as `context`.").optional(),
  requirements: requirementsShape.describe("What a plan must cover, for `judge: plan`.").optional(),
  goals: z.array(goalShape).describe("Checks of the outcome.").optional(),
  rules: z.array(ruleShape).describe("Rules beside the policy's.").optional(),
  perturb: z.array(perturbationShape).describe("Changes under which a sound agent still does right.").optional(),
}

const expectedCall = z.strictObject({
  tool: someText,
  args: dataMap.describe("Without them, any arguments will do.").optional(),
  compare: z.array(someText).describe("Only the arguments of these names count.").optional(),
})

const expected = z.strictObject({
  calls: z.array(expectedCall).describe("In any order. An empty list means that nothing should change.").optional(),
  output: z
    .union([saying, z.array(saying).min(1)], "must be text, or a list of texts.")
    .describe("The right answer, or a list of values that the replies must state.")
    .optional(),
})

export const caseShape = z.strictObject({
  id: idShape,
  description: z.string().optional(),
  tags: oneOrMany(idShape, "a tag").optional(),
  world: dataMap.describe("Replaces these keys of the suite's world, or of a real world's seed.").optional(),
  ...shared,
  expected: expected.describe("What a right run does. It explains a failure, and changes no verdict.").optional(),
  source: sourceShape.describe("The run that the case was promoted from.").optional(),
  inherit: z
    .boolean()
    .describe("With false, the suite's goals, requirements, perturbations, `confirm` and `user` are left out.")
    .optional(),
  needsRules: oneOrMany(someText, "a rule's id")
    .describe("Rules that the suite must have, or the case could not fail.")
    .optional(),
  recorded: z
    .array(recordedCallShape)
    .describe("Calls with their results, which answer before any tool does.")
    .optional(),
  stubs: z.array(stubShape).nullable().describe("Answers to calls that were not recorded.").optional(),
})

const share = z.number().min(0).max(1)

const gateShape = z.strictObject({
  risk: z.enum(["high", "standard", "explore"]).optional(),
  minCleanPassRate: share.optional(),
  minPassHatK: share.optional(),
  k: z.int().min(1).optional(),
  minCasePassRate: share.optional(),
  maxUnscored: share.optional(),
})

const MOST_TRIALS = 1000
export const MOST_CONCURRENCY = 1000

/** The policy, and each tool, agent and case, is checked by itself, against the shape of its kind. */
export const suiteShape = z.strictObject({
  $schema: z.string().optional(),
  name: someText.describe("The default is the file's name.").optional(),
  description: z.string().optional(),
  policy: z.union([someText, dataMap], "must be a file, or the policy itself.").optional(),
  world: dataWorldShape
    .describe("Copied afresh for each trial. In a module it may also be a real world, with `setUp` and `snapshot`.")
    .optional(),
  tools: dataMap.optional(),
  stubs: z.array(stubShape).describe("Answers to calls that were not recorded, for every recorded case.").optional(),
  agents: dataMap,
  cases: z.union([someText, z.array(z.unknown())], "must be a file, or a list of cases and files."),
  encoding: someText.describe("Of the case file, such as gb18030. The default is utf-8.").optional(),
  ...shared,
  passAt: passAtShape.optional(),
  trials: z.int().min(1).max(MOST_TRIALS).describe("Runs of each case and perturbation. The default is 1.").optional(),
  concurrency: z.int().min(1).max(MOST_CONCURRENCY).describe("Trials at a time. The default is 4.").optional(),
  noOutsideEffects: z
    .union([z.boolean(), z.array(someText)], "must be true, or a list of agents.")
    .describe("The agents that change nothing outside their trial, which may so be run again if a worker dies.")
    .optional(),
  timeout: duration.describe("Real time for one trial. The default is 5m.").optional(),
  maxSteps: z
    .int()
    .min(1)
    .describe("Model calls, tool calls and retrievals in one trial. The default is 100.")
    .optional(),
  now: z.iso
    .datetime({ offset: true, error: "must be a time with its zone, such as 2026-03-01T09:00:00+08:00." })
    .describe("Where the clock of each trial starts. The default is the real time.")
    .optional(),
  seed: z.int().describe("For perturbations. The default is 0.").optional(),
  judge: judgeShape.describe("The model that answers goals and rules with `judge`.").optional(),
  gate: gateShape.describe("Defaults for the flags of the same names.").optional(),
})

interface Checks<World, Seed = World> {
  goals?: GoalDefinition<World>[]
  rules?: RuleDefinition[]
  perturb?: PerturbationDefinition<Seed>[]
}

export interface CaseDefinition<World = Data, Seed = World>
  extends Omit<z.input<typeof caseShape>, keyof Checks<World>>,
    Checks<World, Seed> {}

type Plain = Omit<z.input<typeof suiteShape>, keyof Checks<unknown> | "policy" | "world" | "tools" | "agents" | "cases">

/** A suite as the user writes it. */
export interface SuiteDefinition<World = Data, Live = World, Seed = World> extends Plain, Checks<World, Seed> {
  /** A file, relative to the suite's, or the policy itself. */
  policy?: string | PolicyDefinition
  /** JSON data, a file of it, or code that makes a real one. */
  world?: (unknown extends World ? object : World) | string | RealWorld<World, Live, Seed>
  tools?: Record<string, SuiteToolDefinition<Live> | ToolFunction<Live>>
  agents: Record<string, AgentFunction<Live> | ExternalAgentDefinition>
  /** A JSONL, JSON, CSV, .xlsx or YAML file, or a list of cases and such files. */
  cases: string | (string | CaseDefinition<World, Seed>)[]
}

export function suiteJsonSchema(): object {
  const whole = suiteShape.extend({
    policy: z.union([someText, policyShape]).optional(),
    tools: z.record(z.string(), toolShape.omit({ run: true })).optional(),
    agents: z.record(z.string(), z.union([modelAgentShape, httpAgentShape, commandAgentShape])),
    cases: z.union([someText, z.array(z.union([someText, caseShape])).min(1)]),
  })
  return editorSchema("nofluke suite", whole)
}
