/** What a user can import, by the name of its file in `dist`. */
export const LIBRARY = {
  index: "src/index.ts",
  guard: "src/guard/index.ts",
  "guard-ai": "src/guard/adapters/ai.ts",
  "guard-langchain": "src/guard/adapters/langchain.ts",
  "guard-openai-agents": "src/guard/adapters/openai-agents.ts",
  vitest: "src/vitest.ts",
}
