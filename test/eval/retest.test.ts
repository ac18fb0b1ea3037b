import { expect, test } from "vitest"
import { suiteWith } from "../support/suites.ts"

/** Ten cases. `fails` is an expression over the case's `input` and the `trial`. */
const body = (fails, more = "") => `
  cases: Array.from({ length: 10 }, (_, at) => ({ id: "c" + at, input: "c" + at })),
  agents: { a: ({ input, trial }) => (note(input), ${fails} ? "no" : "done") }, ${more}`

async function changed(fails, more) {
  const space = suiteWith(body("false"))
  space.write("base.json", (await space.evaluate()).stdout)
  space.write("log.txt", "")
  space.rewrite(body(fails, more))
  return { ...space, gate: (...flags) => space.evaluate("--baseline", "base.json", ...flags) }
}

test("a case that failed by chance is retested alone, and the rates do not move", async () => {
  const { gate, log, nofluke } = await changed('input === "c3" && trial === 0')
  const { code, summary, runs, retests, comparison, stderr, evaluation } = await gate()
  expect(code).toBe(0)
  expect(log().slice(10)).toEqual(["c3"])
  expect(stderr).toContain('Retesting 1 case of "a"')
  expect(summary).toMatchObject({ runs: 10, passRate: 0.9, retests: { runs: 1, cases: 1, most: 220 } })
  expect([runs.length, retests]).toMatchObject([10, [{ id: "a/c3/1", retest: "case" }]])
  expect(comparison.changes).toMatchObject([{ kind: "flaky", case: "c3" }])
  expect((await nofluke(["show", evaluation])).stdout).toContain("Retests: 1 more run of 1 case.")
  expect((await nofluke(["show", "a/c3/1"])).code).toBe(0)
})

test("a broken case fails the gate, and its retests serve compare, --regrade and --resume", async () => {
  const { gate, log, json, write } = await changed('input === "c3"')
  const first = await gate()
  expect([first.code, first.gate.reasons]).toEqual([1, ["1 case regressed"]])
  expect(log().slice(10)).toEqual(Array(12).fill("c3"))
  write("now.json", first.stdout)
  for (const candidate of ["now.json", first.evaluation])
    expect((await json(["compare", "base.json", candidate])).code).toBe(1)
  expect(await gate("--regrade", first.evaluation)).toMatchObject({ code: 1, summary: { runs: 10 } })
  expect((await gate("--resume")).code).toBe(1)
  expect(log()).toHaveLength(22)
})

test("--no-retest runs nothing more, and the command that the gate gives settles it", async () => {
  const { gate, log, json } = await changed('input === "c3"')
  const { code, gate: thin } = await gate("--no-retest")
  expect([code, log().length]).toEqual([3, 10])
  const { command } = thin.reasonDetails.at(-1).values
  expect(command).toBe("nofluke eval s.eval.mjs --agent a --baseline base.json")
  expect((await json(command.split(" ").slice(1))).code).toBe(1)
})

test("retests that only meet an outage stop, and leave the case in doubt", async () => {
  const { gate } = await changed('input === "c3" && (trial === 0 || (() => { throw new Outage("down") })())')
  expect(await gate()).toMatchObject({ code: 3, summary: { retests: { runs: 3 } } })
})

test("cases that all look worse by chance are retested as a group", async () => {
  const { gate } = await changed('input < "c6" && trial === 0')
  const { code, summary, comparison, stderr } = await gate()
  expect([code, summary.passRate, summary.retests.runs]).toEqual([0, 0.4, 16])
  expect(stderr).toContain("as their rate may have fallen")
  expect(comparison.tests.passRate).toMatchObject({ after: 0.4, finding: "too_few" })
})

