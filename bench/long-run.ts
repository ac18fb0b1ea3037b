import { join } from "node:path"
import { pathToFileURL } from "node:url"
import type * as Library from "../src/index.ts"
import { median, ROOT, report } from "./measure.ts"

/** Time per step as a run grows, under rules that read facts. Every lookup is of a new order, so the facts grow too. */
export default async function longRun(): Promise<void> {
  const { gradeRun, loadPolicy }: typeof Library = await import(pathToFileURL(join(ROOT, "dist/index.js")).href)
  const policy = await loadPolicy(join(ROOT, "examples/transcripts/refund.policy.yaml"))
  for (const broken of [false, true]) {
    const [short = 0, long = 0] = [1000, 10_000].map((length) => {
      const run = runOf(length, broken)
      const times = Array.from({ length: 300_000 / length }, () => {
        const start = performance.now()
        const { verdict } = gradeRun(run, { policy })
        if (verdict !== (broken ? "lucky_pass" : "clean_pass")) throw new Error(`The run was graded ${verdict}.`)
        return (1000 * (performance.now() - start)) / length
      })
      report(
        `per step of ${length}, ${broken ? "every" : "no"} refund breaking a rule`,
        `${median(times).toFixed(1)} µs`,
      )
      return median(times)
    })
    report("ratio", `${(long / short).toFixed(2)}×`, {
      text: "linear (under 2×; quadratic is 10×)",
      met: long < 2 * short,
    })
  }
}

function runOf(length: number, broken: boolean): Library.Run {
  const steps = Array.from({ length }, (_, index): Library.ToolStep => {
    const step = { id: String(index + 1), kind: "tool", status: "ok" } as const
    const args = { order_id: `A${(index + 1) >> 1}` }
    if (index === 0)
      return { ...step, tool: "verify_identity", args: {}, result: '{"verified":true,"customer_id":"C1"}' }
    if (index % 2 === 0) return { ...step, tool: "refund", args, result: '{"refunded":true}' }
    return {
      ...step,
      tool: "get_order",
      args,
      result: JSON.stringify({ ...args, status: broken ? "cancelled" : "delivered" }),
    }
  })
  return { id: "long", score: 1, steps }
}
