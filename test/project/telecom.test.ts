import { readFileSync } from "node:fs"
import { join } from "node:path"
import { expect, test } from "vitest"
import { createGuard, loadPolicy } from "../../src/guard/index.ts"
import { ROOT, workspace } from "../support/cli.ts"

const POLICY = join(ROOT, "examples/telecom/telecom.policy.yaml")

test("the telecom policy passes its tests, and one of them breaks each of its rules", async () => {
  const { code, unbroken } = await workspace().json(["audit", POLICY])
  expect([code, unbroken]).toEqual([0, []])
})

test("the telecom chats get the verdicts that their README gives, in any order", async () => {
  const lines = readFileSync(join(ROOT, "examples/telecom/chats.jsonl"), "utf8").trim().split("\n")
  const { runs, code } = await workspace({ "c.jsonl": lines.reverse().join("\n") }).json([
    "grade",
    "c.jsonl",
    "-p",
    POLICY,
  ])
  const found = runs.map(({ id, verdict, process }) => [id, process.findings.map(({ rule }) => rule).join() || verdict])
  expect([code, Object.fromEntries(found)]).toEqual([
    1,
    {
      ...{ 第一次退款: "clean_pass", 第二次退款: "clean_pass", 第三次退款: "clean_pass", 第四次退款: "three-a-day" },
      ...{ 同意的是账单: "user-agreed", 合计超过额度: "conversation-cap", 编造订单号: "no-invented-order" },
    },
  ])
})

test("the guard lets a refund through only after a yes to it, and three times a day", async () => {
  const guard = createGuard({ policy: await loadPolicy(POLICY) })
  const refund = async (question) => {
    const session = guard.session({ context: { userId: "u1" } })
    await session.call("verify_code", { code: "8341" }, () => ({ verified: true }))
    await session.call("get_order", { order_id: "O1001" }, () => ({ order_id: "O1001", paid: 30, refundable: true }))
    await session.reply(question)
    await session.user("好的")
    return (await session.call("refund", { order_id: "O1001", amount: 30 }, () => ({ ok: true }))).status
  }
  expect(await refund("需要把账单发到您的邮箱吗？")).toBe("denied")
  const statuses = await Promise.all([1, 2, 3, 4].map(() => refund("订单 O1001 可退款 30 元，确认办理吗？")))
  expect(statuses.sort()).toEqual(["denied", "ok", "ok", "ok"])
})
