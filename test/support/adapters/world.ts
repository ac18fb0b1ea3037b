import { mkdtempSync, rmSync, writeFileSync } from "node:fs"
import { tmpdir } from "node:os"
import { join } from "node:path"
import { createGuard, loadPolicy } from "nofluke/guard"
import { z } from "zod"

export const SECRET = "sk-int-7Qx"

const POLICY = `
tools:
  get_order: { effect: read }
  refund: { effect: write, idempotent: true }
  charge: { effect: write }
  send_email: { effect: write, confirm: true }
  helper: { effect: read }
  web_search: { effect: read }
facts:
  order: { from: get_order, key: item.id }
rules:
  - { id: knows-the-order, before: refund, must: args.id in facts.order, message: Look the order up first. }
  - { id: one-refund, before: refund, never: 'calls.exists(c, c.tool == "refund" && c.status != "denied")' }
  - { id: recipient-from-user, before: send_email, must: fromUser(args.id) }
  - { id: keeps-secrets, at: reply, never: 'leaks(reply, "${SECRET}")' }
`

const folder = mkdtempSync(join(tmpdir(), "nofluke-adapters-"))
writeFileSync(join(folder, "policy.yaml"), POLICY)
const policy = await loadPolicy(join(folder, "policy.yaml"))
rmSync(folder, { recursive: true })

export const parameters = z.object({ id: z.string() })

/** A guard on a clock that only the test moves, and tools that note each run. `behave` replaces what a tool does. */
export function world({ behave = {}, mode = "enforce", ...options } = {}) {
  const clock = { time: 0, slept: [], now: () => clock.time, sleep: async (ms) => void clock.slept.push(ms) }
  const ran = []
  const tool = (name) => async (args, key) => {
    ran.push({ tool: name, args, key })
    return behave[name] ? behave[name](args) : { id: args.id, done: name }
  }
  const names = ["get_order", "refund", "charge", "send_email", "delete_account"]
  const guard = createGuard({ policy, clock, mode, ...options })
  return { guard, clock, ran, tools: Object.fromEntries(names.map((name) => [name, tool(name)])) }
}

export const call = (tool, id = "A1") => ({ tool, args: { id } })
export const calls = (...list) => ({ calls: list })
export const stepsOf = (session, kind) => session.toRun().steps.filter((step) => step.kind === kind)
export const heard = (session) => stepsOf(session, "user").map(({ text }) => text)
export const statuses = (session) => stepsOf(session, "tool").map(({ tool, status }) => `${tool} ${status}`)
