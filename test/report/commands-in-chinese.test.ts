import { expect, test } from "vitest"
import { parse } from "yaml"
import { workspace } from "../support/cli.ts"
import { englishIn } from "../support/english.ts"
import { eventually, serve } from "../support/server.ts"

const POLICY = `
tools:
  查订单: { effect: read }
  退款: { effect: write }
facts:
  order_seen: { from: 查订单, key: args.order_id }
rules:
  - { id: 先查后退, before: 退款, must: args.order_id in facts.order_seen, message: 请先查询订单。 }
`

const TESTS = `
tests:
  - { name: 没查就退, breaks: [], steps: [{ call: 退款, args: { order_id: A1 } }] }
`

const SUITE = `
export default {
  name: "退款",
  policy: "./policy.yaml",
  world: { 已退: [] },
  tools: {
    查订单: { run: ({ order_id }) => ({ order_id, 可退: true }) },
    退款: { run: ({ order_id }, world) => ({ 笔数: world.已退.push(order_id) }) },
  },
  agents: {
    async 细心({ tools }) {
      await tools.查订单({ order_id: "A1" })
      await tools.退款({ order_id: "A1" })
      return "已退款。"
    },
    async 草率({ tools }) {
      await tools.退款({ order_id: "A1" })
      return "已退款。"
    },
  },
  cases: [{ id: "退一单", input: "请把订单 A1 退掉。" }],
  goals: [{ id: "有回复", check: () => true }],
}
`

const VERDICTS = "id,human,judge\n甲,1,1\n乙,0,1\n丙,0,0\n丁,1,\n"

const FILES = { "policy.yaml": POLICY, "tested.yaml": POLICY + TESTS, "shop.eval.mjs": SUITE, "verdicts.csv": VERDICTS }

/** Names that a user types or looks for in a file. */
const KEPT = ["does-nothing", "always-refuses", "promoted", "default", "evals", "ingest", "version", "cases"]

/** Runs a command in Chinese, and gives what it printed once that is known to hold no English. */
function inChinese({ nofluke }) {
  return async (line, kept = []) => {
    const { stdout, stderr } = await nofluke([...line.split(" "), "--lang", "zh"], { env: { COLUMNS: "400" } })
    const printed = stdout + stderr
    expect.soft(englishIn(printed, [...KEPT, ...kept]), line).toEqual([])
    expect.soft(printed, line).toMatch(/\p{sc=Han}/u)
    return printed
  }
}

test("an audit of a suite, and of a policy, is in Chinese", async () => {
  const run = inChinese(workspace(FILES))
  const { findings } = await workspace(FILES).json(["audit", "shop.eval.mjs"])
  const pasted = ["id", "rename", "fault", "tool", "error", "查订单-fails", "other-ids", "world"]
  expect(await run("audit shop.eval.mjs --all", [...findings.map(({ id }) => id), ...pasted])).toContain("薄弱点")
  expect(await run("audit tested.yaml", ["allowlist"])).toContain("1 项测试中有 1 项未通过。")
})

test("what is made of stored runs is told in Chinese, and what is written for programs is not", async () => {
  const place = workspace(FILES)
  const run = inChinese(place)
  const evaluation = /ev-[0-9a-f]+/.exec((await place.nofluke(["eval", "--agent", "草率"])).stdout)[0]

  const replay = `replay ${evaluation} --agent 细心`
  expect(await run(replay)).toContain("1 次运行：0 次变差，1 次变好")
  const json = (line, lang) => place.json([...line.split(" "), "--lang", lang])
  expect((await json(replay, "zh")).runs[0].why).toBe("no longer breaks 先查后退")

  // The free text to check is quoted from the file, with the findings in its comments.
  const promoted = await place.nofluke(["promote", evaluation, "--lang", "zh"])
  const written = place.read("regressions.yaml")
  const quoted = promoted.stdout.split("\n").flatMap((line) => (written.includes(line.trim()) && line.trim()) || [])
  expect(englishIn(promoted.stdout + promoted.stderr, [...KEPT, ...quoted])).toEqual([])
  expect(promoted.stdout).toContain("调用 退款 时违反了 先查后退。")
  expect(written).toContain("description: Broke 先查后退 at 退款.")
  expect(await run(`promote ${evaluation}`)).toContain("已有 1 个用例")

  const [english, chinese] = await Promise.all(
    ["en", "zh"].map((lang) => place.nofluke(["suggest", evaluation, "--lang", lang])),
  )
  const comments = chinese.stdout.match(/#.*/g).filter((comment) => !comment.includes("$schema"))
  const { rules } = parse(chinese.stdout)
  expect(
    englishIn(
      [...comments, chinese.stderr].join("\n"),
      rules.map(({ id }) => id),
    ),
  ).toEqual([])
  expect(rules).toEqual(parse(english.stdout).rules)
  expect((await json(`suggest ${evaluation}`, "zh")).policy).toBe(english.stdout)

  expect(await run("backup 备份")).toContain("已复制到 备份")
  expect(await run("copy --to 副本")).toContain("3 次评测")
})

test("the commands about the judge are in Chinese", async () => {
  const run = inChinese(workspace({ ...FILES, "other.csv": VERDICTS.replace("乙,0,1", "乙,0,0") }))
  expect(await run("calibrate verdicts.csv")).toContain("乙：人工判为“否”，评审模型判为“是”")
  expect(await run("calibrate verdicts.csv other.csv")).toContain("差异可能出于偶然")
  expect(await run("estimate --judge openai/gpt-4.1-mini --runs-per-day 1000")).toContain("评审 1,000 次运行")
  await run("label")
})

test("the commands about a server are in Chinese, but for what scripts read", async () => {
  const server = await serve(["--lang", "zh"], { files: FILES })
  await eventually(() => expect(server.log()).toContain("打开网页"))
  await server.stop()
  expect(englishIn(server.log())).toEqual([])

  const run = inChinese(server.place)
  await run("signals")
  await run("ab")
  await run("settle --policy policy.yaml")
  await run("project create shop", ["shop"])
  const made = await server.place.nofluke(["token", "create", "--scope", "ingest", "--lang", "zh"])
  expect(made.stdout).toMatch(/^[!-~]+\n$/)
  expect(englishIn(made.stderr, KEPT)).toEqual([])
  const { tokens } = await server.place.json(["token", "list"])
  await run("token list", [tokens[0].id])
  await run(`token revoke ${tokens[0].id}`, [tokens[0].id])
  await run("replay ev-0 --project shoq", ["shop", "shoq"])
  await run("promote ev-0")
  await run("worker")
})

test("a new user's first steps and mistakes are told in Chinese", async () => {
  const run = inChinese(workspace())
  expect(await run("audit")).toContain("nofluke init")
  expect(await run("audit policy.yaml")).toContain("policy.yaml  找不到这个文件。")
  expect(await run("signals")).toContain("没有存储")
  await run("promote")
  await run("suggest")
  await run("init")
  await run("init")
})
