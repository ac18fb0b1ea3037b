import { Concluder } from "../grade/conclude.ts"
import type { GateOptions } from "../grade/gate.ts"
import type { Report } from "../report/report.ts"
import { openStore } from "../store/open-store.ts"
import type { Store } from "../store/store.ts"
import { baselineAmong, loadReports } from "../suite/baseline.ts"
import { exitCodeOf } from "./exit-code.ts"
import { gateOptionsOf } from "./gate-options.ts"
import { printWarningsOf } from "./messages.ts"
import { checkOutputs, type OutputOptions, writeReports } from "./output.ts"

interface Options extends OutputOptions, GateOptions {
  gate?: boolean
}

/** Gates `b` with `a` as its baseline. Nothing is stored, and two files need no store. */
export async function compare(a: string, b: string, options: Options): Promise<void> {
  checkOutputs(options, [a, b])
  const gate = gateOptionsOf(options)
  let store: Store | undefined
  const open = async (): Promise<Store> => {
    store ??= await openStore(options.store, { create: false })
    return store
  }
  try {
    const baselines = await loadReports(a, open)
    const reports: Report[] = []
    for (const { evaluation, results } of await loadReports(b, open)) {
      const { summary, problems } = evaluation.conclusion
      const concluder = new Concluder({
        rules: summary.rules,
        gate,
        baseline: await baselineAmong(baselines, a, evaluation),
      })
      for await (const result of results()) concluder.add(result)
      const concluded = concluder.finish({ askedOutcome: summary.asked.outcome, unreadable: problems.count })
      // The runs alone say neither what their judge cost nor how often it errs.
      if (summary.questions) concluded.summary = summary
      const unapplied = Object.keys(evaluation.conclusion.gate.options ?? {}).filter((key) => !(key in gate))
      if (unapplied.length > 0) {
        const flags = unapplied.map((key) => `--${key.replace(/[A-Z]/g, "-$&").toLowerCase()}`).join(", ")
        concluded.warnings.push(
          `${evaluation.id} was gated with ${flags}, which compare applies only when it is given.`,
        )
      }
      reports.push({ evaluation: { ...evaluation, conclusion: { ...concluded, problems } }, results })
    }
    printWarningsOf(reports)
    await writeReports(reports, options)
    process.exitCode = exitCodeOf(reports, options.gate)
  } finally {
    await store?.close()
  }
}
