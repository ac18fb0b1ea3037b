import { createHmac } from "node:crypto"
import { expect, test } from "vitest"
import { CHAT_SERVICES } from "../../src/monitor/alerts/chat-services.ts"
import { alertBody } from "../../src/monitor/alerts/deliver.ts"
import { destinationsOf } from "../../src/monitor/alerts/destination.ts"
import { live, POLICY, REFUND } from "../support/monitored.ts"
import { jsonServer } from "../support/scripted-model.ts"
import { eventually, serve } from "../support/server.ts"

const SECRET = "SEC0123456789abcdef"
const TOKEN = "f00dfeedf00dfeed"

async function incidentFor(alerts, policy = POLICY, args = []) {
  const monitor = { policy: "policy.json", signals: { every: "100ms", rules: { limit: "40%", minRuns: 1 } }, alerts }
  const server = await serve(args, { files: { "policy.json": policy, "nofluke.yaml": JSON.stringify({ monitor }) } })
  await server.send(live({ calls: [REFUND] }).request)
  return server
}

test("DingTalk and WeCom get plain text that mentions nobody, and DingTalk a signed address", async () => {
  const [ding, wecom] = await Promise.all([1, 2].map(() => jsonServer(() => ({ errcode: 0, errmsg: "ok" }))))
  const alerts = [
    { url: `${ding.url}/robot/send?access_token=${TOKEN}`, format: "dingtalk", secret: SECRET },
    { url: `${wecom.url}/send?key=${TOKEN}`, format: "wecom" },
  ]
  const server = await incidentFor(alerts, POLICY.replace("looked-first", "<@all> **先查单**"))
  await eventually(() => expect([ding.requests.length, wecom.requests.length]).toEqual([1, 1]))
  const saying = (words) => ({ msgtype: "text", text: { content: expect.stringContaining(words) } })
  expect([ding.requests[0].body, wecom.requests[0].body]).toEqual([
    saying("<@all> **先查单**"),
    saying("＜@all> **先查单**"),
  ])
  const query = Object.fromEntries(new URL(ding.requests[0].path, ding.url).searchParams)
  expect(query).toEqual({
    access_token: TOKEN,
    timestamp: expect.stringMatching(/^\d{13}$/),
    sign: createHmac("sha256", SECRET).update(`${query.timestamp}\n${SECRET}`).digest("base64"),
  })
  await eventually(async () => expect((await server.get("/api/signals")).undelivered).toEqual([]))
})

test("a chat is told in the server's language, and a plain webhook in English", async () => {
  const [chat, plain] = await Promise.all([1, 2].map(() => jsonServer(() => ({ errcode: 0 }))))
  await incidentFor([{ url: chat.url, format: "wecom" }, { url: plain.url }], POLICY, ["--lang", "zh"])
  await eventually(() => expect([chat.requests.length, plain.requests.length]).toEqual([1, 1]))
  expect(chat.requests[0].body.text.content).toMatch(/^nofluke：违反规则“looked-first”的运行增多\n最近.+\n示例：\n/)
  expect(plain.requests[0].body).toMatchObject({
    titleDetails: { code: "rule_violations_up" },
    text: expect.stringContaining('nofluke: Violations of the rule "looked-first" are up'),
  })
})

test("DingTalk's signature is the one that its documented recipe gives", () => {
  // base64(hmac.new(b"this is secret", b"1599360473000\nthis is secret", sha256).digest()), in Python.
  expect(CHAT_SERVICES.dingtalk.sign("this is secret", 1599360473000).query.sign).toBe(
    "hXZTWifRGHclNuZSKxoXc//sh51SWfVfRIhcdeKs63I=",
  )
})