test("cases left out on purpose are no omission", async () => {
  const { gate, json, rewrite, write } = await changed("false")
  const filtered = await gate("--case", "c1")
  write("part.json", filtered.stdout)
  expect([filtered.code, (await json(["compare", "base.json", "part.json"])).code]).toEqual([0, 0])
  rewrite('cases: [{ id: "c1", input: "c1" }]')
  expect(await gate()).toMatchObject({
    code: 3,
    gate: { reasons: [expect.stringContaining("9 of the baseline's 10")] },
  })
})

test.each([
  ["always", 'input === "other"', 1, [{ case: "c", withRetests: { perturbed: { trials: 5, passes: 0 } } }]],
  ["by chance", 'input === "other" && trial === 0', 0, []],
])(
  "a case that fails %s under a perturbation is retested before it is called fragile",
  async (_, fails, code, fragile) => {
    const { evaluate } = suiteWith(`agents: { a: ({ input, trial }) => (${fails} ? "no" : "done") },
    perturb: [{ id: "x", set: { input: "other" } }], gate: { minPassHatK: 0.5 }`)
    expect(await evaluate()).toMatchObject({ code, summary: { runs: 1, fragile, variants: [{ runs: 1 }] } })
  },
)

test("Markdown opens with the decision and its reason, then what got worse, then how to reproduce it", async () => {
  const { nofluke, json } = await changed('input === "c3"')
  const { stdout } = await nofluke(["eval", "--baseline", "base.json", "--markdown", "-"])
  expect(stdout.split("\n").slice(0, 2)).toEqual([
    "## nofluke: ✗ Gate failed for `s`, agent `a`",
    "Why: 1 case regressed.",
  ])
  expect(stdout.match(/^### .*/gm).slice(0, 3)).toEqual([
    "### ✗ Regressed (1)",
    "### Failure modes against the baseline",
    "### Reproduce one case",
  ])
  const again = /Run it again: `npx nofluke (.*)`/.exec(stdout)[1].split(" ")
  expect((await json(again)).runs).toMatchObject([{ case: "c3", verdict: "failure" }])
})

test("a new perturbation that may break a case is no pass, and the command that settles it keeps the gate's options", async () => {
  const { gate, json, nofluke } = await changed('input === "other"', 'perturb: [{ id: "x", set: { input: "other" } }],')
  const flags = ["--case", "c1", "--min-pass-hat-k", "50%", "--no-retest"]
  const thin = await gate(...flags)
  expect([thin.code, thin.gate.reasons[0]]).toEqual([3, 'cannot tell whether 1 case is fragile ("c1")'])
  const { command } = thin.gate.reasonDetails.at(-1).values
  expect(command).toBe("nofluke eval s.eval.mjs --agent a --baseline base.json --min-pass-hat-k 0.5")
  expect((await json(command.split(" ").slice(1))).code).toBe(1)
  const { stdout } = await nofluke(["show", thin.evaluation])
  expect(stdout).toContain("May be fragile (1)")
  expect(stdout).not.toContain("Fragile cases")
  expect(stdout).toMatch(/fragile +may be fragile\n +x .* 0 +1\n/)
})

test("a rule that only a retest broke fails the gate, which names that run", async () => {
  const { evaluate } = suiteWith(`rules: [{ id: "idle", check: { notCalled: "refund" } }],
    agents: { a: async ({ input, trial, tools }) => {
      if (input !== "other" && trial === 1) await tools.refund({ id: "A1" })
      return input === "other" && trial < 2 ? "no" : "done"
    } },
    perturb: [{ id: "x", set: { input: "other" } }], gate: { minPassHatK: 0.5 }`)
  expect((await evaluate()).gate.reasons).toEqual(['1 retest broke a rule or met a veto ("a/c/1")'])
})

test("--failed takes a case that went wrong only in a retest", async () => {
  const { gate, evaluate } = await changed('(trial === 0 ? input < "c6" : input === "c9")')
  expect((await gate()).comparison.changes).toContainEqual(expect.objectContaining({ case: "c9", run: "a/c9/1" }))
  expect((await evaluate("--failed")).runs.map((run) => run.case)).toContain("c9")
})
