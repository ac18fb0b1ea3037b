import type { JudgeDefinition } from "../../src/judge/judge-definition.ts"

/** The model that the user serves for these benchmarks. */
export function servedModel(): Pick<JudgeDefinition, "model" | "baseUrl" | "apiKeyEnv" | "temperature" | "maxTokens"> {
  const { BENCH_MODEL: model, BENCH_MODEL_URL: baseUrl, BENCH_MODEL_KEY: key } = process.env
  if (!model || !baseUrl) throw new Error("Set BENCH_MODEL and BENCH_MODEL_URL, as docs/benchmarks.md shows.")
  return { model, baseUrl, apiKeyEnv: key && "BENCH_MODEL_KEY", temperature: 0, maxTokens: 400 }
}
