import { expect, test } from "vitest"
import { SpanMessages } from "./model-io.ts"

const HISTORY = [
  { type: "human", data: { content: "Refund it" } },
  { type: "ai", data: { content: "Shall I?" } },
]
const WHOLE = ["user Refund it", "model Shall I?", "user Yes"]

test.each([
  [[...HISTORY, ["user", "Yes"]], WHOLE],
  [[...HISTORY, ["human", [{ type: "text", text: "Yes" }]]], WHOLE],
  [[...HISTORY, "Yes"], WHOLE],
  [[[...HISTORY, ["user", "Yes"]]], WHOLE],
  [[["user", "Refund it"], ["assistant", "Shall I?"], "Yes"], WHOLE],
  [["user", "Yes"], ["user Yes"]],
  [["A1", "urgent"], []],
])("a graph's input may have LangChain's short forms of a message: %j", (messages, expected) => {
  const { steps } = new SpanMessages().input({ input: { messages } })
  expect(steps.map(({ kind, text }) => `${kind} ${text}`)).toEqual(expected)
})
