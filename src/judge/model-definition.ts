import * as z from "zod"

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
