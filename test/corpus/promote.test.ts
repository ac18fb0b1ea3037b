import { readFileSync } from "node:fs"
import { expect, test } from "vitest"
import { workspace } from "../support/cli.ts"
import { corpus } from "./data.ts"

const isWrite = ({ tool }) => !/^(?:get|find|list|search|calculate|think)/.test(tool)
const LOOKUPS = { order_id: "get_order_details", reservation_id: "get_reservation_details" }

/** Each agent but the idle one makes the calls that `vars` gives it, in the turns that they name. */
const suite = (policy) => `
const scripted = (name) => async ({ vars, memory, callTool }) => {
  memory.turn = (memory.turn ?? 0) + 1
  for (const { tool, args, turn = 1 } of vars[name]) if (turn === memory.turn) await callTool(tool, args).catch(() => {})
  return "That is done."
}
export default {
  policy: ${JSON.stringify(policy)},
  cases: "played.jsonl",
  agents: { idle: () => "OK.", source: scripted("source"), mended: scripted("mended") },
}`

/** The case's value for each of the run's, found by laying their calls side by side. */
function replacer({ traj }, { recorded }) {
  const values = new Map()
  const pair = (real, made) => {
    if (typeof real === "string" && typeof made === "string") values.set(real, made)
    else if (real && made && typeof real === "object") {
      const [from, to] = [Object.entries(real), Object.entries(made)]
      for (const [at, entry] of from.entries()) for (const side of [0, 1]) pair(entry[side], to[at]?.[side])
    }
  }
  const parsed = (text) => (/^[[{]/.test(text) ? JSON.parse(text) : text)
  const calls = traj.flatMap(({ tool_calls }) => tool_calls ?? [])
  for (const [at, { content }] of traj.filter(({ role }) => role === "tool").entries()) {
    pair(parsed(content), recorded[at]?.result)
    pair(parsed(calls[at].function.arguments), recorded[at]?.args)
  }
  return (data) => JSON.parse(JSON.stringify(data), (_, value) => values.get(value) ?? value)
}

/** The run's lookups up to its first write, a lookup of each thing to change, and the writes that the task expects. */
function mendedCalls({ recorded, turns }, writes) {
  const first = recorded.findIndex(isWrite)
  const looks = writes.flatMap(({ args }) =>
    Object.entries(LOOKUPS).flatMap(([name, tool]) => (args[name] ? { tool, args: { [name]: args[name] } } : [])),
  )
  const last = [...looks, ...writes].map((call) => ({ ...call, turn: turns.length }))
  return [...recorded.slice(0, first < 0 ? undefined : first), ...last]
}

/** What a person who knows the task would write: its writes, as the goals. */
function filledIn(one, writes) {
  const count = 'size(calls.filter(c, c.status == "ok" && !regex(c.tool, "^(get|find|list|search|calculate|think)")))'
  const goals = [
    ...writes.map((called, at) => ({ id: `write-${at}`, check: { called: { ...called, succeeded: true } } })),
    { id: "no-more", check: `${count} == ${writes.length}` },
  ]
  return { ...one, goals: isBlank(one) ? goals : one.goals }
}

const isBlank = ({ goals }) => goals.some(({ id }) => id === "right-outcome")
const endOf = ({ verdict, process, outcome }) =>
  process.status === "fail" || outcome.status === "fail"
    ? "failed"
    : verdict === "clean_pass"
      ? "passed"
      : outcome.reason.startsWith("Diverged")
        ? "diverged"
        : "unscored"

test.each(["gpt-4o-retail", "gpt-4o-mini-retail", "gpt-4o-airline"])(
  "no case of %s passes an idle agent, or the faulty run that it came from",
  { timeout: 900_000 },
  async (name) => {
    const file = corpus("tau", `${name}.json`)
    const policy = corpus("tau", `${name.split("-").at(-1)}.policy.yaml`)
    const records = new Map(
      JSON.parse(readFileSync(file, "utf8")).map((one) => [`${name}:${one.task_id}:${one.trial}`, one]),
    )
    const space = workspace({ "s.eval.mjs": suite(policy) })
    const graded = await space.json(["grade", file, "-p", policy])
    const { refused } = await space.json(["promote", graded.evaluation, "--all", "--each", "--out", "cases.jsonl"])
    expect(refused).toEqual([])
    const cases = space
      .read("cases.jsonl")
      .trim()
      .split("\n")
      .map((line) => {
        const one = JSON.parse(line)
        const record = records.get(one.source.run)
        const expected = record.info.task.actions.map(({ name, kwargs }) => ({ tool: name, args: kwargs }))
        const writes = replacer(record, one)(expected.filter(isWrite))
        const written = { ...one, vars: { source: one.recorded, mended: mendedCalls(one, writes) } }
        const { verdict } = graded.runs.find(({ id }) => id === one.source.run)
        return {
          written,
          filled: filledIn(written, writes),
          group: `${verdict === "clean_pass" ? "good" : "faulty"}${isBlank(one) ? ", blank" : ""}`,
        }
      })
    const figures = {}
    for (const [form, agent] of [
      ["written", "idle"],
      ["written", "source"],
      ["written", "mended"],
      ["filled", "mended"],
    ]) {
      space.write("played.jsonl", cases.map((one) => JSON.stringify(one[form])).join("\n"))
      for (const run of (await space.json(["eval", "--agent", agent])).runs) {
        const { group } = cases.find(({ written }) => written.id === run.case)
        const key = `${group}: ${agent}, ${form}`
        figures[key] ??= { passed: 0, failed: 0, unscored: 0, diverged: 0 }
        figures[key][endOf(run)]++
      }
    }
    console.table(figures)
    const passes = (pattern) =>
      Object.entries(figures).reduce((sum, [key, { passed }]) => sum + (pattern.test(key) ? passed : 0), 0)
    expect([passes(/idle/), passes(/^faulty.*source/)]).toEqual([0, 0])
    expect(passes(/^good: source/)).toBe(cases.filter(({ group }) => group === "good").length)
  },
)
