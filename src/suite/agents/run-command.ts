import { spawn } from "node:child_process"
import { Outage } from "../../base/outage.ts"
import { HAS_GROUPS, type ProcessGroups } from "./process-groups.ts"
import { CHARACTERS_QUOTED, SIZE_LIMIT } from "./protocol.ts"

export interface Command {
  file: string
  args: string[]
  shell: boolean
  cwd: string
  env: NodeJS.ProcessEnv
}

export interface Ending {
  code: number | null
  killedBy: NodeJS.Signals | null
  stdout: Buffer
  /** Only its end. */
  stderr: string
}

/** Runs a command to its end, and then ends whatever it left running. */
export function runCommand(
  command: Command,
  stdin: string,
  signal: AbortSignal,
  groups: ProcessGroups,
): Promise<Ending> {
  const { file, args, ...options } = command
  return new Promise((resolve, reject) => {
    const child = spawn(file, args, { ...options, detached: HAS_GROUPS })
    child.on("error", ({ code, message }: NodeJS.ErrnoException) => {
      reject(new Outage(`The command "${file}" cannot start: ${code === "ENOENT" ? "it was not found." : message}`))
    })
    const { pid } = child
    if (pid === undefined) return
    groups.add(pid)

    const stop = (reason: unknown): void => {
      reject(reason)
      groups.end(pid)
      for (const stream of child.stdio) stream?.destroy()
    }
    const onAbort = (): void => stop(signal.reason)
    signal.addEventListener("abort", onAbort)

    const chunks: Buffer[] = []
    let [stderr, bytes] = ["", 0]
    child.stdout.on("data", (chunk: Buffer) => {
      chunks.push(chunk)
      bytes += chunk.length
      if (bytes > SIZE_LIMIT.bytes) stop(new Error(`The command printed over ${SIZE_LIMIT.text} on stdout.`))
    })
    child.stderr.setEncoding("utf8").on("data", (text: string) => {
      // More than is quoted, so that the quote can show that it was cut.
      stderr = (stderr + text).slice(-2 * CHARACTERS_QUOTED)
    })
    // A command need not read its input. How it ends says whether that was a failure.
    child.stdin.on("error", () => {}).end(stdin)
    // A child left in the background would hold the pipes open.
    child.on("exit", () => groups.end(pid))
    child.on("close", (code, killedBy) => {
      signal.removeEventListener("abort", onAbort)
      resolve({ code, killedBy, stdout: Buffer.concat(chunks), stderr })
    })
  })
}
