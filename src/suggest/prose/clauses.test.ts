import { expect, test } from "vitest"
import { splitClauses } from "./clauses.ts"

const placed = (text) => splitClauses(text).clauses.map(({ line, text }) => `${line} ${text}`)

test.each([
  [
    "sentences",
    "Verify the caller. Never refund over $500.50! Ask first.",
    ["1 Verify the caller.", "1 Never refund over $500.50!", "1 Ask first."],
  ],
  [
    "short forms and quotations",
    'Ask Dr. Li, e.g. By phone. Say "No. Sorry." and stop.',
    ["1 Ask Dr. Li, e.g. By phone.", '1 Say "No. Sorry." and stop.'],
  ],
  [
    "a wrapped paragraph",
    "Refund only what\nwas paid. Then send\nthe receipt.",
    ["1 Refund only what was paid.", "2 Then send the receipt."],
  ],
  [
    "a wrapped Chinese paragraph",
    `${"客服".repeat(16)}须\n核实身份。不得泄露。`,
    [`1 ${"客服".repeat(16)}须核实身份。`, "2 不得泄露。"],
  ],
  ["bare lines", "Verify the caller\nNever refund twice", ["1 Verify the caller", "2 Never refund twice"]],
  [
    "lists",
    "Never:\n- refund twice\n  * [ ] shout\n• lie\n1. Guess. Ever.\n2) Stall\n(a) sulk",
    ["1 Never:", "2 refund twice", "3 shout", "4 lie", "5 1. Guess.", "5 Ever.", "6 2) Stall", "7 (a) sulk"],
  ],
  [
    "articles",
    "第一章 总则\n　　第一条 须核实身份。不得代办。\n第二条\n退款须同意：\n（一）说明金额；\n二、等待答复\n3.1 不得催促",
    [
      "2 第一条 须核实身份。",
      "2 不得代办。",
      "3 第二条 退款须同意：",
      "5 （一）说明金额；",
      "6 二、等待答复",
      "7 3.1 不得催促",
    ],
  ],
  [
    "tables",
    "| Tier | Cap |\n|:--|--:|\n| gold | 500 |\n| a \\| b | |\n\nDone",
    ["3 Tier: gold; Cap: 500", "4 Tier: a | b", "6 Done"],
  ],
  [
    "headings that are requirements",
    "# Rules\n## Never shout\n## Never lie.\nIt hurts.",
    ["2 Never shout", "3 Never lie.", "4 It hurts."],
  ],
  [
    "code and quotes",
    "```\n# a. B\nc\n```\n> Be kind.\n\n---\n>500 needs a manager",
    ["2 # a. B c", "5 Be kind.", "8 >500 needs a manager"],
  ],
  ["a fence that is never closed", "```\nBe kind.", ["2 Be kind."]],
  ["other line ends", "\ufeffA rule.\r\nB rule.\rC rule.", ["1 A rule.", "2 B rule.", "3 C rule."]],
])("%s", (_, text, expected) => {
  expect(placed(text)).toEqual(expected)
})

test("a clause comes with its headings and its own section", () => {
  const [, clause] = splitClauses("Desk\n====\n## Bills\nBe exact.\n## Refunds\nOnly when:\n").clauses
  expect(clause).toMatchObject({ headings: ["Desk", "Refunds"], surroundings: "## Refunds\nOnly when:" })
})

test("comments and front matter are named, and shift no line", () => {
  const text = "---\ntitle: Desk\n---\n<!-- Old:\nrefund all. -->\nBe kind."
  expect([placed(text), splitClauses(text).hidden]).toEqual([["6 Be kind."], [1, 4]])
})
