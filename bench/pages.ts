import { resolve } from "node:path"
import type { Browser } from "playwright-core"
import { launchChromium } from "../test/browser/support/browsers.ts"
import { startServer } from "../test/browser/support/start-server.ts"
import { RUNS } from "./grade.ts"
import { LONG_TRACE, STEPS } from "./long-trace.ts"
import { median, report } from "./measure.ts"
import { evaluationStore, longRunStore, type PageStore, trafficStore } from "./page-stores.ts"
import { timeToVisible } from "./time-to-visible.ts"

const ROUNDS = 5
const TARGET_MS = 1000

/** EVALUATION in a path stands for the store's only one. */
type Views = Record<string, string>

/** How soon the largest pages show in Chromium. BENCH_KEEP names a folder in which the stores are kept for next time. */
export default async function pages(folder: string): Promise<void> {
  const parent = resolve(process.env.BENCH_KEEP ?? folder)
  const long = await longRunStore(parent)
  const evaluation = await evaluationStore(parent)
  const traffic = await trafficStore(parent)
  const browser = await launchChromium()
  try {
    await time(browser, long, "[data-step]", {
      [`evaluated run of ${STEPS} steps, conversation`]: `/#/evaluations/EVALUATION/run?id=${LONG_TRACE}`,
      [`evaluated run of ${STEPS} steps, tree`]: `/#/evaluations/EVALUATION/run?id=${LONG_TRACE}&view=tree`,
      [`served run of ${STEPS} steps, conversation`]: `/#/runs/${LONG_TRACE}`,
      [`served run of ${STEPS} steps, tree`]: `/#/runs/${LONG_TRACE}?view=tree`,
    })
    await time(browser, traffic, "[data-run]", { [`list of ${RUNS} served runs`]: "/#/runs" })
    await time(browser, evaluation, "[data-run]", { [`evaluation of ${RUNS} runs`]: "/#/evaluations/EVALUATION" })
  } finally {
    await browser.close()
  }
}

async function time(browser: Browser, { folder, policy }: PageStore, selector: string, views: Views): Promise<void> {
  const server = await startServer(folder, { args: ["--policy", policy] })
  try {
    const { evaluations } = await server.get<{ evaluations: { id: string }[] }>("/api/evaluations")
    for (const [name, path] of Object.entries(views)) {
      const url = server.url + path.replace("EVALUATION", evaluations[0]?.id ?? "")
      const times: number[] = []
      for (let round = 0; round < ROUNDS; round++) times.push(await timeToVisible(browser, url, selector))
      report(name, `${median(times).toFixed(0)} ms`, { text: "under 1 s", met: median(times) < TARGET_MS })
      // A median hides a first opening that finds the server cold.
      report(`  slowest of ${ROUNDS}`, `${Math.max(...times).toFixed(0)} ms`)
    }
  } finally {
    await server.stop()
  }
}
