import { expect, test } from "vitest"
import { textData } from "./text-data.ts"

test.each([
  ["id: A1\nstatus: shipped\n", { id: "A1", status: "shipped" }],
  ["- amount: 9.5\r\n  zip: 01234\r\n", [{ amount: 9.5, zip: "01234" }]],
  ["---\norders:\n- id: 7\n", { orders: [{ id: 7 }] }],
  ["单号: Y1\n已付: true", { 单号: "Y1", 已付: true }],
  ["id: '#W1'\nok: no\nday: 2024-01-02\nnote: |\n  # a", { id: "#W1", ok: "no", day: "2024-01-02", note: "# a\n" }],
  ["[{'id': 'A1', 'paid': True}]", [{ id: "A1", paid: true }]],
])("%j is data", (text, data) => expect(textData(text)).toEqual(data))

test.each([
  "note: call back tomorrow",
  "Dear Ann: thanks\nTotal: 5",
  "Your bill\nid: 1\ntotal: 5",
  "paid: false\nnote: x\npaid: true",
  "order: #W123\nstatus: paid",
  "id: 1\nnote: see order #12",
  "id: 1\nday: !!timestamp 2024-01-02",
  "id: 1\nname: {{name}}",
  `${"\n".repeat(90_000)}x`,
  Array.from({ length: 1001 }, (_, at) => `k${at}: 1`).join("\n"),
  "id: 1\nself: &a [*a]",
  `id: 1\ndeep: ${"[".repeat(20_000)}`,
  `id: 1\nlong: ${"a".repeat(100_000)}`,
])("text %# stays text", (text) => expect(textData(text)).toBeUndefined())
