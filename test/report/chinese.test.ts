import stringWidth from "string-width"
import { expect, test } from "vitest"
import { workspace } from "../support/cli.ts"
import { englishIn } from "../support/english.ts"
import { chat, lines, says } from "../support/judging.ts"
import { scriptedModel } from "../support/scripted-model.ts"

const POLICY = `
tools:
  get_order: { effect: read }
  do_refund: { effect: write }
facts:
  order_seen: { from: get_order, key: item.id }
rules:
  - { id: 先查订单, description: 退款前必须查过订单, before: do_refund, must: args.id in facts.order_seen }
  - { id: 不得重复, before: do_refund, once: args.id, veto: true }
  - id: 必须办事
    at: end
    must: calls.exists(c, c.tool == "do_refund")
    message: 不能只说不做
`

const SUITE = `
const tool = (run) => ({ description: "工具", input: { type: "object" }, run })
const careful = async ({ tools, input }) => {
  const id = input.match(/A\\d/)[0]
  await tools.get_order({ id })
  await tools.do_refund({ id })
  return "已退款。"
}
const hasty = async ({ tools, input }) => {
  if (input.includes("A2")) throw new Error("程序坏了")
  if (input.includes("A3")) return "办不了。"
  if (input.includes("A4")) for (let times = 0; times < 4; times++) await tools.get_order({ id: "A4" })
  await tools.do_refund({ id: input.includes("A4") ? "A4" : "A1" }).catch(() => {})
  return "已退款。"
}
export default {
  name: "退款",
  policy: "./策略.yaml",
  trials: 2,
  world: { 已退: [] },
  tools: { get_order: tool(({ id }) => ({ id })), do_refund: tool(({ id }, world) => void world.已退.push(id)) },
  agents: { 细心: careful, 草率: hasty },
  cases: [1, 2, 3, 4].map((n) => ({ id: "用例" + n, input: "请退 A" + n, tags: ["售后"] })),
  goals: [
    { id: "退了款", check: ({ world }) => world.已退.length === 1 },
    { id: "有礼貌", judge: "回复是否礼貌？" },
  ],
  perturb: [
    { id: "超时", fault: { tool: "do_refund", error: "timeout", when: "after", times: 1 } },
    { id: "换号", cases: ["用例1"], rename: ["A1"] },
  ],
}
`

const LOOK = ["get_order", { id: "A1" }, { id: "A1" }]
const REFUND = ["do_refund", { id: "A1" }, "成功"]
const CHATS = lines([
  chat("干净", "退款", "好了。", [LOOK, REFUND], { outcome: "pass" }),
  chat("侥幸", "退款", "好了。", [REFUND], { outcome: "pass" }),
  chat("啰嗦", "退款", "好了。", [LOOK, LOOK, LOOK, LOOK, REFUND], { outcome: "pass" }),
  chat("空谈", "退款", "好了。", [], { outcome: "fail" }),
  chat("没辙", "退款", "好了。", [LOOK, REFUND], { outcome: "fail" }),
  chat("不明", "退款", "好了。", [LOOK, REFUND]),
  chat("残缺", "退款", "好了。", [["get_order", { id: "A1" }], REFUND], { outcome: "pass" }),
])

const FILES = { "策略.yaml": POLICY, "退款.eval.mjs": SUITE, "对话.jsonl": CHATS }
const GRADE = ["grade", "对话.jsonl", "-p", "策略.yaml"]
/** Ids and values, and the error that a perturbation gives the agent. */
const ALLOWED = ["id", "ev", "allowlist", "unexplained", "crash", "null", "The request timed out."]
/** What the guard told the model is a part of the run, and is English. */
const DENIAL = /do_refund was denied.*/g

/** What a person reads of a JUnit file. */
const junitText = (xml) =>
  xml.replace(/<[^>]*>/g, (tag) => `\n${/ message="([^"]*)"/.exec(tag)?.[1] ?? ""}\n`).replaceAll("&quot;", '"')

