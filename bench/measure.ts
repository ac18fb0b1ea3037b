import { spawnSync } from "node:child_process"
import { resolve } from "node:path"
import { pathToFileURL } from "node:url"

export const ROOT = resolve(import.meta.dirname, "..")
export const CLI = resolve(ROOT, "dist/cli.js")
/** Makes a process write what it used to its descriptor 3 as it exits. */
export const USAGE_HOOK = pathToFileURL(resolve(import.meta.dirname, "report-usage.mjs")).href

export interface Usage {
  /** User and system time of all threads. */
  cpuSeconds: number
  peakMegabytes: number
  stdout: string
}

/** Runs Node with these arguments, and reads what the process used from the process itself as it exits. */
export function measure(
  args: readonly string[],
  cwd = ROOT,
  env: NodeJS.ProcessEnv = {},
  node = process.execPath,
): Usage {
  const child = spawnSync(node, ["--import", USAGE_HOOK, ...args], {
    cwd,
    env: { ...process.env, ...env },
    encoding: "utf8",
    maxBuffer: 2 ** 28,
    stdio: ["ignore", "pipe", "pipe", "pipe"],
  })
  if (child.status !== 0) throw new Error(`node ${args.join(" ")} exited with ${child.status}:\n${child.stderr}`)
  const usage: NodeJS.ResourceUsage = JSON.parse(child.output[3] ?? "")
  const cpuSeconds = (usage.userCPUTime + usage.systemCPUTime) / 1e6
  return { cpuSeconds, peakMegabytes: usage.maxRSS / 1024, stdout: child.stdout }
}

export function median(values: readonly number[]): number {
  return percentile(values, 0.5)
}

export function percentile(values: readonly number[], share: number): number {
  return values.toSorted((a, b) => a - b)[Math.floor(values.length * share)] ?? Number.NaN
}

export function report(name: string, figure: string, target?: { text: string; met: boolean }): void {
  console.log(
    `${name.padEnd(52)} ${figure.padStart(12)}${target ? `   ${target.met ? "meets" : "MISSES"} ${target.text}` : ""}`,
  )
}
