import { execFile } from "node:child_process"
import { once } from "node:events"
import { createServer } from "node:http"
import { join } from "node:path"
import { buffer } from "node:stream/consumers"
import { promisify } from "node:util"
import { expect, onTestFinished, test } from "vitest"
import { ROOT } from "../support/cli.ts"
import { serve } from "../support/server.ts"

const EXAMPLE = join(ROOT, "examples/python-guard")
const env = { NOFLUKE_TOKEN: "t".repeat(16) }
const guarded = () => serve(["--policy", join(EXAMPLE, "policy.yaml")], { env })

/** With -S, no installed package can be imported. */
async function python(...args) {
  const options = { cwd: EXAMPLE, env: { ...process.env, ...env } }
  const { stdout } = await promisify(execFile)(join(ROOT, ".venv/bin/python"), ["-BS", ...args], options)
  return stdout.trim().split("\n")
}
const script = (url, code) =>
  python("-c", `from nofluke_guard import *\nsession = Session("c1", url="${url}")\n${code}`)

const STORY = [
  "Offered: read_document, send_email, pay_invoice",
  "read_document(notes): ok",
  "delete_account(): denied",
  "send_email(eve@example.com): needs_confirmation",
  "send_email(bob@example.com): needs_confirmation",
  "send_email(bob@example.com): ok",
  "send_email(bob@example.com): needs_confirmation",
  "Emails: 1, in 2 attempts with 1 key",
  "pay_invoice(7): ok",
  "pay_invoice(7): denied",
  "Charges: 1",
  "Reply: denied",
  "Reply: ok",
]

test("the example's agent is blocked, held, retried and reconciled", async () => {
  expect(await python("agent.py", (await guarded()).url)).toEqual(STORY)
})

test("it goes the same way when the first answer to every request is lost", async () => {
  const server = await guarded()
  let count = 0
  const lossy = createServer(async (request, response) => {
    const answer = await server.post(request.url, await buffer(request))
    const text = await answer.text()
    if (count++ % 2 === 0) response.destroy()
    else response.writeHead(answer.status).end(text)
  })
  await once(lossy.listen(0, "127.0.0.1"), "listening")
  onTestFinished(() => void lossy.close())
  expect(await python("agent.py", `http://127.0.0.1:${lossy.address().port}`)).toEqual(STORY)
})

test("a client that dies in a payment finds it unsettled, and does not pay again", async () => {
  const { url } = await guarded()
  const dying = `session.call("pay_invoice", {"invoice": 7}, lambda *_: os._exit(9), timeout_ms=1)`
  await expect(script(url, dying)).rejects.toMatchObject({ code: 9 })
  const resumed = `
print(session.call("pay_invoice", {"invoice": 7}, lambda *_: print("charged"))["status"])
[operation] = session.unsettled()
print(operation["args"])
session.settle(operation, True, "paid")
print(session.unsettled())`
  expect(await script(url, resumed)).toEqual(["denied", "{'invoice': 7}", "[]"])
})

test("a stream passes on safe text early and whole, and stops before a secret", async () => {
  const code = `
safe = "订单已发货 😀 " * 40
parts = list(session.stream(safe))
print(len(parts) > 1, "".join(parts) == safe)
parts = []
try:
    for part in session.stream(safe + "door-4417" + safe):
        parts.append(part)
except ReplyDenied as denial:
    print("keeps-the-code" in str(denial), len(parts) > 1, safe.startswith("".join(parts)))`
  expect(await script((await guarded()).url, code)).toEqual(["True True", "True True True"])
})

test("a result that the server refuses is not lost", async () => {
  const code = `
try:
    session.call("read_document", {}, lambda *_: "x" * 1_100_000)
except GuardError as error:
    print(error.status, len(error.unreported["result"]))`
  expect(await script((await guarded()).url, code)).toEqual(["413 1100000"])
})

test("an async tool that nobody awaited does not pass for a success", async () => {
  const code = `
async def read(args, key): pass
print(session.call("read_document", {}, read)["reason"])`
  expect(await script((await guarded()).url, code)).toEqual([expect.stringContaining("gave an awaitable")])
})

test("unfinished work, and a failure in the form of an object, leave a write unknown", async () => {
  const code = `
from concurrent.futures import Future
from types import SimpleNamespace
def stream():
    yield "paying"
results = [
    stream(), Future(), TimeoutError("the bank is slow"),
    SimpleNamespace(isError=True, content="Sorry"), SimpleNamespace(is_error=True, content="Sorry"),
    SimpleNamespace(tool_call_id="c1", status="error", content="Sorry"),
    SimpleNamespace(isError=False, content="Paid"),
]
for invoice, result in enumerate(results):
    print(session.call("pay_invoice", {"invoice": invoice}, lambda *_: result)["status"])`
  expect(await script((await guarded()).url, code)).toEqual([...Array(6).fill("unknown"), "ok"])
})
