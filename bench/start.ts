import { spawnSync } from "node:child_process"
import { CLI, median, report } from "./measure.ts"

const ROUNDS = 21

/** Real time, with the two commands taking turns. */
export default function start(): void {
  const timeOf = (...args: string[]): number => {
    const began = performance.now()
    if (spawnSync(process.execPath, args).status !== 0) throw new Error(`node ${args.join(" ")} failed.`)
    return performance.now() - began
  }
  const more = median(Array.from({ length: ROUNDS }, () => timeOf(CLI, "--help") - timeOf("-e", "")))
  report("nofluke --help, beyond a bare Node", `${more.toFixed(0)} ms`, { text: "under 150 ms", met: more < 150 })
}
