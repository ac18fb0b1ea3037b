import { spawn } from "node:child_process"
import { once } from "node:events"
import { existsSync } from "node:fs"
import { join } from "node:path"
import { Client } from "@modelcontextprotocol/sdk/client/index.js"
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js"
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js"
import { ElicitRequestSchema } from "@modelcontextprotocol/sdk/types.js"
import { onTestFinished, vi } from "vitest"
import { ROOT, workspace } from "./cli.ts"

export const SHOP = [process.execPath, join(ROOT, "test/support/shop-server.mjs")]
export const PROXY = [process.execPath, join(ROOT, "dist/cli.js"), "proxy", "--policy", "policy.yaml"]

export const POLICY = `
tools:
  get_order: { effect: read }
  list_orders: { effect: read }
  refund: { effect: write }
  send_email: { effect: write, confirm: true }
  read: { effect: read }
  write: { effect: write }
  keyed: { effect: write, idempotent: true }
facts:
  order: { from: [get_order, list_orders], key: item.id }
rules:
  - { id: knows-the-order, before: refund, must: args.id in facts.order, message: Look the order up first. }
`

export const INITIALIZE = {
  jsonrpc: "2.0",
  id: 0,
  method: "initialize",
  params: { protocolVersion: "2025-03-26", capabilities: {}, clientInfo: { name: "raw", version: "1" } },
}

export const YES = { action: "accept", content: { confirm: true } }

export const eventually = (check) => vi.waitFor(check, { timeout: 60_000, interval: 20 })

/** Starts a process that prints "listening at URL", and ends it with the test. */
export async function listening([command, ...args], cwd) {
  const child = spawn(command, args, { cwd, stdio: ["ignore", "ignore", "pipe"] })
  const exited = once(child, "exit")
  onTestFinished(async () => {
    child.kill()
    await exited
  })
  let stderr = ""
  const url = await new Promise((resolve, reject) => {
    child.stderr.setEncoding("utf8").on("data", (text) => {
      stderr += text
      const found = /listening at (\S+)\n/.exec(stderr)
      if (found) resolve(found[1])
    })
    exited.then(() => reject(new Error(stderr)))
  })
  return { child, exited, url, log: () => stderr }
}

/** A folder with a policy, and what the shop that runs there has received. */
export function shop(policy = POLICY) {
  const space = workspace({ "policy.yaml": policy })
  const received = () =>
    existsSync(join(space.folder, "received.jsonl"))
      ? space
          .read("received.jsonl")
          .split("\n")
          .slice(0, -1)
          .map((line) => JSON.parse(line))
      : []
  const calls = () => received().flatMap(({ method, params }) => (method === "tools/call" ? params : []))
  return { ...space, received, calls, ran: () => calls().map(({ name }) => name) }
}

/** The shop behind the proxy. `front` is the client's transport, and `back` the server's. */
export async function guarded({ front = "stdio", back = "stdio", policy = POLICY, flags = [], shopFlags = [] } = {}) {
  const space = shop(policy)
  const server = back === "http" ? await listening([...SHOP, "--http", ...shopFlags], space.folder) : undefined
  const rest = [...flags, ...(server ? ["--url", server.url] : ["--", ...SHOP, ...shopFlags])]
  const proxy = front === "http" ? await listening([...PROXY, "--port", "0", ...rest], space.folder) : undefined
  let stderr = ""

  /** `elicit` answers the forms, and `prepare` adds other handlers. */
  async function connect({ elicit, capabilities, prepare } = {}) {
    const client = new Client(
      { name: "test", version: "1" },
      { capabilities: { ...(elicit && { elicitation: {} }), ...capabilities } },
    )
    if (elicit) client.setRequestHandler(ElicitRequestSchema, ({ params }, extra) => elicit(params, extra))
    prepare?.(client)
    const [command, ...args] = [...PROXY, ...rest]
    const transport = proxy
      ? new StreamableHTTPClientTransport(new URL(proxy.url))
      : new StdioClientTransport({ command, args, cwd: space.folder, stderr: "pipe" })
    transport.stderr?.on("data", (text) => (stderr += text))
    onTestFinished(() => client.close())
    await client.connect(transport)
    const call = async (name, args = {}, options = {}) => {
      const { content, isError = false } = await client.callTool({ name, arguments: args }, undefined, options)
      return { isError, text: content[0]?.text }
    }
    return { client, transport, call }
  }
  return { ...space, server, proxy, connect, log: proxy?.log ?? (() => stderr) }
}
