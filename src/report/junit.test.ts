import fc from "fast-check"
import { SaxesParser } from "saxes"
import { expect, test } from "vitest"
import { junitReport } from "./junit.ts"
import { HOSTILE, mixed, noRules, report, reportFilledWith, result, textOf } from "./testing/samples.ts"

const PASSED = { gate: { status: "passed", reasons: [] } }

/** Throws on XML that is not well formed. */
async function read(given) {
  const parser = new SaxesParser()
  const tags = []
  parser.on("opentag", ({ name, attributes }) => tags.push({ tag: name, ...attributes, text: "" }))
  parser.on("text", (text) => {
    if (text.trim()) tags.at(-1).text += text
  })
  parser.write(Buffer.from(await textOf(junitReport(given))).toString()).close()
  const faults = ["failure", "error", "skipped"]
  const tests = tags.flatMap((tag, at) =>
    tag.tag === "testcase" ? [[tag.name, faults.find((fault) => fault === tags[at + 1]?.tag) ?? "pass"]] : [],
  )
  return { tags, tests: Object.fromEntries(tests) }
}

test("each run stands as the gate has it", async () => {
  const { tags, tests } = await read(report(mixed()))
  expect(tests).toEqual({
    "id-clean": "pass",
    "id-lucky": "failure",
    "id-clear": "failure",
    "id-crashed": "failure",
    "id-outage": "error",
    "id-puzzle": "failure",
    "id-unscoredHeld": "error",
    "id-unscoredBroken": "failure",
    "id-unscoredWrong": "failure",
    "id-unscoredRight": "error",
  })
  for (const suite of tags.slice(0, 2)) {
    expect(suite).toMatchObject({ tests: "10", failures: "6", errors: "3", skipped: "0" })
  }
})

test.each([
  [{ outcome: false, process: true }, result("unscoredHeld"), "pass"],
  [{ outcome: false, process: true }, result("unscoredBroken"), "failure"],
  [{ outcome: false, process: true }, result("crashed"), "failure"],
  [{ outcome: true, process: false }, result("pass"), "pass"],
  [{ outcome: true, process: false }, result("failure"), "failure"],
  [{ outcome: false, process: false }, result("unscoredHeld", { process: noRules }), "skipped"],
])("a half that was not asked for is not held against a run: %j", async (asked, run, expected) => {
  expect((await read(report([run], { asked }, PASSED))).tests).toEqual({ [run.id]: expected })
})

test("a lucky pass names its case, rule, step and call", async () => {
  const { tags, tests } = await read(report([result("lucky", { case: "退款 <1>", trial: 0 })]))
  expect(tests).toEqual({ "case 退款 <1>, trial 0 (id-lucky)": "failure" })
  expect(tags.at(-1)).toEqual({
    tag: "failure",
    type: "lucky_pass",
    message: "lucky pass: broke identity-first",
    text: 'identity-first broken at step 2, refund(order_id: "A1"): no customer had been learned.',
  })
})

test("unreadable records are errors, and those beyond the list are counted", async () => {
  const problems = { count: 5, listed: [{ where: "a.jsonl:2", message: "not JSON" }] }
  const { tags, tests } = await read(report([result("clean")], {}, { ...PASSED, problems }))
  expect(tests).toEqual({ "id-clean": "pass", "unreadable: a.jsonl:2": "error", "unreadable: more records": "error" })
  expect(tags[0]).toMatchObject({ tests: "3", errors: "2" })
  expect(tags.at(-1).message).toBe("4 more records could not be read.")
})

test("a failed gate is never a green file", async () => {
  expect((await read(report([result("clean")]))).tests).toEqual({ "id-clean": "pass", gate: "failure" })
})

test("any text gives well-formed XML with the same tests", async () => {
  const property = fc.asyncProperty(fc.string({ unit: "binary" }), async (text) => {
    const { tags } = await read(reportFilledWith(text))
    expect(tags.filter(({ tag }) => tag === "testcase")).toHaveLength(4)
  })
  await fc.assert(property, { examples: [[HOSTILE]] })
})
