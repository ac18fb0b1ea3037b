import { execFile } from "node:child_process"
import { writeFileSync } from "node:fs"
import { join } from "node:path"
import { promisify } from "node:util"
import { createDatabase, startPostgres, startRedis } from "../test/support/services.ts"
import { launch } from "./launch.ts"
import { CLI, report } from "./measure.ts"

const TRIALS = 2000
const SUITE = `export default {
  world: { refunds: [] },
  tools: { refund: ({ id }, world) => ({ count: world.refunds.push(id) }) },
  agents: {
    async waits({ tools, vars }) {
      await new Promise((done) => setTimeout(done, 200))
      if (vars.id % 7 > 0) await tools.refund(vars)
      return "Done"
    },
  },
  cases: Array.from({ length: ${TRIALS} }, (_, id) => ({ id: String(id), input: "Refund it", vars: { id } })),
  goals: [{ id: "refunded", check: ({ world }) => world.refunds.length === 1 }],
}`

/** The whole of `eval --distributed` is timed, on workers that are already up and run 4 trials at a time each. */
export default async function workers(folder: string): Promise<void> {
  const suite = join(folder, "waits.eval.mjs")
  writeFileSync(suite, SUITE)
  const [postgres, redis] = [await startPostgres(), await startRedis()]
  try {
    for (const [name, queue] of [
      ["PostgreSQL", []],
      ["Redis", ["--queue", redis.url]],
    ] as const) {
      const shared = [suite, "--store", createDatabase(postgres.url), ...queue]
      const [one, four] = [await timed(shared, 1), await timed(shared, 4)]
      const failed = one.results.split("failure").length - 1
      if (one.results !== four.results || failed !== Math.ceil(TRIALS / 7)) throw new Error("The results differ.")
      const ratio = one.seconds / four.seconds
      report(
        `${TRIALS} trials through ${name}, 1 worker and 4`,
        `${one.seconds.toFixed(1)} s, ${four.seconds.toFixed(1)} s`,
      )
      report("speed-up, with the same results", `${ratio.toFixed(2)}×`, { text: "at least 3.5×", met: ratio >= 3.5 })
    }
  } finally {
    await Promise.all([postgres.remove(), redis.crash()])
  }
}

async function timed(shared: readonly string[], count: number): Promise<{ seconds: number; results: string }> {
  const all = await Promise.all(Array.from({ length: count }, () => launch(["worker", ...shared, "--no-grading"])))
  try {
    const start = performance.now()
    const args = [CLI, "eval", ...shared, "--distributed", "--no-gate", "--json"]
    const { stdout } = await promisify(execFile)(process.execPath, args, { maxBuffer: 2 ** 28 })
    const seconds = (performance.now() - start) / 1000
    const runs: { id: string; verdict: string }[] = JSON.parse(stdout).runs
    return {
      seconds,
      results: runs
        .map(({ id, verdict }) => `${id} ${verdict}`)
        .sort()
        .join(),
    }
  } finally {
    await Promise.all(all.map(({ stop }) => stop()))
  }
}
