import { gzipSync } from "node:zlib"
import { apiPaths } from "../../base/api-paths.ts"
import { plural } from "../../base/wording.ts"
import { isAtFault } from "../../grade/faults.ts"
import { steplessRun } from "../../grade/run-result.ts"
import { count } from "../../messages/figures.ts"
import { bilingual } from "../../messages/language.ts"
import type { RunResult } from "../../run/grade.ts"
import { sentences } from "../content/punctuation.ts"
import { comparisonOf, type EvaluationList, headingOf, rowPages } from "../pages/documents.ts"
import { everyResult, type Report } from "../report.ts"
import { type RunDocument, runDocument } from "../run-document.ts"

const w = bilingual({
  notKept: [
    (n: number) => `The HTML report lacks the steps of ${plural(n, "run")}, as a --json report holds none.`,
    (n) => `HTML 报告缺少 ${count(n)} 次运行的步骤，因为 --json 报告不含步骤。`,
  ],
  noRoom: [
    (n: number, megabytes: number) =>
      `The HTML report lacks the steps of ${plural(n, "run")}: it holds ${megabytes} MB of whole runs, faulty ones first.`,
    (n, megabytes) => `HTML 报告缺少 ${count(n)} 次运行的步骤：它最多容纳 ${megabytes} MB 的完整运行，优先保留出错的。`,
  ],
  absent: [
    (n: number) => `The HTML report lists and counts ${plural(n, "run")} that it has no room to open.`,
    (n) => `HTML 报告的空间不足，有 ${count(n)} 次运行只列出并计数，无法打开。`,
  ],
  elsewhere: ["`nofluke serve` shows every stored run.", "`nofluke serve` 可以查看存储中的所有运行。"],
})

/** What the server would answer at a path. */
interface Answer {
  path: string
  packed: string
}

/** In base64, no recorded text can be taken for markup. */
function pack(value: unknown): string {
  return gzipSync(JSON.stringify(value)).toString("base64")
}

/** Sizes are bytes of the file. */
interface Limits {
  /** For runs with their steps. */
  wholeBytes: number
  /** For runs with only their grade. */
  gradeBytes: number
  /** Of both kinds. Each is an element, which the browser parses before it shows anything. */
  runs: number
}

const LIMITS: Limits = { wholeBytes: 50e6, gradeBytes: 10e6, runs: 20_000 }

/** One huge run must not keep out the rest, but nor is every later run worth packing to learn that it does not fit. */
const MOST_MISFITS = 20

/** Packs each run with as much of it as there is still room for. */
class RunPacker {
  readonly #limits: Limits
  readonly #room: Limits
  readonly #misfits = { wholeBytes: 0, gradeBytes: 0 }
  /** Runs held without their steps, by the reason. */
  readonly #stepless = { noRoom: 0, notKept: 0 }

  constructor(limits: Limits = LIMITS) {
    this.#limits = limits
    this.#room = { ...limits }
  }

  get isFull(): boolean {
    return this.#room.runs <= 0 || this.#misfits.gradeBytes >= MOST_MISFITS
  }

  async pack({ evaluation, run: load }: Report, result: RunResult): Promise<string | undefined> {
    const run = this.#misfits.wholeBytes < MOST_MISFITS ? await load?.(result.id) : undefined
    const whole = run && this.#fit("wholeBytes", runDocument({ run, result, evaluation }))
    if (whole) return whole
    const grade = this.#fit("gradeBytes", gradeOnly(result, evaluation))
    if (grade) this.#stepless[load ? "noRoom" : "notKept"]++
    return grade
  }

