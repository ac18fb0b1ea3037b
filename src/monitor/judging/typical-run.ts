import type { Run, Step } from "../../run/run.ts"

const words = (count: number): string => "word ".repeat(count).trim()

const call = (id: string): Step[] => [
  { id, kind: "model" },
  { id: `${id}.call`, parent: id, kind: "tool", tool: "tool", args: { id: "1" }, result: words(200), status: "ok" },
]

/** Stands in for traffic where none is stored: instructions of 800 words, and three turns of two tool calls each. */
export const TYPICAL_RUN: Run = {
  id: "typical",
  system: words(800),
  steps: ["1", "2", "3"].flatMap((turn): Step[] => [
    { id: `${turn}.user`, kind: "user", text: words(30) },
    ...call(`${turn}.1`),
    ...call(`${turn}.2`),
    { id: `${turn}.reply`, kind: "model", text: words(80) },
  ]),
}
