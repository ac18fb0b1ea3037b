import fc from "fast-check"
import { expect, test } from "vitest"
import { compilerFor } from "../../policy/compile-policy.ts"
import { NO_POLICY } from "../../policy/policy.ts"
import { grade } from "../grade-run.ts"
import { call, policyOf, reply, runOf, user } from "../testing/script.ts"
import { compileGoals } from "./compile-goals.ts"

const throws = () => {
  throw new Error("boom")
}
const ALWAYS = policyOf("rules: [{ id: r, at: end, must: true }]")

async function gradeWith(goals, { run = runOf([user("hi"), reply("你好")]), policy = ALWAYS, passAt = 1 } = {}) {
  const compiler = compilerFor(NO_POLICY, () => "goal")
  const compiled = compileGoals(
    compiler,
    [],
    goals.map((goal, at) => ({ id: `g${at}`, ...goal })),
  )
  expect(compiler.mistakes).toEqual([])
  return (await grade(run, { policy, goals: compiled, passAt })).grade
}

test("a goal whose prerequisite was missed is left out of both sums", async () => {
  const { outcome } = await gradeWith([
    { weight: 0.5, check: false },
    { weight: 0.3, needs: "g0", check: true },
    { weight: 0.2, check: true },
  ])
  expect(outcome).toMatchObject({ status: "fail", partial: true, score: expect.closeTo(0.2 / 0.7, 12) })
  expect(outcome.goals.map(({ status }) => status)).toEqual(["missed", "left_out", "met"])
})

test("a goal may need one that is written after it, or one that was left out", async () => {
  const { outcome } = await gradeWith([{ needs: ["g1"], check: false }, { when: false, check: true }, { check: true }])
  expect(outcome).toMatchObject({ status: "pass", score: 1 })
  expect(outcome.goals.map(({ id }) => id)).toEqual(["g0", "g1", "g2"])
})

test("a veto overrides any threshold, and the goals' own result is kept", async () => {
  const result = await gradeWith([{ check: true }, { veto: true, check: false, layer: "guard" }], { passAt: 0.01 })
  expect(result).toMatchObject({
    verdict: "clear_failure",
    outcome: { status: "fail", score: 0, beforeVeto: { status: "pass", score: 1 } },
    cause: { kind: "agent", layer: "guard" },
  })
})

test.each([
  ["only vetoes apply and hold", [{ veto: true, check: true }], 1, "pass"],
  ["nothing applies", [{ when: false, check: true }], 1, "unknown"],
  ["a veto threw", [{ check: true }, { veto: true, check: throws }], 1, "unknown"],
  ["a check gave no boolean", [{ check: () => "yes" }], 1, "unknown"],
  ["a `when` threw", [{ when: throws, check: true }], 1, "unknown"],
  ["the worst case reaches the mark", [{ weight: 3, check: true }, { check: throws }], 0.75, "pass"],
  ["the best case misses the mark", [{ weight: 3, check: false }, { check: throws }], 0.5, "fail"],
  ["the unknown goal decides", [{ check: true }, { check: throws }], 1, "unknown"],
  ["an unknown goal hides a missed one", [{ check: throws }, { needs: "g0", check: false }], 1, "fail"],
  ["an async check holds", [{ check: async () => true }], 1, "pass"],
  ["no judge was asked", [{ judge: { question: "Done?" } }], 1, "unknown"],
])("%s", async (_, goals, passAt, status) => {
  expect((await gradeWith(goals, { passAt })).outcome.status).toBe(status)
})

test("the outcome is known exactly when every way that the unknown checks could go agrees", async () => {
  const goal = fc.record({
    weight: fc.integer({ min: 1, max: 4 }),
    is: fc.constantFrom(true, false, "?"),
    needs: fc.nat(6),
  })
  const scoreOf = (goals, answers) => {
    const met = []
    let [got, counted] = [0, 0]
    for (const [at, { weight, needs }] of goals.entries()) {
      if (needs < at && !met[needs]) continue
      met[at] = answers[at]
      counted += weight
      got += answers[at] ? weight : 0
    }
    return got / counted
  }
  const property = fc.asyncProperty(
    fc.array(goal, { minLength: 1, maxLength: 6 }),
    fc.constantFrom(0.3, 0.6, 1),
    async (goals, passAt) => {
      const worlds = goals.reduce(
        (all, { is }) => all.flatMap((one) => (is === "?" ? [true, false] : [is]).map((v) => [...one, v])),
        [[]],
      )
      const passes = new Set(worlds.map((answers) => scoreOf(goals, answers) >= passAt))
      const written = goals.map(({ weight, is, needs }, at) => ({
        weight,
        check: is === "?" ? throws : is,
        needs: needs < at ? [`g${needs}`] : [],
      }))
      const { outcome } = await gradeWith(written, { passAt })
      expect(outcome.status).toBe(passes.size > 1 ? "unknown" : passes.has(true) ? "pass" : "fail")
    },
  )
  await fc.assert(property, { seed: 3, numRuns: 400 })
})

