import { expect, test } from "vitest"
import { workspace } from "../support/cli.ts"
import { suiteWith } from "../support/suites.ts"

test("a check's score and reason reach the outcome, the cause and the terminal", async () => {
  const suite = suiteWith(`goals: [
    { id: "emails", check: () => ({ pass: false, score: 0.5, reason: "1 of 2 sent" }) },
    { id: "tone", check: () => ({ pass: true, score: 0.8, reason: "polite" }) }]`)
  const [{ outcome, cause }] = (await suite.evaluate()).runs
  expect(outcome).toMatchObject({
    status: "fail",
    score: 0.75,
    goals: [
      { status: "missed", score: 0.5, message: "1 of 2 sent" },
      { status: "met", score: 0.8, message: "polite" },
    ],
  })
  expect(cause).toMatchObject({
    message: 'The agent missed the goal "emails": 1 of 2 sent',
    mode: "goal_missed:emails",
  })
  expect((await suite.nofluke(["eval"])).stdout).toContain("1 of 2 sent")
})

const thirteen = (check) => `import assert from "node:assert"
import strict from "node:assert/strict"
import { equal } from "node:assert"
type Output = { output: string }
export default {
  agents: { a: ({ input }) => (Number(input) < 8 ? "right" : "wrong") },
  cases: Array.from({ length: 13 }, (_, id) => ({ id, input: String(id) })),
  goals: [${check.map((one, id) => `{ id: ${id}, check: ({ output }: Output) => { ${one} } }`)}],
}`

test("an agent that is right in 8 of 13 cases has 61.5% when the goals assert", async () => {
  const checks = ['assert(output === "right")', 'strict.equal(output, "right")', 'equal(output, "right")']
  const { stdout, code } = await workspace({ "s.eval.ts": thirteen(checks) }).nofluke(["eval"])
  expect(stdout).toMatch(/Pass rate +61\.5%/)
  expect(stdout).toContain("0 unscored")
  expect(code).toBe(1)
})

test("when they throw, 100% does not stand alone, and the gate is undecided", async () => {
  const suite = workspace({ "s.eval.ts": thirteen(['if (output !== "right") throw new Error("no"); return true']) })
  const { stdout, code } = await suite.nofluke(["eval"])
  expect(stdout).toMatch(/Pass rate +100\.0% +but as low as 61\.5% with the 5 unscored runs/)
  expect(code).toBe(3)
  expect((await suite.nofluke(["show"])).stdout).toMatch(/100\.0% pass .*\(5 unscored\)/)
})

const KEY = `sk-proj-${"a1B2c3D4".repeat(6)}`
const traceback = (file) =>
  `Traceback (most recent call last):\n  File "/${"long/".repeat(20)}${file}", line 3, in f\n    pay("${KEY}")\nKeyError: 'id'`
const raises = (file) =>
  `() => { throw Object.assign(new Error("'id'"), { traceback: ${JSON.stringify(traceback(file))} }) }`

test("tracebacks are shown whole and masked, and do not split a failure mode", async () => {
  const suite = suiteWith(`tools: { t: ${raises("tool.py")} }, goals: [{ id: "g", check: ${raises("goal.py")} }],
    cases: [{ id: "c", input: "one" }, { id: "d", input: "two" }],
    agents: { a: ({ input, tools }) => tools.t().catch(input === "one" ? ${raises("one.py")} : ${raises("two.py")}) }`)
  const { stdout } = await suite.nofluke(["eval", "--junit", "out.xml"])
  const shown = (await suite.nofluke(["show", "a/c/0"])).stdout
  const { runs } = await suite.evaluate()
  for (const page of [stdout, shown, suite.read("out.xml"), JSON.stringify(runs)]) {
    expect(page).toMatch(/\/(?:long\/){20}(?:one|two)\.py/)
    expect(page).toContain("long/goal.py")
    expect(page).not.toContain(KEY)
  }
  expect(shown).toContain("long/tool.py")
  expect(runs.map(({ cause }) => cause.mode)).toEqual(["crash", "crash"])
})
