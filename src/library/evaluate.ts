import { mkdtemp, rm } from "node:fs/promises"
import { tmpdir } from "node:os"
import { join } from "node:path"
import * as z from "zod"
import { InputError } from "../base/errors.ts"
import { copyJson, isRecord } from "../base/json.ts"
import type { Message, Worded } from "../base/message.ts"
import { loadPrices } from "../config/price-file.ts"
import { oneOrMany, someText } from "../config/shapes.ts"
import { gradeRecorded } from "../evaluation/grade-recorded.ts"
import { MESSAGE_FIELDS, RUN_FIELDS } from "../formats/field-map.ts"
import { readRunEvents } from "../formats/read-runs.ts"
import { warningFields } from "../grade/conclude.ts"
import type { EvaluationResult, Problem } from "../grade/evaluation.ts"
import { BUNDLED_PRICES, measureRun } from "../judge/price.ts"
import { withWarningsTo } from "../judge/warn.ts"
import { worded } from "../messages/message.ts"
import { Secrets } from "../redaction/secrets.ts"
import { jsonReport } from "../report/json.ts"
import { maskedReports } from "../report/masked.ts"
import type { Report } from "../report/report.ts"
import { RUN, type Run } from "../run/run.ts"
import type { Store } from "../store/store.ts"
import { suiteShape } from "../suite/definition.ts"
import { checkOptions, gradeOptionsShape, recordedJob } from "./inputs.ts"
import type { EvaluateOptions, FileOptions, RunsOptions, RunsRead, SuiteOptions } from "./options.ts"

const optionalText = someText.optional()
const names = z.array(someText).min(1)
const fileShape = z.strictObject({
  format: optionalText,
  map: z
    .strictObject(Object.fromEntries([...RUN_FIELDS, ...MESSAGE_FIELDS].map((ours) => [ours, optionalText])))
    .optional(),
  encoding: optionalText,
})
const evaluationShape = gradeOptionsShape.pick({ judge: true }).extend({
  ...{ gate: suiteShape.shape.gate, baseline: optionalText, prices: optionalText, label: optionalText },
  ...{ store: optionalText, project: optionalText },
})
const runsShape = evaluationShape.extend({
  ...gradeOptionsShape.shape,
  ...fileShape.shape,
  runs: z.union([someText, z.array(z.unknown())], "must be a file, or a list of files or of runs."),
  outcomes: optionalText,
  outcome: z.enum(["pass", "fail"]).optional(),
})
const ofSuiteShape = evaluationShape.extend({
  suite: z.union([someText, z.looseObject({})], "must be a file, or the suite itself."),
  ...{ agent: optionalText, cases: names.optional(), tags: names.optional(), trials: suiteShape.shape.trials },
  ...{ guard: z.boolean().optional(), perturb: z.boolean().optional(), retest: z.boolean().optional() },
})

export async function readAll(paths: string | readonly string[], options: FileOptions): Promise<RunsRead> {
  checkOptions(oneOrMany(someText, "a path"), paths, "readRuns")
  checkOptions(fileShape, options, "readRuns")
  const [runs, problems, warnings]: [Run[], Problem[], Worded[]] = [[], [], []]
  for await (const event of readRunEvents([paths].flat(), options)) {
    if ("run" in event) runs.push(event.run.usage ? measureRun(event.run, BUNDLED_PRICES) : event.run)
    else if ("problem" in event) problems.push(event.problem)
    else warnings.push(worded(event.warning))
  }
  return { runs, ...new Secrets().mask({ problems, ...warningFields(warnings) }) }
}

/** `file` is where a suite that is given as a definition was written. Its paths start there. */
export async function makeEvaluation(options: EvaluateOptions, file = "suite"): Promise<EvaluationResult> {
  if (!isRecord(options) || "suite" in options === "runs" in options)
    throw new InputError("evaluate takes either { suite } or { runs }.")
  // A command prints these as they come. Here they have only the result to go in.
  const heard: Message[] = []
  const make =
    "suite" in options ? await suiteWork(options as SuiteOptions, file) : await runsWork(options as RunsOptions)
  return inStore(options, async (store) => {
    const report = await withWarningsTo(
      (warning) => heard.push(warning),
      () => make(store),
    )
    const { conclusion } = report.evaluation
    Object.assign(conclusion, warningFields([...heard.map(worded), ...conclusion.warningDetails]))
    let json = ""
    for await (const piece of jsonReport(...(await maskedReports([report])))) json += piece
    return JSON.parse(json)
  })
}

type Work = (store: Store) => Promise<Report>

async function runsWork(options: RunsOptions): Promise<Work> {
  checkOptions(runsShape, options, "evaluate")
  const [one, other] = (["goals", "outcomes", "outcome"] as const).filter((key) => options[key] !== undefined)
  if (other) throw new InputError(`evaluate: "${one}" and "${other}" both decide the outcome. Give one of them.`)
  const source = typeof options.runs === "string" ? [options.runs] : options.runs
  const item = typeof source[0] === "string" ? someText : RUN.pick({ id: true, steps: true })
  checkOptions(z.object({ runs: z.array(item) }), { runs: source }, "evaluate")
  const job = await recordedJob(source, options)
  return async (store) => {
    const problems: string[] = []
    const report = await gradeRecorded(job, store, {
      problem: ({ where, message }) => problems.length < 10 && problems.push(`${where}  ${message}`),
    })
    if (report) return report
    throw new InputError(new Secrets().text(["There is no run to grade.", ...problems].join("\n")))
  }
}

async function suiteWork(options: SuiteOptions, file: string): Promise<Work> {
  checkOptions(ofSuiteShape, options, "evaluate")
  const { suite: given, agent, cases, tags, trials, guard, baseline, label, perturb = true, retest = true } = options
  // A threshold that is `undefined` must not take the place of the suite's own.
  const gate = copyJson(options.gate ?? {})
  const { loadSuite } = await import("../suite/load/load-suite.ts")
  const { runSuites, suiteJudges, withSettings } = await import("../suite/evaluate.ts")
  const loading = typeof given === "string" ? loadSuite(given) : loadSuite(file, { value: given, locate: () => file })
  const suites = [withSettings(await loading, { trials, guard: guard || undefined })]
  const agents = suites.flatMap((suite) => [...suite.agents.keys()])
  if (agent === undefined && agents.length > 1)
    throw new InputError(`evaluate runs one agent. Name it with "agent": ${agents.join(", ")}.`)
  const prices = options.prices === undefined ? undefined : await loadPrices(options.prices)
  return async (store) => {
    const [report] = await runSuites(suites, {
      ...{ store, gate, baseline, prices, label, perturb, retest, case: cases, tag: tags },
      agent: agent === undefined ? agents : [agent],
      openJudge: suiteJudges(store, options, prices),
      // The notes are about --resume, --failed, further suites, and retests, which the summary counts.
      listener: { note() {}, progress() {} },
    })
    return report as Report
  }
}

/** Reports are read from a store, so without the user's there is one that lasts for the call. */
async function inStore<T>({ store: place, project }: EvaluateOptions, work: (store: Store) => Promise<T>): Promise<T> {
  const { openStore } = await import("../store/open-store.ts")
  const location = place ?? (await mkdtemp(join(tmpdir(), "nofluke-")))
  try {
    const store = await openStore(location, { project })
    return await work(store).finally(() => store.close())
  } finally {
    if (place === undefined) await rm(location, { recursive: true, force: true })
  }
}
