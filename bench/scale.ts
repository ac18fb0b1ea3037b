import { randomUUID } from "node:crypto"
import { join } from "node:path"
import { setTimeout } from "node:timers/promises"
import { corpus } from "../test/corpus/data.ts"
import { writeSuite } from "./eval.ts"
import { writeRuns } from "./grade.ts"
import { launch } from "./launch.ts"
import { CLI, measure, report } from "./measure.ts"
import { send } from "./traffic.ts"

/** The CPU time of each kind of work at two sizes, start-up included. */
export default async function scale(folder: string): Promise<void> {
  const policy = ["--policy", corpus("tau/retail.policy.yaml")]
  const store = (): string[] => ["--store", join(folder, randomUUID())]
  const works: [name: string, size: number, cpuOf: (size: number) => Promise<number> | number][] = [
    [
      "transcripts graded",
      5000,
      (size) => {
        writeRuns(join(folder, "runs.jsonl"), size)
        return measure([CLI, "grade", "runs.jsonl", ...policy, ...store(), "--no-gate"], folder).cpuSeconds
      },
    ],
    [
      "cases run",
      5000,
      (size) => {
        writeSuite(folder, size)
        return measure([CLI, "eval", ...store()], folder).cpuSeconds
      },
    ],
    [
      "spans served",
      30_000,
      async (size) => {
        const { url, stop } = await launch(["serve", "--port", "0", "--settle", "1s", ...policy, ...store()])
        await send(url, (sent) => sent < size)
        while (((await (await fetch(`${url}/api/status`)).json()) as { pending: number }).pending > 0)
          await setTimeout(250)
        return (await stop()).cpuSeconds
      },
    ],
  ]
  for (const [name, size, cpuOf] of works) {
    const [small, large] = [await cpuOf(size), await cpuOf(10 * size)]
    const figure = `${small.toFixed(1)} s, ${large.toFixed(1)} s: ${(large / small).toFixed(1)}×`
    report(`${size} and ${10 * size} ${name}`, figure, { text: "at most 12×", met: large <= 12 * small })
  }
}
