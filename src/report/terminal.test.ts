import { stripVTControlCharacters } from "node:util"
import stringWidth from "string-width"
import { expect, test } from "vitest"
import { terminalReport } from "./terminal.ts"
import { finding, HOSTILE, many, mixed, report, reportFilledWith, result, textOf } from "./testing/samples.ts"

const print = (given, options = {}) => textOf(terminalReport(given, { color: false, width: 100, ...options }))
const headings = (text) => [...text.matchAll(/^(\w.*) \([\d,]+\)$/gm)].map(([, title]) => title)
const breaking = (...findings) => ({ process: { status: "fail", findings, applied: { any: 1 } } })

test("the grid and the rates come first, and the gate last", async () => {
  const text = await print(report(mixed()))
  expect(text.split("\n").slice(0, 9)).toEqual([
    "chats.jsonl: 116 runs, graded against p.yaml",
    "",
    "                  process held             process broken",
    "  outcome right   ✓ 94 clean passes        ! 2 lucky passes",
    "  outcome wrong   ◦ 17 valuable failures   ✗ 1 clear failure",
    "",
    "  Pass rate         84.2%   95% interval 75.0% to 90.0%",
    "  Clean pass rate   82.5%   95% interval 70.0% to 87.5%",
    "  Over 114 scored runs of 57 cases; 2 unscored.",
  ])
  expect(text).toMatch(/✗ Gate failed: 3 runs broke a rule\nEvaluation ev1\n$/)
  expect(text).not.toContain("pass^k")
})

test("lucky passes lead the lists, and unscored runs that went wrong come before the merely unknown", async () => {
  expect(headings(await print(report(mixed().reverse())))).toEqual([
    "Lucky passes",
    "Clear failures",
    "Valuable failures",
    "Unscored, but broke a rule",
    "Unscored, but the outcome was wrong",
    "Unscored",
  ])
})

test("a finding gives the run, rule, step, call and evidence", async () => {
  const text = await print(report([result("lucky", { id: "my chats:1", case: "49", trial: 0 })]))
  expect(text).toContain(
    [
      "  ! case 49, trial 0  run 'my chats:1'",
      "    identity-first broken at step 2",
      '      refund(order_id: "A1")',
      "      no customer had been learned.",
    ].join("\n"),
  )
  expect(text).toContain("nofluke show 'my chats:1'")
})

test("an unscored run says why", async () => {
  const text = await print(report([result("unscoredHeld"), result("unscoredRight")]))
  expect(text).toContain("Outcome unknown: no score")
  expect(text).toMatch(/identity-first undecided at step 2\n.*\n +the result was not recorded/)
})

test("with no rule there are plain counts, and no grid or clean rate", async () => {
  const summary = { asked: { outcome: true, process: false }, verdicts: { pass: 3, failure: 1 }, rules: [] }
  const text = await print(report([result("failure")], { ...summary, cleanPassRate: undefined }))
  expect(text).toContain("✓ 3 passes   ✗ 1 failure")
  expect(text).not.toMatch(/process held|clean|no rule applied/i)
  expect(headings(text)).toEqual(["Failures"])
})

test("with no outcomes the process is the story, and a veto makes no pass rate", async () => {
  const veto = result("clear", { outcome: { status: "fail", score: 0, beforeVeto: { status: "unknown" } } })
  const runs = [result("unscoredHeld"), result("unscoredBroken"), veto]
  const text = await print(report(runs, { asked: { outcome: false, process: true } }))
  expect(text.split("\n")[2]).toBe("  ✓ 112 held every rule   ✗ 3 broke a rule   ? 1 undecided")
  expect(text).toContain("Broke a rule (2)")
  expect(text).not.toMatch(/outcome right|Pass rate|Outcome unknown|id-unscoredHeld/)
})

test("a vetoed run still shows whether the task was done", async () => {
  const outcome = { status: "fail", score: 0, beforeVeto: { status: "pass" } }
  const text = await print(report([result("clear", { outcome, ...breaking(finding({ veto: true })) })]))
  expect(text).toContain("broken at step 2 (veto)")
  expect(text).toContain("Without the veto, the outcome was right.")
})

