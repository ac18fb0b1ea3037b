import { defineConfig } from "tsdown"

export default defineConfig({
  entry: { index: "src/index.ts", guard: "src/guard/index.ts", vitest: "src/vitest.ts", cli: "src/cli/main.ts" },
  platform: "node",
  target: "node20.19",
  fixedExtension: false,
  dts: true,
  logLevel: "warn",
})