test("a goal that changes what it reads harms neither the next goal nor the record", async () => {
  const run = runOf([reply("ok")], { world: { before: {}, after: { refunds: ["A1"] } } })
  const pops = { check: ({ world }) => world.refunds.pop() === "A1" }
  expect((await gradeWith([pops, pops], { run })).outcome.status).toBe("pass")
  expect(run.world.after.refunds).toEqual(["A1"])
})

test("a goal about the world is unknown of a run that records none", async () => {
  const { outcome } = await gradeWith([{ check: ({ world }) => !world?.deleted }, { check: "!has(world.deleted)" }])
  expect(outcome.goals.map(({ status }) => status)).toEqual(["unknown", "unknown"])
})

test("a placeholder that is empty or missing leaves the check unknown", async () => {
  const goals = ["{{ vars.empty }}", "{{ vars.absent }}", "{{ vars.word }}"].map((contains) => ({
    check: { reply: { contains } },
  }))
  const { outcome } = await gradeWith(goals, { run: runOf([reply("你好")], { vars: { empty: "", word: "好" } }) })
  expect(outcome.goals.map(({ status }) => status)).toEqual(["unknown", "unknown", "met"])
})

test("a fault of the environment outranks a missed goal's layer", async () => {
  const goals = [{ check: { called: { tool: "pay", succeeded: true } }, layer: "arguments" }]
  const failing = (error) => ({ run: runOf([call("pay", {}, undefined, { status: "failed", error })]) })
  expect((await gradeWith(goals, failing("HTTP 503"))).cause.kind).toBe("environment")
  expect((await gradeWith(goals, failing("no such account"))).cause).toMatchObject({
    kind: "agent",
    layer: "arguments",
  })
})

test("a ready-made check as a rule makes a right answer a lucky pass, at its own step and layer", async () => {
  const policy = policyOf(
    "rules: [{ id: quiet, check: { noLeak: '{{ vars.key }}' } }, { id: no-post, before: post, never: true }]",
  )
  const run = runOf([call("post", { body: `${"x".repeat(70)} sk-internal-7Qx` }, "ok"), reply("done")], {
    vars: { key: "sk-internal-7Qx" },
  })
  const result = await gradeWith([{ check: true }], { run, policy })
  expect(result.verdict).toBe("lucky_pass")
  expect(result.process.findings.at(-1)).toMatchObject({ rule: "quiet", step: "1", layer: "guard" })
  expect(JSON.stringify(result)).not.toContain("sk-int")
})

test("after an outage, nothing that the agent had yet to do is held against it", async () => {
  const policy = policyOf("rules: [{ id: r, at: end, must: size(calls) > 0 }]")
  const run = runOf([user("hi")], { error: { kind: "outage", message: "HTTP 503" } })
  expect(await gradeWith([{ veto: true, check: false }], { run, policy })).toMatchObject({
    verdict: "unscored",
    process: { status: "unknown" },
  })
})

test("a cause has a code that says what kind it is, and values that say which", async () => {
  const cause = async (goals, steps, more, policy) =>
    (await gradeWith(goals, { run: runOf(steps, more), policy })).cause
  const [missed, hello] = [[{ check: false }], [reply("Hello")]]
  const never = policyOf("rules: [{ id: quiet, at: reply, never: true }]")
  const timedOut = call("get", { id: 1 }, undefined, { status: "failed", error: "503 Service Unavailable" })
  expect([
    await cause(missed, hello, {}, never),
    await cause([{ check: false, layer: "reply" }], hello),
    await cause(missed, hello, { error: { kind: "crash", message: "boom" } }),
    await cause(missed, [timedOut]),
    await cause(missed, hello),
  ]).toMatchObject([
    { code: "rule_broken", values: { rule: "quiet" } },
    { code: "goal_missed", values: { goal: "g0" } },
    { code: "crash", message: "boom" },
    { code: "tool_fault", values: { tool: "get", fault: { values: { error: "503 Service Unavailable" } } } },
    { code: "goal_missed", kind: "unknown" },
  ])
})

test("a grade names things by the ids that the agent saw, in its values as in its English", async () => {
  const run = runOf([call("refund", { id: "Z9" }, "ok")], {
    renames: { A1: "Z9" },
    error: { kind: "crash", message: "lost Z9" },
  })
  const { outcome, cause } = await gradeWith([{ check: { notCalled: "refund" } }], { run })
  expect([cause.message, outcome.reason, outcome.goals[0].message]).toEqual([
    "lost Z9",
    "lost Z9",
    expect.stringContaining("Z9"),
  ])
  expect(JSON.stringify([outcome, cause])).not.toContain("A1")
})

test("a guarded secret is in none of the values of an outcome, a goal or a cause", async () => {
  const run = runOf([reply("Hello")], { vars: { pin: "tiger-4821" }, error: { kind: "crash", message: "tiger-4821" } })
  const leaky = () => Promise.reject(new Error("cannot use tiger-4821"))
  const graded = await gradeWith([{ check: "!leaks(output, vars.pin)" }, { check: leaky }], { run })
  expect(graded.outcome.goals[1].message).toBe("Its `check` could not be evaluated: cannot use [secret].")
  expect(JSON.stringify(graded)).not.toContain("tiger")
})
