import { rmSync, writeFileSync } from "node:fs"
import { join } from "node:path"
import { CLI, measure, median, report, type Usage } from "./measure.ts"
import { promptfooUsage } from "./promptfoo.ts"

const CASES = 5000
const ROUNDS = 5

const SUITE = `export default {
  agents: { instant: ({ input }) => \`The answer to "\${input}" is ready.\` },
  cases: "cases.jsonl",
  goals: [
    { id: "contains", check: { reply: { contains: "{{ vars.topic }}" } } },
    { id: "matches", check: { reply: { matches: "is ready\\\\.$" } } },
    { id: "function", check: ({ output }) => output.length < 200 },
  ],
}`

/** The cost of the runner itself: an agent that answers at once, three checks, and each run durably stored. */
export default function evaluate(folder: string): void {
  const cases = writeSuite(folder, CASES)
  const rounds = Array.from({ length: ROUNDS }, (): Usage => {
    rmSync(join(folder, ".nofluke"), { recursive: true, force: true })
    const usage = measure([CLI, "eval"], folder)
    if (!usage.stdout.includes(`${CASES.toLocaleString("en-US")} runs`)) throw new Error("Not every case was run.")
    return usage
  })
  const cpu = median(rounds.map(({ cpuSeconds }) => cpuSeconds))
  const peak = Math.max(...rounds.map(({ peakMegabytes }) => peakMegabytes))
  report(`CPU of nofluke eval on ${CASES} cases`, `${cpu.toFixed(2)} s`)
  report("peak memory", `${peak.toFixed(0)} MB`, { text: "under 200 MB", met: peak < 200 })

  const theirs = promptfooUsage(folder, cases)
  if (theirs) {
    report("CPU and memory of promptfoo", `${theirs.cpuSeconds.toFixed(1)} s, ${theirs.peakMegabytes.toFixed(0)} MB`)
    const share = cpu / theirs.cpuSeconds
    report("share of its CPU", share.toFixed(3), { text: "at most 0.1", met: share <= 0.1 })
  } else report("promptfoo", "not run: set BENCH_PROMPTFOO to its program")
}

export function writeSuite(folder: string, count: number): { input: string; vars: object }[] {
  const cases = Array.from({ length: count }, (_, at) => ({
    id: `case-${at}`,
    input: `What about topic ${at}?`,
    vars: { topic: `topic ${at}` },
  }))
  writeFileSync(join(folder, "cases.jsonl"), cases.map((one) => JSON.stringify(one)).join("\n"))
  writeFileSync(join(folder, "instant.eval.mjs"), SUITE)
  return cases
}
