import * as z from "zod"
import { DURATION } from "../base/duration.ts"

/** Which model to call, and how. Agents, simulated users and judges share it. */
export const modelShape = z.strictObject({
  model: z
    .string()
    .min(1)
    .describe('The model\'s name. A leading "openai/" or "anthropic/" chooses the API, and is not sent.'),
  baseUrl: z.string().min(1).describe("The endpoint, such as http://localhost:11434/v1.").optional(),
  apiKeyEnv: z.string().min(1).describe("The name of the environment variable that holds the key.").optional(),
  temperature: z.number().min(0).describe("The default is the endpoint's.").optional(),
  maxTokens: z.int().min(1).describe("The most tokens in one answer.").optional(),
  retries: z
    .int()
    .min(0)
    .max(20)
    .describe("How often to try again after a rate limit, a 5xx or a lost connection. The default is 4.")
    .optional(),
  extraBody: z
    .record(z.string(), z.unknown())
    .describe("More fields for the body of each request, such as reasoning_effort.")
    .optional(),
})

export type ModelDefinition = z.infer<typeof modelShape>

const TIME = "must be a time such as 90s or 5m."

const agentShape = z.strictObject({
  model: z.string().min(1).describe("Another model at the same endpoint. The default is the judge's.").optional(),
  maxCalls: z.int().min(2).max(100).describe("Model calls for one question. The default is 10.").optional(),
  budgetTokens: z.int().min(1000).describe("Tokens in and out for one question. The default is 200,000.").optional(),
})

/** The model that answers a rubric's questions. */
export const judgeShape = z.strictObject({
  ...modelShape.shape,
  timeout: z.string(TIME).regex(DURATION, TIME).describe("For one request. The default is 2m.").optional(),
  concurrency: z.int().min(1).max(256).describe("Requests at a time, over all judges. The default is 4.").optional(),
  contextTokens: z
    .int()
    .min(2000)
    .describe("What the model can read at once. A longer run goes to the agent judge. The default is 100,000.")
    .optional(),
  agent: z
    .union([z.boolean(), agentShape], "must be true, false, or a map with `maxCalls`.")
    .describe("The agent judge, for an unclear answer or a long run. It is on by default.")
    .optional(),
  explain: z
    .boolean()
    .describe(
      "Whether it is asked why a run failed, where code cannot tell. It is on with --judge, and in a server that has a budget.",
    )
    .optional(),
})

export type JudgeDefinition = z.infer<typeof judgeShape>
export type AgentJudgeDefinition = z.infer<typeof agentShape>

export const DEFAULT_CONCURRENCY = 4
