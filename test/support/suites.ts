import { workspace } from "./cli.ts"

/** A folder with one JavaScript suite. `body` overrides the keys of a suite that passes. */
export function suiteWith(body, files = {}) {
  const space = workspace(files)
  const rewrite = (text) =>
    space.write(
      "s.eval.mjs",
      `import { appendFileSync, existsSync } from "node:fs"
import { Outage, ToolError } from "nofluke"
const note = (line) => appendFileSync("log.txt", line + "\\n")
export default {
  world: { orders: { A1: { refundable: true } }, refunds: [] },
  tools: {
    get_order: ({ id }, world) => ({ id, ...world.orders[id] }),
    refund: ({ id }, world) => ({ count: world.refunds.push(id) }),
  },
  agents: { a: () => "done" },
  cases: [{ id: "c", input: "Refund A1" }],
  goals: [{ id: "done", check: ({ output }) => output === "done" }],
  ${text}
}`,
    )
  rewrite(body)
  const evaluate = (...args) => space.json(["eval", ...args])
  const stored = (id) => space.json(["show", id])
  return { ...space, rewrite, evaluate, stored, log: () => space.read("log.txt").trim().split("\n") }
}

export const byId = (runs) => Object.fromEntries(runs.map((run) => [run.id, run]))
