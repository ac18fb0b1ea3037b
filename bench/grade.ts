import { closeSync, openSync, readFileSync, rmSync, statSync, writeSync } from "node:fs"
import { join } from "node:path"
import { corpus } from "../test/corpus/data.ts"
import { CLI, measure, median, report, type Usage } from "./measure.ts"

export const RUNS = Number(process.env.BENCH_RUNS ?? 100_000)
const ROUNDS = 3

/** Grades and stores real retail transcripts, against the least that any reader of the file must do. */
export default function grade(folder: string): void {
  const file = join(folder, "runs.jsonl")
  writeRuns(file)
  const bare: Usage[] = []
  const ours: Usage[] = []
  for (let round = 0; round < ROUNDS; round++) {
    const store = join(folder, "store")
    bare.push(measure([join(import.meta.dirname, "parse-lines.mjs"), file]))
    const usage = measure([
      CLI,
      "grade",
      file,
      "--policy",
      corpus("tau/retail.policy.yaml"),
      "--store",
      store,
      "--no-gate",
    ])
    if (!usage.stdout.includes(`${RUNS.toLocaleString("en-US")} runs`)) throw new Error("Not every run was graded.")
    ours.push(usage)
    if (round === 0) report("size of the store", `${(statSync(join(store, "store.db")).size / 1e9).toFixed(2)} GB`)
    rmSync(store, { recursive: true })
  }
  const [floor = 0, cpu = 0] = [bare, ours].map((all) => median(all.map(({ cpuSeconds }) => cpuSeconds)))
  const peak = Math.max(...ours.map(({ peakMegabytes }) => peakMegabytes))
  report(`size of ${RUNS} runs as JSONL`, `${(statSync(file).size / 1e9).toFixed(2)} GB`)
  report("CPU of readline and JSON.parse", `${floor.toFixed(1)} s`)
  report("CPU of nofluke grade", `${cpu.toFixed(1)} s`)
  report("ratio", `${(cpu / floor).toFixed(2)}×`, { text: "at most 4×", met: cpu <= 4 * floor })
  report("peak memory", `${peak.toFixed(0)} MB`, { text: "under 300 MB", met: peak < 300 })
}

export function writeRuns(file: string, count = RUNS): void {
  const samples: { reward: number; traj: unknown[] }[] = ["gpt-4o-retail.json", "gpt-4o-mini-retail.json"].flatMap(
    (name) => JSON.parse(readFileSync(corpus("tau", name), "utf8")),
  )
  const tails = samples.map(({ reward, traj }) => JSON.stringify({ outcome: reward, messages: traj }).slice(1))
  const descriptor = openSync(file, "w")
  for (let index = 0; index < count; index++) {
    writeSync(descriptor, `{"id":"run-${index}","case":"case-${index}","trial":0,${tails[index % tails.length]}\n`)
  }
  closeSync(descriptor)
}
