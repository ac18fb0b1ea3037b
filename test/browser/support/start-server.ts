import { spawn } from "node:child_process"
import { once } from "node:events"
import { resolve } from "node:path"
import { type Client, clientOf } from "./client.ts"

export const ROOT = resolve(import.meta.dirname, "../../..")
export const CLI = resolve(ROOT, "dist/cli.js")

export interface Server extends Client {
  stop(): Promise<void>
}

export interface ServerOptions {
  port?: number | string
  args?: readonly string[]
  token?: string
}

/** The built `nofluke serve`, run in `folder`, which holds its config and its store. */
export async function startServer(folder: string, { port = 0, args = [], token }: ServerOptions = {}): Promise<Server> {
  const child = spawn(process.execPath, [CLI, "serve", "--port", String(port), ...args], {
    cwd: folder,
    env: { ...process.env, NOFLUKE_TOKEN: token, NOFLUKE_INGEST_TOKEN: undefined },
    stdio: ["ignore", "ignore", "pipe"],
  })
  const kill = (): void => void child.kill()
  process.on("exit", kill)
  const closed = once(child, "close").finally(() => process.off("exit", kill))
  let log = ""
  const url = await new Promise<string>((resolve, reject) => {
    child.stderr.setEncoding("utf8").on("data", (text: string) => {
      log += text
      const address = /listening on (http:\S+)\s/.exec(log)?.[1]
      if (address) resolve(address)
    })
    closed.then(() => reject(new Error(`nofluke serve stopped:\n${log}`)), reject)
  })

  return {
    ...clientOf(url, token),
    async stop() {
      kill()
      await closed
    },
  }
}
