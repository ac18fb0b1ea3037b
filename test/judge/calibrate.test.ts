import { parse } from "csv-parse/sync"
import { stringify } from "csv-stringify/sync"
import { expect, test } from "vitest"
import { workspace } from "../support/cli.ts"
import { chat, judged, lines, says } from "../support/judging.ts"
import { suiteWith } from "../support/suites.ts"

/** Of 40 runs, 20 are good. The scripted judge passes 18 of those and 6 of the others. */
const RUNS = Array.from({ length: 40 }, (_, at) =>
  chat(`r${at}`, `Task ${at}`, at < 18 || at >= 34 ? "Looks fine." : "Looks off."),
)
const lenient = (prompt) => says(prompt.includes("Looks fine") ? "yes" : "no")
const labelsBy = (by, truth = (at) => at < 20) =>
  `id,label,by\n${RUNS.map(({ id }, at) => `${id},${truth(at) ? "yes" : "no"},${by}`).join("\n")}`
const shown = async (space, id) => (await space.nofluke(["show", id])).stdout.replace(/\s+/g, " ")

test("labels calibrate the judge, and reports then correct the rate", async () => {
  const space = await judged(RUNS, lenient, { files: { "l.csv": labelsBy("rater-1") } })
  const before = await space.ask()
  expect(before.summary.correctedPassRate).toBeUndefined()
  expect(await shown(space, before.evaluation)).toContain("The judge is not calibrated")

  expect(await space.json(["label", "l.csv"])).toMatchObject({ code: 0, people: 40 })
  const found = await space.json(["calibrate"])
  expect(found).toMatchObject({
    n: 40,
    agreement: 0.8,
    kappa: expect.closeTo(0.6),
    confusion: {
      counts: [
        [18, 2],
        [6, 14],
      ],
    },
  })
  expect(found.questions[0].disagreements[0]).toEqual({
    id: "r18",
    evaluation: before.evaluation,
    human: 1,
    judge: 0,
    reason: "Because.",
  })
  expect(await shown(space, before.evaluation)).toMatch(/Pass rate 60.0%.* Corrected pass rate 50.0% 95% interval/)

  // Half of these fail in code, so only the other half is corrected.
  const failing = RUNS.map((run) => chat(`x${run.id}`, "Task", "Sorry."))
  space.write("chats.jsonl", lines([...RUNS, ...failing]))
  space.write("g.yaml", "[{ id: answers, check: 'output != \"Sorry.\"' }]")
  const { summary } = await space.ask("--goals", "g.yaml")
  expect(summary).toMatchObject({
    passRate: 0.3,
    correctedPassRate: expect.closeTo(0.25),
    questions: [{ correctedRate: expect.closeTo(0.5) }],
  })

  // The labels say nothing of a model that has not judged their runs.
  space.write("chats.jsonl", lines(failing))
  expect((await space.ask("--judge", "other")).summary.correctedPassRate).toBeUndefined()
})

test("a judge's rule corrects the clean pass rate alone", async () => {
  const files = { "l.csv": labelsBy("rater-1"), "p.yaml": "rules: [{ id: tone, judge: tone }]" }
  const space = await judged(RUNS, lenient, { files })
  const grade = () => space.grade("-p", "p.yaml", "--outcome", "pass")
  await grade()
  await space.nofluke(["label", "l.csv"])
  const { summary } = await grade()
  expect([summary.correctedPassRate, summary.cleanPassRate, summary.correctedCleanPassRate]).toEqual([
    undefined,
    0.6,
    expect.closeTo(0.5),
  ])
})

test("a threshold reads the corrected rate, and does not trust a judge that is no better than chance", async () => {
  const files = { "l.csv": labelsBy("rater-1"), "odd.csv": labelsBy("rater-1", (at) => at % 2 === 0) }
  const space = await judged(RUNS, lenient, { files })
  const gate = async (least) => (await space.ask("--min-pass-hat-k", least)).gate
  const before = await space.ask("--min-pass-hat-k", "55%")
  expect(before.code).toBe(0)
  await space.nofluke(["label", "l.csv"])
  expect((await gate("55%")).reasons).toEqual(["pass^1, corrected for the judge's errors, is 50%, below 55%"])
  expect((await gate("45%")).status).toBe("passed")
  expect((await space.nofluke(["compare", before.evaluation, before.evaluation, "--min-pass-hat-k", "55%"])).code).toBe(
    1,
  )
  await space.nofluke(["label", "odd.csv"])
  expect((await gate("45%")).status).toBe("undecided")
})

