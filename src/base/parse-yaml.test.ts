import { expect, test } from "vitest"
import { parseYaml } from "./parse-yaml.ts"

const read = (text) => parseYaml(text, "a.yaml").value

test.each(["00123", "-007", "01.50", "0x1F", "0o17", "+8613800138000", "9007199254740993", "12e4567"])(
  "%s stays text, as a value, in a list and as a key",
  (digits) => {
    expect(read(`a: ${digits}\nb: [${digits}]\n${digits}: 1`)).toEqual({ a: digits, b: [digits], [digits]: 1 })
  },
)

test("ordinary numbers stay numbers", () => {
  expect(read("[0, 0.5, -3, 1.50, 1e3, 9007199254740991, !!int 007]")).toEqual([0, 0.5, -3, 1.5, 1000, 2 ** 53 - 1, 7])
})

test("keys that differ in their leading zeros are two keys", () => {
  expect(read("007: 甲\n7: 乙")).toEqual({ "007": "甲", 7: "乙" })
})

test("an id keeps its spelling", () => {
  expect(read("[id: 1.10, id: 1e3, id: 12]")).toEqual([{ id: "1.10" }, { id: "1e3" }, { id: 12 }])
})

test("lines may end in a carriage return alone", () => {
  expect(read("a: 甲\rb: 乙\r")).toEqual({ a: "甲", b: "乙" })
})

test.each([
  ["```yaml\na: 1\n```", /:1:.*code fence/],
  ["a: 1\n---\na: 2", /:2:.*second document/],
  ["- a: 1\n\tb: 2", /:2:.*Indent with spaces/],
  ["- a:\u00a01\n  b: 2", /:1:.*no-break/],
  ["- id: 1\n  input：你好\n  b: 2", /:2:.*full-width "："/],
])("the slip in %j is named", (text, message) => {
  expect(() => read(text)).toThrow(message)
})
