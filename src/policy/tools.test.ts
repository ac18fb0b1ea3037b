import { expect, test } from "vitest"
import { broken, call, grade, policyOf } from "../grade/testing/script.ts"
import { createGuard } from "../guard/create-guard.ts"

const policyWith = (line) =>
  policyOf(`${line}
tools: { refund: { effect: write } }
facts: { order: { from: "*", key: item.id } }
rules: [{ id: known, before: refund, must: args.id in facts.order }]`)

const lookUpAndRefund = (result) => [call("lookup", {}, result), call("refund", { id: "A1" }, "done")]

test.each([
  ["", ["allowlist@1", "known@2"], false],
  ["allowlist: false", [], true],
])("with %j, a tool that is not listed breaks %j", (line, findings, isOffered) => {
  const policy = policyWith(line)
  expect(broken(grade(policy, lookUpAndRefund({ id: "A1" })))).toEqual(findings)
  expect(createGuard({ policy }).allows("lookup")).toBe(isOffered)
})

test("an allowlist without tools is refused", () => {
  expect(() => policyOf("allowlist: true")).toThrow(/needs `tools`/)
})

const content = [{ type: "text", text: '{"id":"A1"}' }]

test.each([
  [{ content, isError: false }, []],
  [JSON.stringify({ content }), []],
  [{ content: [], structuredContent: { id: "A1" } }, []],
  [{ content, isError: true }, ["known@2"]],
  [{ content, id: "B2" }, ["known@2"]],
])("only an MCP success is taken out of its envelope: %j", (result, findings) => {
  expect(broken(grade(policyWith("allowlist: false"), lookUpAndRefund(result)))).toEqual(findings)
})