  /** What the report lacks, where it lists `runs` runs. */
  notes(runs: number): string[] {
    const { noRoom, notKept } = this.#stepless
    const absent = runs - (this.#limits.runs - this.#room.runs)

    return [
      notKept > 0 && w.notKept(notKept),
      noRoom > 0 && sentences(w.noRoom(noRoom, this.#limits.wholeBytes / 1e6), w.elsewhere),
      absent > 0 && sentences(w.absent(absent), w.elsewhere),
    ].filter((note) => note !== false)
  }

  #fit(kind: "wholeBytes" | "gradeBytes", document: RunDocument): string | undefined {
    const packed = pack(document)
    if (packed.length > this.#room[kind]) {
      this.#misfits[kind]++
      return undefined
    }
    this.#room[kind] -= packed.length
    this.#room.runs--
    return packed
  }
}

/** What the agent knew quotes the run at length, so it goes with the steps. */
function gradeOnly({ knowledge, ...result }: RunResult, evaluation: Report["evaluation"]): RunDocument {
  const run = steplessRun(result)
  return { ...runDocument({ run, result, evaluation }), gradeOnly: true }
}

/** Every run once, those that a reader would open first. It reads again for each rank, rather than keep runs to sort. */
async function* byInterest(
  reports: Report[],
  baselines: Report[],
): AsyncGenerator<{ report: Report; result: RunResult }> {
  const changed = new Set(
    reports.flatMap(({ evaluation }) => evaluation.conclusion.comparison?.changes.map((one) => one.case) ?? []),
  )
  const hasChanged = (result: RunResult): boolean => changed.has(result.case ?? result.id)
  const rankOf = (result: RunResult): number => {
    if (result.retest) return 2
    if (isAtFault(result)) return 0
    return hasChanged(result) || !["clean_pass", "pass"].includes(result.verdict) ? 1 : 2
  }
  const turns: [Report[], (result: RunResult) => boolean][] = [
    [reports, (result) => rankOf(result) === 0],
    [baselines, hasChanged],
    [reports, (result) => rankOf(result) === 1],
    [reports, (result) => rankOf(result) === 2],
    [baselines, (result) => !hasChanged(result)],
  ]
  for (const [some, isDue] of turns)
    for (const report of some)
      for await (const result of everyResult(report)) if (isDue(result)) yield { report, result }
}

export interface Packing {
  /** Is told what the report lacks. */
  note(message: string): void
  limits?: Limits
}

/** All that the app can ask of these evaluations and their baselines. */
export async function* answersOf(reports: Report[], { note, limits }: Packing): AsyncGenerator<Answer> {
  const all = withBaselines(reports)
  const list: EvaluationList = { evaluations: all.map(({ evaluation }) => headingOf(evaluation)), more: false }
  yield { path: apiPaths.evaluations(), packed: pack(list) }

  let runs = 0
  for (const { evaluation, baseline, results } of all) {
    const { id, conclusion } = evaluation
    yield { path: apiPaths.evaluation(id), packed: pack(evaluation) }
    const before = baseline?.evaluation.id ?? conclusion.comparison?.baseline.evaluation
    if (before !== undefined) yield { path: apiPaths.comparison(id, before), packed: pack(comparisonOf(conclusion)) }
    let offset = 0
    for await (const page of rowPages(results())) {
      yield { path: apiPaths.rows(id, offset), packed: pack(page) }
      offset += page.runs.length
    }
    runs += offset + (conclusion.summary.retests?.runs ?? 0)
  }

  const packer = new RunPacker(limits)
  for await (const { report, result } of byInterest(reports, all.slice(reports.length))) {
    const packed = await packer.pack(report, result)
    if (packed !== undefined) yield { path: apiPaths.run(report.evaluation.id, result.id), packed }
    if (packer.isFull) break
  }
  packer.notes(runs).forEach(note)
}

/** Several agents may share a baseline, and an evaluation may be compared with itself. */
function withBaselines(reports: Report[]): Report[] {
  const all = [...reports]
  for (const { baseline } of reports)
    if (baseline && !all.some(({ evaluation }) => evaluation.id === baseline.evaluation.id)) all.push(baseline)
  return all
}
