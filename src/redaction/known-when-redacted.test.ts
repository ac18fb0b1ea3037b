import { expect, test } from "vitest"
import { call, grade, reply, user } from "../grade/testing/script.ts"
import { compilePolicy } from "../policy/compile-policy.ts"
import { Redactor } from "./redactor.ts"

const ORDERS = String.raw`extract(reply, r"\bO\d{4}\b").all(id, known(id))`
const PHONES = String.raw`known(extract(reply, r"1\d{10}"))`

test.each([
  [{ at: "reply", must: ORDERS }, [user("O1001, 13800138000"), reply("O1001 for 13800138000")], "pass"],
  [{ at: "reply", must: ORDERS }, [user("O1001, 13800138000"), reply("O2002 for 13800138000")], "fail"],
  [{ at: "reply", must: PHONES }, [user("Hi"), reply("Call 13900139000")], "unknown"],
  [{ before: "sms", must: "known(args.to)" }, [user("13800138000"), call("sms", { to: "13800138000" }, "ok")], "pass"],
  [{ before: "sms", must: "known(args.to)" }, [user("Hi"), call("sms", { to: "13800138000" }, "ok")], "fail"],
  [
    { before: "sms", must: "args.to.length == 1 && args.cc == null && said.size() == 0" },
    [call("sms", { to: ["13800138000"] }, "ok")],
    "pass",
  ],
  [{ noFalseClaim: "refund" }, [reply("已退款，请查看13800138000的短信")], "fail"],
])("with phone numbers redacted, case %#", (rule, steps, expected) => {
  const policy = compilePolicy({ rules: [{ id: "r", ...rule }] })
  const redactor = new Redactor({ key: Buffer.from("key"), patterns: [String.raw`1\d{10}`], values: [] }, policy)
  const { values, notes } = redactor.withNotes(steps)
  expect(JSON.stringify(values)).not.toMatch(/1\d{10}/)
  const { process } = grade(redactor.seeingThrough(policy), values, { redacted: redactor.notesOfRun([notes]) })
  expect(process.status).toBe(expected)
})
