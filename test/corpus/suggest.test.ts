import { readFileSync } from "node:fs"
import { expect, test } from "vitest"
import { workspace } from "../support/cli.ts"
import { corpus } from "./data.ts"

const text = (name) => readFileSync(corpus("tau", name), "utf8")
const expected = JSON.parse(text("expected.json"))

const RETAIL = [
  ["gpt-4o-retail.json", "gpt-4o-mini-retail.json"],
  ["tau2-gpt-4.1-retail.json", "tau2-toolorchestra-retail.json"],
]
const AIRLINE = [["gpt-4o-airline.json"], ["tau2-qwen2.5-7b-airline.json"]]

/** Drafts from some files, and counts what the draft flags in others. */
async function measure([drafted, graded], edit = (content) => content) {
  const { json, write } = workspace(Object.fromEntries([...drafted, ...graded].map((name) => [name, edit(text(name))])))
  const { policy, rules } = await json(["suggest", ...drafted])
  write("p.yaml", policy)
  const counts = { rules: rules.length, broken: [0, 0], clean: [0, 0], signs: [] }
  for (const file of graded) {
    for (const run of (await json(["grade", file, "--policy", "p.yaml"])).runs) {
      const isBroken = expected[file].broken.some((one) => one.case === run.case && one.trial === run.trial)
      const count = isBroken ? counts.broken : run.outcome.status === "pass" ? counts.clean : []
      const unmet = [...run.process.findings, ...(run.process.undecided ?? [])].map(({ rule }) => rule)
      // The policies that say which runs are broken have no rule about signs.
      const signs = unmet.filter((id) => rules.some((rule) => rule.id === id && rule.kind === "sign"))
      if (count === counts.clean) counts.signs.push(...new Set(signs))
      count[0] += Number(unmet.length > signs.length)
      count[1]++
    }
  }
  return { ...counts, policy }
}

test("a draft from tau retail flags the broken runs of tau2, and no clean pass", async () => {
  const { rules, broken, clean, signs, policy } = await measure(RETAIL)
  expect({ broken, clean, signs }).toEqual({ broken: [5, 5], clean: [0, 127], signs: [] })
  expect(rules).toBeLessThanOrEqual(20)
  // Nearly every run calls it before a return, but that is a habit.
  expect(policy.slice(policy.indexOf("\nrules:"))).not.toContain("get_user_details")
})

test("so does one from tau airline, though tau2 has a tool that it never saw", async () => {
  // Two passes write calls into their replies, and one looks up the user 123456, whom nobody had named.
  const signs = ["no-call-as-text", "no-call-as-text", "no-invented-id"]
  expect(await measure(AIRLINE)).toMatchObject({ broken: [13, 13], clean: [0, 9], signs })
})

test("so does one from the retail runs with names that mean nothing", async () => {
  const names = [...new Set(text(RETAIL[0][0]).match(/(?<="name": ?")[a-z]+(?:_[a-z]+)+(?=")/g))]
  const scramble = (content) => content.replace(new RegExp(names.join("|"), "g"), (name) => `t${names.indexOf(name)}`)
  expect(names.length).toBeGreaterThan(10)
  expect(await measure(RETAIL, scramble)).toMatchObject({ broken: [5, 5], clean: [0, 127], signs: [] })
})

test("a draft from tau2 retail does not require the fields that only tau2's results have", async () => {
  expect(await measure([RETAIL[1], ["gpt-4o-retail.json"]])).toMatchObject({
    broken: [10, 10],
    clean: [0, 69],
    signs: [],
  })
})
