import { defineConfig } from "tsdown"

export default defineConfig({
  entry: {
    index: "src/index.ts",
    guard: "src/guard/index.ts",
    "guard-ai": "src/guard/adapters/ai.ts",
    "guard-langchain": "src/guard/adapters/langchain.ts",
    "guard-openai-agents": "src/guard/adapters/openai-agents.ts",
    vitest: "src/vitest.ts",
    cli: "src/cli/main.ts",
  },
  platform: "node",
  target: "node20.19",
  fixedExtension: false,
  dts: true,
  logLevel: "warn",
})
