import { expect, test } from "vitest"
import { linesOf } from "./run-lines.ts"

const steps = [
  { id: "a", kind: "agent", name: "desk", output: "FINAL" },
  { id: "b", kind: "agent", parent: "a", name: "helper", output: "EARLIER" },
  { id: "c", kind: "tool", parent: "a", tool: "slow", status: "ok", result: "LATE", returnedAfter: "e" },
  { id: "d", kind: "tool", parent: "a", tool: "quick", status: "ok", result: "KNOWN" },
  { id: "e", kind: "tool", parent: "a", tool: "refund", status: "ok", result: "OWN" },
  { id: "f", kind: "model", parent: "a", text: "FINAL" },
]
const shown = (moment) =>
  linesOf({ run: { id: "r", steps }, moment, mask: (text) => text })
    .steps.join()
    .match(/[A-Z]{3,}/g)

test("a question about a step is shown only what had come back by then", () => {
  expect(shown({ step: 5, until: 5 })).toEqual(["EARLIER", "KNOWN"])
  expect(shown(undefined)).toEqual(["FINAL", "EARLIER", "LATE", "KNOWN", "OWN", "FINAL"])
})
