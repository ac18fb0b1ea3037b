import { expect, test } from "vitest"
import { splitFinding } from "./finding.ts"
import { message, text, worded } from "./message.ts"

const plain = message("value_was", { source: "reply", value: "Refunded" })
const raw = message("no_call_matched", { source: 'c.tool == "refund"' })
const PLAIN = "the reply was `Refunded`."
const RAW = 'no call so far had `c.tool == "refund"`.'
const finding = (evidence, advice, description) => ({
  ...worded(message("finding", { evidence, advice })),
  description,
})

test.each([
  [
    "a rule's words lead",
    finding([plain, raw], "Refund first.", "No false claims"),
    ["No false claims", "Refund first."],
    PLAIN,
    RAW,
  ],
  [
    "a description stands for the CEL",
    finding([raw], undefined, "No false claims"),
    ["No false claims"],
    undefined,
    RAW,
  ],
  ["the CEL is shown where there is nothing else", finding([raw]), [], RAW, undefined],
  [
    "a goal's message leads",
    message("goal_with_advice", { reason: finding([raw]), advice: "Refund." }),
    ["Refund."],
    undefined,
    RAW,
  ],
  ["a text without a code stays whole", { message: "It broke." }, [], "It broke.", undefined],
])("%s", (_, given, ...wanted) => {
  const { lead, evidence, cel } = splitFinding(given)
  expect([lead, evidence && text(evidence), cel && text(cel)]).toEqual(wanted)
})