test("a refusal in the body is a failed delivery, tried again unless the message is at fault", async () => {
  const refusals = [
    ["dingtalk", 200, '{"errcode":410100,"errmsg":"发送速度太快而限流"}', "again"],
    ["dingtalk", 200, '{"errcode":310000,"errmsg":"sign not match"}', "again"],
    ["dingtalk", 200, '{"errcode":430101,"errmsg":"含有不安全的外链"}', "never"],
    ["dingtalk", 200, "<html>Sign in to the network</html>", "again"],
    ["wecom", 200, '{"errcode":45009,"errmsg":"api freq out of limit"}', "again"],
    ["wecom", 200, '{"errcode":40058,"errmsg":"invalid Request Parameter"}', "never"],
    ["feishu", 200, '{"code":19021,"msg":"sign match fail"}', "again"],
    ["feishu", 400, '{"code":11232,"msg":"frequency limited"}', "again"],
    ["feishu", 400, '{"code":9499,"msg":"Bad Request"}', "never"],
    ["slack", 200, '{"ok":false,"error":"not_authed"}', "again"],
    ["json", 200, '{"errcode":-1,"errmsg":"系统繁忙"}', "again"],
  ]
  const hook = await jsonServer(({ path }, response) => {
    const [, status, body] = refusals[path.slice(1)]
    response.writeHead(status).end(body)
  })
  const server = await incidentFor(refusals.map(([format], at) => ({ url: `${hook.url}/${at}`, format })))
  const expected = refusals.map(([, , body, when], at) =>
    expect.objectContaining({
      destination: `alert ${at + 1}`,
      waiting: when === "again" ? 1 : 0,
      givenUp: when === "again" ? 0 : 1,
      error: expect.stringContaining(body),
    }),
  )
  await eventually(async () =>
    expect((await server.get("/api/signals")).undelivered).toEqual(expect.arrayContaining(expected)),
  )
})

test("an answer that quotes the request brings no secret into the log, and each attempt is signed anew", async () => {
  const queries = []
  const hook = await jsonServer(({ path }) => {
    const query = Object.fromEntries(new URL(path, hook.url).searchParams)
    const errmsg = `bad access_token ${TOKEN}, ${query.sign}, ${encodeURIComponent(query.sign)}, ${SECRET} at ${path}`
    return queries.push(query) === 1 ? { errcode: 310000, errmsg } : { errcode: 0 }
  })
  const server = await incidentFor([{ url: `${hook.url}/?access_token=${TOKEN}`, format: "dingtalk", secret: SECRET }])
  await eventually(() => expect(queries).toHaveLength(2))
  expect(queries[1].sign).not.toBe(queries[0].sign)
  expect(server.log()).toContain('"bad access_token [hidden], [hidden], [hidden], [hidden] at [hidden]"')
})

test.each([
  ["wecom", 2048, ({ text }) => text.content],
  ["dingtalk", 20_000, JSON.stringify],
  ["feishu", 20_000, JSON.stringify],
])("a long message is cut to what %s takes, and says so", (format, limit, counted) => {
  const long = '退<"😀'.repeat(9000)
  const incident = { status: "open", title: long, message: long, examples: ["run-1", "run-2"] }
  const sent = (settings) => counted(alertBody({ format, secret: "s" }, incident, settings, 0))
  expect(sent({})).toMatch(/more characters\].*nofluke show run-2/s)
  expect(Buffer.byteLength(sent({}))).toBeGreaterThan(limit * 0.8)
  for (const text of [sent({}), sent({ url: `https://example.com/${"x".repeat(30_000)}` })]) {
    expect(Buffer.byteLength(text)).toBeLessThanOrEqual(limit)
    expect(text.isWellFormed()).toBe(true)
  }
})

test("a bot's address needs no format, and a secret needs a service that signs", () => {
  const formats = (...alerts) => destinationsOf({ alerts }, () => "here").map(({ format }) => format)
  expect(
    formats(
      { url: "https://oapi.dingtalk.com/robot/send?access_token=x", secret: "s" },
      { url: "https://qyapi.weixin.qq.com/cgi-bin/webhook/send?key=x" },
      { url: "https://open.feishu.cn/open-apis/bot/v2/hook/x" },
      { url: "https://example.com/oapi.dingtalk.com/robot/send" },
    ),
  ).toEqual(["dingtalk", "wecom", "feishu", "json"])
  expect(() => formats({ url: "https://example.com", format: "wecom", secret: "s" })).toThrow("Feishu and DingTalk")
})
