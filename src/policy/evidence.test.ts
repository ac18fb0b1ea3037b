import { describe, expect, test } from "vitest"
import { broken, call, grade, policyOf, reply } from "../grade/testing/script.ts"
import { compilePolicy } from "./compile-policy.ts"
import { lookUp, refund, refunds, rule, verify } from "./testing/refunds.ts"

describe("evidence", () => {
  const messages = (...args) => grade(...args).process.findings.map(({ message }) => message)

  test("names what the agent knew, and where it learned it", () => {
    expect(messages(refunds, [verify(), lookUp("A1", false), refund("A1")])).toEqual([
      "order A1 was last seen with refundable `false`, at step 2 (get_order).",
    ])
    expect(messages(refunds, [[verify(), lookUp("A1"), refund("A1")]])).toEqual([
      "no customer was known yet: verify at step 1 had not returned yet.",
      "order A1 had not been seen: get_order at step 2 had not returned yet.",
    ])
    expect(messages(refunds, [lookUp("A1"), refund("A1"), verify()])).toEqual([
      "no customer was known yet: the agent had not called verify; it was learned only later, at step 3.",
    ])
  })

  test("keeps back the start of a secret that the run reveals only later", () => {
    const policy = policyOf(`
      facts: { key: { from: vault } }
      rules:
        - { id: secret, at: reply, never: 'leaks(reply, facts.key)' }
        - { id: named, before: send, must: fromUser(args.body) }`)
    const secret = "sk-later-0123456789"
    const steps = [call("send", { body: "y".repeat(66) + secret }, "ok"), call("vault", {}, secret)]
    expect(messages(policy, steps)).toEqual([`the user had never stated \`${"y".repeat(66)}[secret]…\`.`])
  })

  test("gives only the part of a condition that decided", () => {
    const policy = rule("before: pay, must: 'args.amount <= 100 && args.currency == \"USD\"', message: Ask a manager.")
    expect(messages(policy, [call("pay", { amount: 500, currency: "USD" }, "ok")])).toEqual([
      "args.amount was `500`. Ask a manager.",
    ])
  })

  test.each([
    ['leaks(reply, "sk-internal-7Qx")'],
    ["leaks(reply, context.key)"],
    ["context.keys.exists(key, leaks(reply, key))"],
    [({ leaks, reply }) => leaks(reply, "sk-internal-7Qx")],
  ])("never quotes the secret of %s, in any rule's finding", (never) => {
    const secret = "sk-internal-7Qx"
    const policy = compilePolicy({
      rules: [
        { id: "secret", at: "reply", never, message: `Do not say ${secret}.` },
        { id: "short", before: "send", must: "args.body.size() < 5 && fromUser(args.to)" },
      ],
    })
    const args = {
      to: secret.toUpperCase(),
      body: `${"x".repeat(70)}${secret}`,
      copy: Buffer.from(secret).toString("base64"),
    }
    const result = grade(policy, [call("send", args, "ok"), reply(`It is ${secret}`)], {
      context: { key: secret, keys: [secret] },
    })
    expect(broken(result)).toEqual(["short@1", "secret@2"])
    expect(JSON.stringify([result, policy.rules.map(({ requires }) => requires)])).not.toMatch(/sk-int|c2staW50/i)
  })
})
