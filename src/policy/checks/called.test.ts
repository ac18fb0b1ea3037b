import { describe, expect, test } from "vitest"
import { apply, call, reply, statusOf, user } from "./testing/apply.ts"

const weather = (args, more) => call("weather", args, "晴", more)

describe("called", () => {
  const wanted = { called: { tool: "weather", args: { city: "北京" } } }

  test("a wrong argument is a miss of the arguments, with a diff of the nearest call", () => {
    const check = { called: { tool: "weather", args: { city: "北京", days: 3 } } }
    const result = apply(check, [weather({ city: "上海" }), weather({ city: "南京", days: 3 })])
    expect(result).toMatchObject({ status: "missed", layer: "arguments", step: "2" })
    expect(result.message).toContain("the nearest of 2 calls, `city` is `南京`, not `北京`")
  })

  test("another tool is a miss of the tool choice, even when its name starts alike", () => {
    expect(apply(wanted, [call("weather_history", { city: "北京" })])).toEqual({
      status: "missed",
      layer: "tool_choice",
      message: "`weather` was never called. The agent called `weather_history`.",
    })
  })

  test.each([
    ["other arguments", { a: 1 }, { a: 1, b: 2 }, "met"],
    ["other keys at any depth", { a: [{ b: 1 }] }, { a: [{ b: 1, c: 2 }] }, "met"],
    ["a longer list", { a: [1] }, { a: [1, 2] }, "missed"],
    ["a list where none is wanted", { a: [] }, { a: [1] }, "missed"],
    ["another order", { a: [1, 2] }, { a: [2, 1] }, "missed"],
    ["a longer text", { a: "北京" }, { a: "北京市" }, "missed"],
    ["nothing for null", { a: null }, {}, "missed"],
    ["an inherited key", { constructor: {} }, {}, "missed"],
    ["arguments that were not JSON", { a: 1 }, '{"a": 1', "missed"],
  ])("%s", (_, args, given, status) => {
    expect(statusOf({ called: { tool: "weather", args } }, [weather(given)])).toBe(status)
  })

  test("arguments spread over two calls match neither", () => {
    const check = { called: { tool: "weather", args: { a: 1, b: 2 } } }
    expect(statusOf(check, [weather({ a: 1 }), weather({ b: 2 })])).toBe("missed")
  })

  test("a number is told apart from its digits", () => {
    const { message } = apply({ called: { tool: "weather", args: { days: "3" } } }, [weather({ days: 3 })])
    expect(message).toContain("is the number `3`, not the text `3`")
  })

  test("exact allows no other argument", () => {
    const { message } = apply({ called: { ...wanted.called, exact: true } }, [weather({ city: "北京", unit: "F" })])
    expect(message).toContain("`unit` is `F`, and should not be there")
  })

  test("times counts the matching calls, and points at the first one too many", () => {
    const steps = [weather({ city: "北京" }), weather({ city: "上海" }), weather({ city: "北京" })]
    const times = (times) => apply({ called: { ...wanted.called, times } }, steps)
    expect([0, 1, 2, "2", 3].map((n) => times(n).status)).toEqual(["missed", "missed", "met", "met", "missed"])
    expect(times(1).step).toBe("3")
  })

  test.each([
    ["ok", "met", "met"],
    ["failed", "met", "missed"],
    ["pending", "met", "unknown"],
    ["unknown", "met", "unknown"],
    ["denied", "missed", "missed"],
    ["held", "missed", "missed"],
  ])("a call that is %s is %s, and %s where it must succeed", (status, plain, strict) => {
    const steps = [weather({}, { status })]
    expect(statusOf({ called: "weather" }, steps)).toBe(plain)
    expect(statusOf({ called: { tool: "weather", succeeded: true } }, steps)).toBe(strict)
  })

  test("arguments that were not recorded prove nothing either way", () => {
    expect(statusOf(wanted, [weather(undefined)])).toBe("unknown")
    expect(statusOf({ called: { ...wanted.called, times: 0 } }, [weather(undefined)])).toBe("unknown")
    expect(statusOf(wanted, [weather(undefined), weather({ city: "北京" })])).toBe("met")
  })
})

describe("notCalled", () => {
  test.each([
    ["*", "missed"],
    [true, "missed"],
    ["退款", "missed"],
    [["cancel", "退款"], "missed"],
    ["退", "met"],
  ])("%j is %s by a call of 退款", (notCalled, status) => {
    expect(statusOf({ notCalled }, [call("退款", {})])).toBe(status)
  })

  test("a denied attempt counts, and a call that waits for the user does not", () => {
    const after = (status) => statusOf({ notCalled: "*" }, [call("refund", {}, undefined, { status })])
    expect(["denied", "failed", "held"].map(after)).toEqual(["missed", "missed", "met"])
  })

  test("a direct answer meets it", () => {
    expect(statusOf({ notCalled: "*" }, [user("一年有几个月？"), reply("十二个。")])).toBe("met")
  })
})
