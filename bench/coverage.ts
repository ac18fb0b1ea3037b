import { coverageOf, SETTINGS } from "../src/stats/testing/coverage.ts"
import { report } from "./measure.ts"

const ROUNDS = 4000

/** How often the corrected pass rate's 95% interval holds the truth, on simulated judges. */
export default function coverage(): void {
  for (const shared of [false, true]) {
    const found = SETTINGS.filter((one) => one.shared === shared).map((one, seed) => coverageOf(one, ROUNDS, seed))
    for (const kind of ["corrected", "plain"] as const) {
      const shares = found.map((one) => 100 * one[kind])
      const [mean, least, most] = [
        shares.reduce((sum, one) => sum + one) / shares.length,
        Math.min(...shares),
        Math.max(...shares),
      ]
      report(
        `${kind}, labels on ${shared ? "the same" : "other"} runs`,
        `${mean.toFixed(1)}% (${least.toFixed(1)} to ${most.toFixed(1)})`,
      )
    }
  }
}
