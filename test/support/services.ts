import { type ChildProcessWithoutNullStreams, execFileSync, spawn } from "node:child_process"
import { once } from "node:events"
import { chownSync, existsSync, mkdtempSync, readdirSync, rmSync } from "node:fs"
import { type AddressInfo, createServer } from "node:net"
import { tmpdir } from "node:os"
import { join } from "node:path"

const DEBIAN = "/usr/lib/postgresql"

/** Debian keeps the server's programs off the PATH. */
export function postgresProgram(name: string) {
  const versions = existsSync(DEBIAN) ? readdirSync(DEBIAN).sort((a, b) => Number(b) - Number(a)) : []
  return versions.map((version) => join(DEBIAN, version, "bin", name)).find(existsSync) ?? name
}

export async function freePort() {
  const server = createServer()
  await once(server.listen(0, "127.0.0.1"), "listening")
  const { port } = server.address() as AddressInfo
  await new Promise((closed) => server.close(closed))
  return port
}

/** A server of its own, which ends with a signal and can be started again on its data. */
function service(program: string, args: string[], options: object, ready: RegExp) {
  let child: ChildProcessWithoutNullStreams
  return {
    start() {
      child = spawn(program, args, options)
      let log = ""
      return new Promise<void>((resolve, reject) => {
        for (const stream of [child.stdout, child.stderr])
          stream.on("data", (text) => {
            log = (log + text).slice(-10_000)
            if (ready.test(log)) resolve()
          })
        child.on("error", reject).on("exit", () => reject(new Error(`${program} ended:\n${log}`)))
      })
    },
    async stop(signal: NodeJS.Signals) {
      if (child.kill(signal)) await once(child, "exit")
    },
  }
}

/** A new cluster with PostgreSQL's own defaults, but for `settings`. `crash` stops it as a power cut would. */
export async function startPostgres(settings = {}) {
  const folder = mkdtempSync(join(tmpdir(), "nofluke-postgres-"))
  // It refuses to run as root.
  const id = (flag: string) => Number(execFileSync("id", [flag, "postgres"]))
  const user = process.getuid?.() === 0 ? { uid: id("-u"), gid: id("-g") } : {}
  if (user.uid) chownSync(folder, user.uid, user.gid)
  const options = { ...user, cwd: folder }
  const init = ["-D", folder, "-U", "nofluke", "-A", "trust", "-E", "UTF8", "--no-locale", "--no-sync"]
  execFileSync(postgresProgram("initdb"), init, options)
  const port = await freePort()
  const all = { port, listen_addresses: "127.0.0.1", unix_socket_directories: folder, ...settings }
  const args = ["-D", folder, ...Object.entries(all).flatMap(([name, value]) => ["-c", `${name}=${value}`])]
  const { start, stop } = service(postgresProgram("postgres"), args, options, /ready to accept connections/)
  await start()
  return {
    url: `postgres://nofluke:hunter2@127.0.0.1:${port}`,
    folder,
    start,
    crash: () => stop("SIGQUIT"),
    remove: () => stop("SIGQUIT").then(() => rmSync(folder, { recursive: true, force: true })),
  }
}

let databases = 0

/** Gives the URL of a new, empty database. */
export function createDatabase(server: string, clauses = "") {
  const name = `test_${process.pid}_${++databases}_${Math.random().toString(36).slice(2, 8)}`
  execFileSync(postgresProgram("psql"), ["-Xq", "-c", `create database ${name} ${clauses}`, `${server}/postgres`])
  return `${server}/${name}`
}

/** It keeps nothing on disk, so a restart loses every job. */
export async function startRedis() {
  const port = await freePort()
  const args = ["--port", port, "--bind", "127.0.0.1", "--save", "", "--requirepass", "hunter2"].map(String)
  const { start, stop } = service("redis-server", args, { cwd: tmpdir() }, /Ready to accept connections/)
  await start()
  return { url: `redis://:hunter2@127.0.0.1:${port}`, start, crash: () => stop("SIGKILL") }
}
