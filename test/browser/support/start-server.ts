import { spawn } from "node:child_process"
import { once } from "node:events"
import { resolve } from "node:path"

export const ROOT = resolve(import.meta.dirname, "../../..")
export const CLI = resolve(ROOT, "dist/cli.js")

export interface Server {
  url: string
  /** Gives the JSON of the answer, and throws unless it is a success. */
  get<Answer>(path: string): Promise<Answer>
  post<Answer>(path: string, body: unknown, contentType?: string): Promise<Answer>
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

  async function request<Answer>(path: string, init: RequestInit, headers = {}): Promise<Answer> {
    const access = token ? { authorization: `Bearer ${token}` } : {}
    const response = await fetch(url + path, { ...init, headers: { ...headers, ...access } })
    if (!response.ok) throw new Error(`${path} was answered with ${response.status}: ${await response.text()}`)
    const isJson = response.headers.get("content-type")?.includes("json")
    return (await (isJson ? response.json() : response.text())) as Answer
  }
  return {
    url,
    get: (path) => request(path, {}),
    post: (path, body, contentType = "application/json") =>
      request(
        path,
        { method: "POST", body: body instanceof Uint8Array ? body : JSON.stringify(body) },
        { "content-type": contentType },
      ),
    async stop() {
      kill()
      await closed
    },
  }
}