test.each([
  [{ cases: 1 }, "No interval can be given for one case.", "95%"],
  [{ scored: 0, passRate: undefined, cleanPassRate: undefined }, "no rate; 116 unscored", "%"],
  [{ passRate: 0.99999 }, ">99.9%", "100.0%"],
  [{ cleanPassRate: 0.00001 }, "<0.1%", " 0.0%"],
  [{ partial: 4 }, "4 failures had a partial score", "NaN"],
  [{ passHatK: [0.5, 0.25], cleanPassHatK: [0.4, 0.125] }, "  2    25.0%          12.5%", "more value"],
  [{ passHatK: Array(20).fill(0.5) }, "12 more values of k: nofluke show ev1 --all", "  9 "],
  [{ asked: { outcome: false, process: false } }, "Nothing was graded", "Pass rate"],
])("the figures for %j say %j", async (summary, said, unsaid) => {
  const text = await print(report([], summary))
  expect(text).toContain(said)
  expect(text).not.toContain(unsaid)
})

test("a hundred like failures are explained once and counted", async () => {
  const text = await print(report(many("puzzle", 100)))
  expect(text.match(/nothing explains it/g)).toHaveLength(1)
  expect(text.match(/run puzzle-/g)).toHaveLength(3)
  expect(text).toContain("… and 97 more like this: nofluke show ev1 --all")
})

test("failures are grouped by their codes, and never by the sentences that release 0.1.0 stored", async () => {
  const failing = (cause) => result("crashed", { cause: { kind: "agent", ...cause } })
  const old = ["one", "two", "three", "four"].map((message) => failing({ message }))
  const coded = failing({ code: "text", values: { text: "five" }, message: "five" })
  const text = await print(report([...old, coded]))
  for (const shown of ["one\n", "two\n", "three\n", "1 more like this", "five\n"]) expect(text).toContain(shown)
})

test("a rare breach is not crowded out by a common one", async () => {
  const text = await print(report([...many("lucky", 50), result("lucky", breaking(finding({ rule: "rare" })))]))
  expect(text).toContain("rare broken at step 2")
  expect(text).toContain("45 more that broke identity-first")
})

test("runs that all differ are still counted", async () => {
  const runs = Array.from({ length: 1000 }, (_, at) => result("lucky", breaking(finding({ rule: `r${at}` }))))
  expect(await print(report(runs))).toContain("… and 995 other runs")
})

test("with all, every run is listed once and nothing is shortened", async () => {
  const findings = Array(9).fill(finding({ message: "word ".repeat(200) }))
  const runs = [...mixed().slice(2), ...many("clean", 30), result("lucky", breaking(...findings))]
  const text = await print(report(runs), { all: true })
  expect([...text.matchAll(/^ {2}\S run (\S+)/gm)].map(([, id]) => id).sort()).toEqual(runs.map(({ id }) => id).sort())
  expect(text.match(/word/g)).toHaveLength(1800)
  expect(await print(report(runs))).toMatch(/600\smore\scharacters[\s\S]*5 more findings/)
})

test("the rules line up with Chinese and emoji, and say what was never checked", async () => {
  const idle = result("puzzle", { process: { status: "pass", findings: [], applied: {} } })
  const text = await print(report([idle], {}, { problems: { count: 2, listed: [{ where: "x:1", message: "bad" }] } }))
  expect(text).toContain(
    [
      "  rule             applied   broken   undecided",
      "  identity-first       100        3           1",
      "  先查订单🙂         never        0           0",
    ].join("\n"),
  )
  expect(text).toContain("run id-puzzle  (no rule applied)")
  expect(text).toContain("No rule applied to 16 of 116 runs")
  expect(text).not.toContain("facts.")
  const whole = await print(report([]), { all: true })
  expect(whole).toContain("must: has(facts.customer)")
  expect(whole).not.toContain("facts.order")
  expect(text).toMatch(/guard +3\n +tool_execution +1/)
  expect(text).toContain("2 records could not be read")
  expect(text).not.toContain("x:1")
})

test.each([20, 33, 50, 80])("no line is wider than %i columns, and colour changes no text", async (width) => {
  for (const given of [report(mixed()), reportFilledWith(`${"订单🙂".repeat(40)} ${"x".repeat(150)}`)]) {
    const [plain, coloured] = [await print(given, { width }), await print(given, { width, color: true })]
    expect(plain.split("\n").filter((line) => stringWidth(line) > width)).toEqual([])
    expect(coloured).not.toBe(plain)
    expect(stripVTControlCharacters(coloured)).toBe(plain)
  }
})

test.each([false, true])("users' text cannot drive the terminal (all: %s)", async (all) => {
  const text = await print(reportFilledWith(HOSTILE), { all })
  expect(text.replaceAll("\n", "")).not.toMatch(/[\p{Cc}\p{Cs}\u202e\u2028]/u)
  expect(text).toContain("\\u001b[2J")
  expect(text).not.toMatch(/^#/m)
})