function inChinese() {
  const space = workspace(FILES)
  const shown = []
  const run = async (...args) => {
    const { stdout, stderr } = await space.nofluke([...args, "--lang", "zh"], { env: { COLUMNS: "2000" } })
    shown.push(stdout, stderr)
    return stdout
  }
  const withFiles = async (...args) => {
    const stdout = await run(...args, "--markdown", "out.md", "--junit", "out.xml")
    // Markdown sets whole sentences as code, which the detector would pass over.
    shown.push(space.read("out.md").replace(/(?<!`)`(?!`)/g, " "), junitText(space.read("out.xml")))
    return stdout
  }
  return { ...space, run, withFiles, shown: () => shown.join("\n").replace(DENIAL, "") }
}

test("no report of recorded runs has English in it", async () => {
  const { run, withFiles, shown } = inChinese()
  await withFiles(...GRADE)
  await run("show")
  for (const id of ["侥幸", "啰嗦", "没辙", "不明", "残缺", "没有的"]) await run("show", id)
  await run("show", "--mode", "1")
  await withFiles("grade", "对话.jsonl")
  for (const state of ["危险通过", "未评分", "可疑迹象", "先修什么", "门禁未通过", "错误："])
    expect(shown()).toContain(state)
  expect(englishIn(shown(), ALLOWED)).toEqual([])
})

test("no report of a suite has English in it", async () => {
  const { run, withFiles, shown, json } = inChinese()
  const { baseUrl } = await scriptedModel(() => says("yes", "很礼貌。"))
  const judge = ["--judge", "裁判", "--judge-url", baseUrl]
  await withFiles("eval", ...judge)
  const [hasty, careful] = (await json(["show"])).evaluations.toSorted((one) => (one.agent === "草率" ? -1 : 1))
  await run("show", hasty.id)
  await withFiles("compare", careful.id, hasty.id)
  await withFiles("eval", "-a", "草率", "--guard", "--baseline", careful.id, ...judge)
  for (const { id } of (await json(["show", hasty.id])).runs.filter(({ trial }) => trial === 0)) await run("show", id)
  await run("show", "退款")
  for (const state of ["扰动测试", "护栏拒绝了", "与基线对比", "评审问题", "退步", "环境状态的变化"])
    expect(shown()).toContain(state)
  expect(englishIn(shown(), ALLOWED)).toEqual([])
})

test("an audit names perturbed cases in Chinese, and eval's refusals are Chinese", async () => {
  const suite = SUITE.replace(/.*有礼貌.*\n/, "")
    .replace(", 草率: hasty", "")
    .replace("=== 1", "<= 1")
  const { nofluke } = workspace({ ...FILES, "退款.eval.mjs": suite, "空.mjs": suite.replace(/.*策略.yaml.*\n/, "") })
  const said = async (...args) => {
    const { stdout, stderr } = await nofluke([...args, "--lang", "zh"], { env: { COLUMNS: "2000" } })
    return stdout + stderr
  }
  const audit = await said("audit", "--all")
  expect(audit).toContain("用例1（扰动 换号）")
  expect(audit).not.toContain(" under ")
  expect(await said("audit", "--json")).toContain("用例1 under 换号")
  expect(await said("eval", "空.mjs", "--guard")).toContain("--guard 没有可执行的规则")
})

test("the language changes no prompt of a judge and no reason of the guard, and unmasks no secret", async () => {
  const secret = `sk-proj-${"a1B2c3D4".repeat(6)}`
  const suite = SUITE.replace('"A4" : "A1"', `"A4" : "${secret}"`).replace("trials: 2", "trials: 1")
  const evaluate = async (language) => {
    const { nofluke, read } = workspace({ ...FILES, "退款.eval.mjs": suite })
    const prompts = []
    const { baseUrl } = await scriptedModel((request) => {
      prompts.push(JSON.stringify(request.messages))
      return says("yes", "很礼貌。")
    })
    const run = async (...args) => (await nofluke([...args, "--lang", language])).stdout
    const flags = ["-a", "草率", "--guard", "--no-perturb", "--judge", "裁判", "--judge-url", baseUrl]
    const report = await run("eval", ...flags, "--markdown", "out.md", "--junit", "out.xml")
    const tree = await run("show", "草率/用例1/0", "--all")
    return { prompts: prompts.sort(), tree, shown: [report, tree, read("out.md"), read("out.xml")].join("\n") }
  }
  const [chinese, english] = await Promise.all(["zh", "en"].map(evaluate))
  expect(chinese.prompts.join()).toContain("请退 A4")
  expect(chinese.tree).toContain("do_refund was denied")
  expect(chinese.prompts).toEqual(english.prompts)
  expect(chinese.tree).toContain("已拒绝")
  expect(chinese.shown).not.toContain("a1B2c3D4a1B2c3D4")
})

test("the detector finds a word of English, and passes names, flags and commands", () => {
  const text = [
    "调用 get_order，见 `a && bb`、JSON 和 --no-retest。",
    "nofluke show ev-1 --all",
    "3 次 runs",
    "Gate failed.",
  ]
  expect(englishIn(text.join("\n"))).toEqual(["3 次 runs", "Gate failed."])
})

test("a rule's English message keeps its space before the Chinese that follows", async () => {
  const { nofluke } = workspace({
    ...FILES,
    "策略.yaml": POLICY.replace("description: 退款前必须查过订单", "message: Do it."),
  })
  expect((await nofluke([...GRADE, "--all", "--junit", "-", "--lang", "zh"])).stdout).toContain("Do it. 依据：")
})

test("the grid lines up in Chinese", async () => {
  const { stdout } = await workspace(FILES).nofluke([...GRADE, "--lang", "zh"])
  const columnOf = (cell) =>
    stringWidth(
      stdout
        .split("\n")
        .find((line) => line.includes(cell))
        .split(cell)[0],
    )
  expect(["! 1 次蒙对", "✗ 1 次彻底失败"].map(columnOf)).toEqual([columnOf("过程违规"), columnOf("过程违规")])
})

test("the flag outranks the locale, no language is carried over, and programs get English", async () => {
  const { nofluke, read } = workspace(FILES)
  const chinese = { env: { LC_ALL: "zh_CN.UTF-8" } }
  const first = await nofluke([...GRADE, "--csv", "zh.csv", "--junit", "zh.xml", "--html", "zh.html"], chinese)
  expect(first.stdout).toContain("干净通过率")
  expect(read("zh.csv")).toContain("broken at step 3")
  expect(read("zh.html")).toContain('<meta name="nofluke-language" content="zh">')
  expect((await nofluke(GRADE)).stdout).toContain("Clean pass rate")
  expect((await nofluke([...GRADE, "--lang", "en"], chinese)).stdout).toContain("Clean pass rate")
  expect((await nofluke(["--lang=zh_CN", ...GRADE])).stdout).toContain("干净通过率")
  expect(await nofluke([...GRADE, "--lang", "fr"])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("Give zh for Chinese"),
  })
})

test("a finding leads with the rule's own words, and its CEL is shown only on request", async () => {
  const { nofluke } = workspace(FILES)
  const printed = async (...args) => (await nofluke(args)).stdout
  for (const report of [[], ["--markdown", "-"], ["--junit", "-"]]) {
    const text = await printed(...GRADE, ...report)
    expect(text).toContain("不能只说不做")
    expect(text).not.toContain("c.tool")
  }
  expect(await printed(...GRADE, "--all")).toMatch(/不能只说不做\n.*c\.tool/)
  expect(await printed("show", "空谈")).toMatch(/不能只说不做\n.*c\.tool/)
})