test("a judge no better than chance corrects nothing, and the report says so", async () => {
  const space = await judged(RUNS, lenient, { files: { "l.csv": labelsBy("rater-1", (at) => at % 2 === 0) } })
  const { evaluation } = await space.ask()
  await space.nofluke(["label", "l.csv"])
  expect(await shown(space, evaluation)).toContain("no better than chance")
  expect(await shown(space, evaluation)).not.toContain("Corrected")
})

test.each([
  [labelsBy("rater-1"), ["--by-model", "scripted"]],
  [labelsBy("gpt-4o"), []],
  [labelsBy("helper,模型").replace("by", "by,kind"), []],
])("a model's labels never count as a person's (%#)", async (text, flags) => {
  const space = await judged(RUNS, lenient, { files: { "l.csv": text } })
  await space.ask()
  expect(await space.json(["label", "l.csv", ...flags])).toMatchObject({ people: 0, models: 40 })
  expect(await space.json(["calibrate"])).toMatchObject({
    code: 3,
    n: 0,
    kappa: null,
    questions: [{ leftOut: { modelLabelsOnly: 40 } }],
  })
})

test("a file with a bad row stores nothing, and names each row", async () => {
  const rows = ["r0,yes,a,", "r1,maybe,a,", "r99,no,a,", "r2,no,,", "r0,no,a,", "r3,no,a,Was it good?", "r4,0.5,a,"]
  const space = await judged(RUNS, lenient, { files: { "l.csv": `id,label,by,question\n${rows.join("\n")}` } })
  await space.ask()
  const { code, stderr } = await space.nofluke(["label", "l.csv"])
  expect([
    code,
    stderr
      .match(/^error: l.csv:\d/gm)
      .sort()
      .join(),
  ]).toEqual([2, [3, 4, 5, 6, 7, 8].map((line) => `error: l.csv:${line}`).join()])
  expect((await space.nofluke(["calibrate"])).stderr).toContain("holds no label")
})

test("a report of the judge's own answers is no file of labels", async () => {
  const space = await judged(RUNS, lenient)
  await space.ask("--csv", "report.csv")
  expect(await space.nofluke(["label", "report.csv", "--by", "rater-1"])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('a "label"'),
  })
})

test.each([
  ["id,human,human_2,judge\n1,yes,no,yes", 'Both "human" and "human_2"'],
  [
    `id,human,judge\n${Array.from({ length: 20 }, (_, at) => `${at},yes,0.9${at}`).join("\n")}`,
    "scores and not levels",
  ],
  ["id,model,source,human,judge\n1,a,web,yes,yes", "Not read: model, source."],
])("a column that could mislead is named (%#)", async (text, message) => {
  expect((await workspace({ "f.csv": text }).nofluke(["calibrate", "f.csv"])).stderr).toContain(message)
})

test("a sheet hides the judge's answers, and comes back as labels", async () => {
  const space = await judged(
    [chat("=1+1", "Task ".repeat(8000), "Looks fine.", [], { context: { tier: "gold" } }), ...RUNS.slice(0, 2)],
    () => says("yes", "HIDDEN"),
  )
  await space.ask()
  expect(parse((await space.nofluke(["label", "--sheet", "2"])).stdout, { bom: true })).toHaveLength(3)
  const { stdout } = await space.nofluke(["label", "--sheet", "50"])
  expect(stdout).not.toMatch(/HIDDEN|^=/m)
  const rows = parse(stdout, { bom: true, columns: true })
  expect(rows[0].transcript).toContain("gold")
  expect(rows[0]["transcript 3"]).toContain("Looks fine.")
  space.write(
    "l.csv",
    stringify(
      rows.map((row, at) => ({ ...row, label: ["是", "No", ""][at] })),
      { header: true },
    ),
  )
  expect(await space.json(["label", "l.csv", "--by", "rater-1"])).toMatchObject({ people: 2, unanswered: 1 })
  expect(await space.json(["calibrate"])).toMatchObject({ n: 2, agreement: 0.5 })
})

