import { spawn } from "node:child_process"
import { once } from "node:events"
import { join } from "node:path"
import { setTimeout } from "node:timers/promises"
import Sqlite from "better-sqlite3"
import { freePort } from "../test/support/services.ts"
import { peer } from "./peers.ts"
import { send } from "./traffic.ts"

const SPANS = 10_000
const PATIENCE_MS = 900_000

/** The same spans into Arize Phoenix, counted once they are in its database. It grades nothing. */
export async function phoenixRate(folder: string): Promise<number | undefined> {
  const command = peer("BENCH_PHOENIX")
  if (!command) return undefined
  const [port, grpcPort] = (await Promise.all([freePort(), freePort()])).map(String)
  const env = {
    ...process.env,
    PHOENIX_HOST: "127.0.0.1",
    PHOENIX_PORT: port,
    PHOENIX_GRPC_PORT: grpcPort,
    PHOENIX_WORKING_DIR: join(folder, "phoenix"),
    PHOENIX_TELEMETRY_ENABLED: "false",
    PHOENIX_ALLOW_EXTERNAL_RESOURCES: "false",
    PHOENIX_DISABLE_AGENT_ASSISTANT: "true",
    PHOENIX_ALLOWED_SANDBOX_PROVIDERS: "NONE",
  }
  const server = spawn(command, ["serve"], { env, stdio: ["ignore", "ignore", "inherit"] })
  const until = async (isDone: () => boolean | Promise<boolean>): Promise<void> => {
    for (const deadline = Date.now() + PATIENCE_MS; !(await isDone()); await setTimeout(200)) {
      if (server.exitCode !== null || Date.now() > deadline) throw new Error("Phoenix ended, or stopped answering.")
    }
  }
  try {
    const url = `http://127.0.0.1:${port}`
    await until(() =>
      fetch(`${url}/healthz`).then(
        ({ ok }) => ok,
        () => false,
      ),
    )
    const database = new Sqlite(join(env.PHOENIX_WORKING_DIR, "phoenix.db"), { readonly: true })
    const count = database.prepare("select count(*) from spans").pluck()
    const start = performance.now()
    const sent = await send(url, (done) => done < SPANS)
    await until(() => count.get() === sent)
    database.close()
    return sent / ((performance.now() - start) / 1000)
  } finally {
    if (server.kill("SIGKILL")) await once(server, "exit")
  }
}
