import { defineConfig } from "vitest/config"

export default defineConfig({
  test: {
    // A limit against hangs only: no test measures time.
    testTimeout: 300_000,
    hookTimeout: 300_000,
    // The default leaves a core unused, which on two cores is half of them.
    maxWorkers: "100%",
    globalSetup: "test/support/build.ts",
    projects: [
      { extends: true, test: { name: "unit", include: ["src/**/*.test.ts", "test/*.test.ts"] } },
      { extends: true, test: { name: "corpus", include: ["test/corpus/*.test.ts"] } },
      { extends: true, test: { name: "python", include: ["test/python/*.test.ts"] } },
    ],
  },
})
