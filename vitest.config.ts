import { configDefaults, defineConfig } from "vitest/config"

// Tests read English, whatever the machine's locale. Every process that they start inherits this.
delete process.env.LC_ALL
process.env.LC_MESSAGES = "C"

type Options = { setups?: string[]; exclude?: string[]; isolate?: boolean }

/** A project's own setup runs before the root's, so each project builds for itself. */
const project = (name: string, include: string[], { setups = [], exclude = [], isolate = false }: Options = {}) => ({
  extends: true as const,
  test: {
    name,
    include,
    // Files share their worker, and with it the modules and the hosts of test/support/hosts.ts that it has loaded.
    isolate,
    exclude: [...configDefaults.exclude, ...exclude],
    globalSetup: ["test/support/build.ts", ...setups],
  },
})

/** These need nothing but Node. */
const local = (ending: string) => [`{src,web}/**/*${ending}`, `test/!(postgres|corpus|python|browser)/*${ending}`]
const SLOW = local(".slow.test.ts")

/** Run on SQLite by `npm test` or `npm run test:slow`, and again on PostgreSQL. */
const ON_BOTH_STORES = [
  "src/store/contract/*.test.ts",
  "src/monitor/{settle,served-limits,redact-piece,judging/judge-some,signals/signals}?(.slow).test.ts",
  "test/!(browser|corpus)/{compatibility,copy,projects,production,calibrate,compare,history,resume,replay,promote}?(.slow).test.ts",
  "test/serve/{alerts,any-run,bad-runs,deletion,evaluations,guard,judging,policy,promote,review,runs,trends}?(.slow).test.ts",
]

export default defineConfig({
  test: {
    // Limits against hangs only: no test measures time.
    testTimeout: 300_000,
    hookTimeout: 300_000,
    expect: { poll: { timeout: 30_000 } },
    // The default leaves a core unused, which on two cores is half of them.
    maxWorkers: "100%",
    // The built product needs no transform.
    server: { deps: { external: [/\/dist\//] } },
    projects: [
      project("unit", local(".test.ts"), { exclude: SLOW }),
      project("slow", SLOW),
      project("postgres", ["test/postgres/*.test.ts", ...ON_BOTH_STORES], {
        setups: ["test/postgres/global-setup.ts"],
      }),
      project("corpus", ["test/corpus/*.test.ts"]),
      project("python", ["test/python/*.test.ts"]),
      project("browser", ["test/browser/*.test.ts"], {
        setups: ["test/browser/support/global-setup.ts"],
        isolate: true,
      }),
    ],
  },
})
