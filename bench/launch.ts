import { spawn } from "node:child_process"
import { once } from "node:events"
import { CLI, USAGE_HOOK } from "./measure.ts"

export interface Launched {
  /** The first URL that it printed. */
  url: string
  /** Ends it, and gives what it used. */
  stop(): Promise<{ cpuSeconds: number; peakMegabytes: number }>
}

/** Starts `nofluke serve` or `nofluke worker`, and waits until it says that it is at work. */
export async function launch(args: readonly string[], env: NodeJS.ProcessEnv = {}): Promise<Launched> {
  const child = spawn(process.execPath, ["--import", USAGE_HOOK, CLI, ...args], {
    env: { ...process.env, ...env },
    stdio: ["ignore", "ignore", "pipe", "pipe"],
  })
  const usage = once(child.stdio[3] as NodeJS.ReadableStream, "data")
  let log = ""
  await new Promise((resolve, reject) => {
    child.stderr?.on("data", (text) => {
      log += text
      if (/is listening on|The worker .* takes/.test(log)) resolve(undefined)
    })
    child.on("exit", () => reject(new Error(log)))
  })
  return {
    url: /http:\S+/.exec(log)?.[0] ?? "",
    async stop() {
      child.kill()
      const { userCPUTime, systemCPUTime, maxRSS }: NodeJS.ResourceUsage = JSON.parse(String(await usage))
      return { cpuSeconds: (userCPUTime + systemCPUTime) / 1e6, peakMegabytes: maxRSS / 1024 }
    },
  }
}
