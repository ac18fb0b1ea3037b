import { once } from "node:events"
import { createServer } from "node:http"
import { type AddressInfo, isIPv6 } from "node:net"
import { getRequestListener } from "@hono/node-server"
import { InputError, messageOf } from "../base/input-error.ts"
import type { MonitorSettings } from "../monitor/monitor.ts"
import type { AccessSettings } from "./access.ts"
import { createApp } from "./app.ts"
import { doChores } from "./chores.ts"
import { closeThreads, openThreads } from "./threads.ts"

export interface ServerSettings extends AccessSettings {
  port: number
  monitor: MonitorSettings
  /** Without it, nothing expires. */
  retentionMs?: number
  reread: boolean
  warn(message: string): void
  note(message: string): void
}

const GRACE_MS = 10_000
/** Above the minute or so for which exporters and load balancers keep a connection. */
const KEEP_ALIVE_MS = 120_000

export async function startServer(settings: ServerSettings): Promise<{ url: string; stop(): Promise<void> }> {
  const { host, port, monitor, warn } = settings
  const threads = await openThreads(monitor)
  const server = createServer(
    { keepAliveTimeout: KEEP_ALIVE_MS },
    getRequestListener(createApp(settings, threads, warn).fetch),
  )
  try {
    await once(server.listen(port, host), "listening")
  } catch (error) {
    await closeThreads(threads)
    throw new InputError(
      `The server cannot listen on ${host}, port ${port}: ${messageOf(error)}. Choose another with --port or --host.`,
    )
  }
  if (settings.reread) await threads.settler.run("reread")

  const stopping = new AbortController()
  const chores = doChores(settings, threads, stopping.signal)

  return {
    url: `http://${isIPv6(host) ? `[${host}]` : host}:${(server.address() as AddressInfo).port}`,
    /** Answers the requests in hand. Traces that have not settled are in the store, and settle on the next start. */
    async stop() {
      stopping.abort()
      const closed = new Promise((resolve) => server.close(resolve))
      const sweep = setInterval(() => server.closeIdleConnections(), 50)
      const cutOff = setTimeout(() => server.closeAllConnections(), GRACE_MS)
      await Promise.all([closed, chores])
      clearInterval(sweep)
      clearTimeout(cutOff)
      await closeThreads(threads)
    },
  }
}