test("a label stays with the run that it was made for, though a suite reuses the id", async () => {
  const { model } = await judged([], () => says("yes"))
  const body = (reply) =>
    `judge: { model: "m", baseUrl: "${model.baseUrl}" }, agents: { a: () => "${reply}" }, goals: [{ id: "g", judge: "tone" }]`
  const suite = suiteWith(body("Rude."), { "l.csv": "id,label,by\na/c/0,no,rater-1" })
  await suite.evaluate()
  await suite.nofluke(["label", "l.csv"])
  const missed = async () => (await suite.evaluate("--judge", "m2")).summary.questions[0].calibration.missed.trials
  suite.rewrite(body("Kind."))
  expect(await missed()).toBe(0)
  suite.rewrite(body("Rude."))
  expect(await missed()).toBe(1)
})

test("a second model is asked only about labelled runs, with repeats, and compared with the first", async () => {
  const asked = new Map()
  const script = (prompt) => {
    if (space.model.requests.at(-1).body.model === "scripted") return lenient(prompt)
    const at = Number(/Task (\d+)/.exec(prompt)[1])
    asked.set(at, (asked.get(at) ?? 0) + 1)
    return says(at < 20 !== (at === 0 && asked.get(at) === 2) ? "yes" : "no")
  }
  const space = await judged([...RUNS, chat("unlabelled", "Task 99", "Hm.")], script, {
    files: { "l.csv": labelsBy("rater-1") },
    judge: { concurrency: 1 },
  })
  await space.ask()
  await space.nofluke(["label", "l.csv"])
  await space.ask("--judge", "better", "--judge-when", "labelled", "--judge-repeats", "2")
  expect(asked.has(99)).toBe(false)
  const { agreement, questions, comparisons } = await space.json(["calibrate"])
  expect([agreement, questions[0].repeats.agreement]).toEqual([1, 39 / 40])
  // Eight runs, all one way: 2 × 0.5^8.
  expect(comparisons).toMatchObject([
    { n: 40, before: { model: "scripted", alone: 0 }, after: { model: "better", alone: 8 }, p: 2 / 256 },
  ])
})

test("a file gives people's agreement, the majority, and the worst question first", async () => {
  const rows = [
    "a;good;rater-1;yes;yes",
    "b;good;rater-1;no;no",
    "a;poor;rater-1;yes;no",
    "a;poor;rater-2;yes;no",
    "b;poor;rater-1;no;yes",
    "c;poor;rater-1;no;yes",
    "c;poor;rater-2;yes;yes",
    "d;poor;rater-1;no;unclear",
    "e;poor;claude-3-opus;no;no",
  ]
  const space = workspace({ "f.csv": `Week 3\nID;Question;By;Human;Judge\n${rows.join("\n")}` })
  const found = await space.json(["calibrate", "f.csv"])
  expect(found).toMatchObject({ code: 0, n: 4, agreement: 0.5 })
  expect(found.questions).toMatchObject([
    {
      question: "poor",
      n: 2,
      kappa: -1,
      people: { n: 2, agreement: 0.5 },
      leftOut: { peopleTied: 1, noVerdict: 1, modelLabelsOnly: 1 },
    },
    { question: "good", kappa: 1 },
  ])
  expect((await space.nofluke(["calibrate", "f.csv"])).stdout).toMatch(
    /^poor\n.*people: yes +0 +1\n.*a: people yes, judge no.*^good/ms,
  )
})

test("lists are several people and several repeats, and a row that contradicts another is named", async () => {
  const rows = [
    { id: 1, human: [1, 1, 0.5], judge: [1, 0.5] },
    { id: 2, human: 0.5, judge: 0.5 },
    { id: 2, human: 1, judge: 0.5 },
  ]
  const found = await workspace({ "f.jsonl": lines(rows) }).json(["calibrate", "f.jsonl"])
  expect(found).toMatchObject({
    code: 2,
    n: 2,
    agreement: 1,
    confusion: { levels: [1, 0.5, 0] },
    problems: [{ where: "f.jsonl:3" }],
  })
  expect(found.questions[0]).toMatchObject({
    people: { agreement: expect.closeTo(1 / 3) },
    repeats: { n: 1, agreement: 0 },
  })
})
