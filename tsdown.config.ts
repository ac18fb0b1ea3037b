import { resolve } from "node:path"
import { defineConfig } from "tsdown"
import { licenceNotices } from "./scripts/licence-notices.ts"

/** What the guard loads. From their many small files, these take over twice as long. */
const BUNDLED = [
  "@cfworker/json-schema",
  "@marcbachmann/cel-js",
  // It finds the program's provider through a global, if the program's own copy is of this minor version or later.
  "@opentelemetry/api",
  "fastest-levenshtein",
  "re2js",
  "yaml",
  "zod",
]

export default defineConfig({
  entry: {
    index: "src/index.ts",
    guard: "src/guard/index.ts",
    "guard-ai": "src/guard/adapters/ai.ts",
    "guard-langchain": "src/guard/adapters/langchain.ts",
    "guard-openai-agents": "src/guard/adapters/openai-agents.ts",
    vitest: "src/vitest.ts",
    cli: "src/cli/main.ts",
    "serve-worker": "src/server/worker.ts",
  },
  platform: "node",
  target: "node20.19",
  fixedExtension: false,
  dts: true,
  logLevel: "warn",
  deps: {
    // Types still name the installed packages, so that a user's zod schema fits them.
    alwaysBundle: (id, importer = "") => BUNDLED.includes(id) && !/\.d\.[cm]?ts$/.test(importer),
    onlyBundle: BUNDLED,
  },
  // Only this build of yaml is made of ES modules, from which the unused parts can be left out.
  alias: { yaml: resolve("node_modules/yaml/browser/index.js") },
  outputOptions: {
    // All that the guard needs is one file, which every command needs too.
    codeSplitting: { groups: [{ name: "core", test: /src.(?:guard.create-guard|sources.policy-file)\.ts$/ }] },
  },
  plugins: [
    {
      name: "licence-notices",
      generateBundle() {
        this.emitFile({ type: "asset", fileName: "THIRD-PARTY-LICENCES.txt", source: licenceNotices(BUNDLED) })
      },
    },
  ],
})
