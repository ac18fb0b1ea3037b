import { spawn } from "node:child_process"
import { existsSync } from "node:fs"
import type { Socket } from "node:net"
import { dirname, join, resolve } from "node:path"
import { InputError, messageOf, Outage } from "../../base/errors.ts"
import { Channel, type Serve } from "../../channel/channel.ts"
import { errorWith } from "../../messages/errors.ts"
import { message } from "../../messages/message.ts"
import { type Described, definitionOf, type Link } from "./definition.ts"
import { call, cancel, model, now, plan, retrieval, sleep } from "./turn.ts"

export interface HostedSuite {
  definition: unknown
  /** The files that it imported, less those of installed packages. */
  modules: string[]
  /** Its own file, less what no trial can depend on. */
  code: string
}

const IN_AN_ENVIRONMENT = process.platform === "win32" ? "Scripts/python.exe" : "bin/python"

export function interpreterFor(file: string, { NOFLUKE_PYTHON, VIRTUAL_ENV } = process.env): string {
  if (NOFLUKE_PYTHON) return NOFLUKE_PYTHON
  const environments = VIRTUAL_ENV ? [VIRTUAL_ENV] : []
  for (let folder = resolve(file); folder !== dirname(folder); folder = dirname(folder))
    environments.push(join(dirname(folder), ".venv"), join(dirname(folder), "venv"))
  const found = environments.map((folder) => join(folder, IN_AN_ENVIRONMENT)).find((path) => existsSync(path))
  return found ?? (process.platform === "win32" ? "python" : "python3")
}

const METHODS = { call, cancel, model, now, plan, retrieval, sleep }
const serve: Serve = (method, params, asked) => METHODS[method.slice("turn.".length) as "call"](params, asked)

/** Starts an interpreter for one suite. It ends when its pipe closes, which is when this process ends, however it does. */
export async function hostSuite(file: string, onEnd: () => void): Promise<HostedSuite> {
  const python = interpreterFor(file)
  const child = spawn(python, ["-m", "nofluke._suite"], { stdio: ["pipe", "pipe", "inherit"] })
  const output = child.stdout as Socket
  const ending = new Promise<string>((done) => {
    child.once("error", (error) => done(`could not be started: ${messageOf(error)}`))
    child.once("exit", (code, signal) => done(signal ? `was ended by ${signal}` : `ended with the exit code ${code}`))
  })
  const gone = new Error()
  const channel = new Channel(output, child.stdin, serve, () => gone)
  // A process that it forked may hold the pipe open.
  ending.then(() => setTimeout(() => output.readableEnded || output.push(null), 200)).then(onEnd)

  let waiting = 0
  const keepAlive = (more: number): void => {
    waiting += more
    for (const handle of [child, output]) waiting > 0 ? handle.ref() : handle.unref()
  }
  ;(child.stdin as Socket).unref()
  const link: Link = {
    notify: (...line) => channel.notify(...line),
    async request<Result>(method: string, params?: unknown, during?: number): Promise<Result> {
      // These have a timer of their own, and one that never ends must not keep a program alive.
      const weight = method === "suite.goal" || method === "suite.tool" ? 0 : 1
      keepAlive(weight)
      try {
        return await channel.request<Result>(method, params, during)
      } catch (error) {
        if (error !== gone) throw error
        if (method === "host.load")
          throw new InputError(
            `${file}  was not loaded, as ${python} ${await ending}. It must be Python 3.10 or later, with the package ` +
              "nofluke installed. Activate that environment, or name its interpreter in NOFLUKE_PYTHON.",
          )
        await ending
        throw errorWith(Outage, message("python_ended", { signal: child.signalCode, exitCode: child.exitCode }))
      } finally {
        keepAlive(-weight)
      }
    },
  }
  try {
    const { described, ...sources } = await link.request<Omit<HostedSuite, "definition"> & { described: Described }>(
      "host.load",
      { file: resolve(file) },
    )
    return { definition: definitionOf(link, described), ...sources }
  } catch (error) {
    child.stdin.end()
    throw error
  }
}
