import { randomBytes } from "node:crypto"
import { once } from "node:events"
import { openStore } from "../open-store.ts"
import { evaluation, graded, idsOf } from "./samples.ts"

// Another process for the tests: `child.ts JOB NAME`. It does its job in each folder that it is sent, and replies.
const [job = "", name = ""] = process.argv.slice(2)
const NOBODY = 65534

const jobs: Record<string, (folder: string) => Promise<unknown>> = {
  /** Replies with every count of runs that it saw in any evaluation. */
  async share(folder) {
    const store = await openStore(folder)
    await store.createEvaluation(evaluation(name))
    const seen: number[] = []
    for (let batch = 0; batch < 5; batch++) {
      const runs = Array.from({ length: 20 }, (_, index) => graded(`${batch}.${index}`))
      await store.addRuns(name, runs)
      for (const { id } of await store.listEvaluations(10)) seen.push((await idsOf(store.results(id))).length)
    }
    await store.close()
    return seen
  },
  /** Leaves the store open, for the test to kill. */
  async abandon(folder) {
    const store = await openStore(folder)
    await store.createEvaluation(evaluation(name))
    await store.addRuns(name, [graded("small")])
    return "stored"
  },
  async overfill(folder) {
    const store = await openStore(folder)
    await store.createEvaluation(evaluation(name))
    await store.addRuns(name, [graded("small")])
    await store.addRuns(name, [graded("large", "pass", { output: randomBytes(4_000_000).toString("hex") })])
  },
  /** Root may write anywhere, so it steps down once the native module has been loaded. */
  async unprivileged(folder) {
    if (process.getuid?.() === 0) {
      await (await openStore(name)).close()
      process.setuid?.(NOBODY)
    }
    await (await openStore(folder)).createEvaluation(evaluation("e"))
  },
}

process.send?.("ready")
for (;;) {
  const [folder] = await once(process, "message")
  process.send?.((await jobs[job]?.(folder).catch(String)) ?? "done")
}
