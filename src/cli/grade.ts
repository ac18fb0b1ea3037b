import { InputError } from "../base/input-error.ts"
import { plural } from "../base/plural.ts"
import { NO_POLICY } from "../policy/policy.ts"
import { parseFieldMap } from "../sources/field-map.ts"
import { readOutcomes } from "../sources/outcomes.ts"
import { loadPolicy } from "../sources/policy-file.ts"
import { type ReadEvent, readRuns } from "../sources/read-runs.ts"
import { openStore } from "../store/open-store.ts"
import { gradeRecorded } from "../suite/grade-recorded.ts"
import { Recorder } from "../suite/recorder.ts"
import { EXIT } from "./exit-code.ts"
import { clearProgress, printError, printWarning, showProgress } from "./messages.ts"
import { checkOutputs, type OutputOptions, writeReports } from "./output.ts"

interface Options extends OutputOptions {
  policy?: string
  format?: string
  map?: string[]
  encoding?: string
  passAt?: number
  outcomes?: string
  outcome?: "pass" | "fail"
  gate: boolean
}

const PROBLEMS_PRINTED = 50

export async function grade(files: string[], options: Options): Promise<void> {
  if (files.length === 0 && process.stdin.isTTY)
    throw new InputError("Name the transcripts to grade: nofluke grade FILE...")
  const paths = files.length > 0 ? files : ["-"]
  checkOutputs(options, [...paths, options.policy, options.outcomes])
  const policy = options.policy === undefined ? NO_POLICY : await loadPolicy(options.policy)
  const { format, encoding } = options
  const map = options.map && parseFieldMap(options.map)
  const outcomes = options.outcomes === undefined ? undefined : await readOutcomes(options.outcomes, { encoding, map })

  let [runs, problems, share] = [0, 0, ""]
  const onBytes = (read: number, total: number | undefined): void => {
    if (total) share = ` (${Math.floor((100 * read) / total)}%)`
  }
  async function* events(): AsyncIterable<ReadEvent> {
    for (const problem of outcomes?.problems ?? []) yield { problem }
    yield* readRuns(paths, { format, map, encoding, onBytes })
  }

  const store = await openStore(options.store)
  try {
    const report = await gradeRecorded({
      events: events(),
      policy,
      passAt: options.passAt,
      outcomes: { scores: outcomes?.scores, all: options.outcome },
      recorder: new Recorder(store, {
        name: paths.map((path) => (path === "-" ? "standard input" : path)).join(", "),
        policy: options.policy,
      }),
      listener: {
        run() {
          runs++
          showProgress(() => `Graded ${plural(runs, "run")}${share}`)
        },
        problem({ where, message }) {
          if (++problems <= PROBLEMS_PRINTED || options.all) printError(`${where}  ${message}`)
        },
        warning: printWarning,
      },
    })
    clearProgress()
    if (problems > PROBLEMS_PRINTED && !options.all) {
      printError(`${plural(problems - PROBLEMS_PRINTED, "more record")} could not be read. --all names each.`)
    }
    if (report) await writeReports([report], options)
    else if (problems === 0) printError("There is no run to grade.")
    process.exitCode =
      !report || problems > 0
        ? EXIT.badInput
        : options.gate
          ? EXIT[report.evaluation.conclusion.gate.status]
          : EXIT.passed
  } finally {
    await store.close()
  }
}
