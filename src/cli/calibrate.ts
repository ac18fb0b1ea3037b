import type { Command } from "commander"
import { InputError } from "../base/errors.ts"
import { suggestOrList } from "../base/wording.ts"
import type { Problem } from "../grade/evaluation.ts"
import { calibrate, type Item } from "../judge/calibration.ts"
import { readVerdictFiles } from "../labels/verdict-file.ts"
import { bilingual } from "../messages/language.ts"
import { Secrets } from "../redaction/secrets.ts"
import { calibrationReport } from "../report/calibration.ts"
import type { Store } from "../store/store.ts"
import { EXIT } from "./exit.ts"
import { printNote, printProblems } from "./messages.ts"
import { ENCODING, inProject, once } from "./options.ts"
import { type OutputOptions, printAsItIs, printJson, terminalOptions } from "./output.ts"
import { withStore } from "./store.ts"

const w = bilingual({
  noSuchQuestion: [
    (question: string | undefined, known: string[]) =>
      `No label is for the question "${question}".${suggestOrList(question ?? "", known)}`,
    (question, known) =>
      `没有针对问题“${question}”的标注。${known.length > 0 ? `可选的有：${known.join("、")}。` : ""}`,
  ],
  noRow: ["No row has a label or a verdict that could be read.", "没有哪一行带有可读取的标注或判定。"],
  noLabel: [
    "The store holds no label. `nofluke label --sheet 50 > labels.csv` gives runs to label, and `nofluke label labels.csv` imports them.",
    "存储中还没有标注。用 `nofluke label --sheet 50 > labels.csv` 导出待标注的运行，再用 `nofluke label labels.csv` 导入。",
  ],
  unlabelled: [
    (question: string) =>
      `No label is for "${question}". Labels follow a goal's or a rule's id, which for --ask is its wording.`,
    (question) => `没有针对“${question}”的标注。标注对应的是目标或规则的 ID；用 --ask 提问时，ID 就是问题原文。`,
  ],
})

interface Options extends OutputOptions {
  question?: string
  encoding?: string
}

interface Read {
  items: Item[]
  problems: Problem[]
  notes: string[]
}

export function declare(command: Command): void {
  command
    .argument("[files...]", "CSV, .xlsx or JSONL of id, human and judge; two are compared (default: the stored labels)")
    .option("--question <name>", "measure only this question", once)
    .option(...ENCODING)
    .option("--all", "list every disagreement")
  inProject(command, "where evaluations and labels are kept").action(calibrateCommand)
}

async function calibrateCommand(files: string[], options: Options): Promise<void> {
  if (files.length > 0) return measure(await readVerdictFiles(files, options.encoding), options)
  await withStore(options, async (store) => measure(await storedItems(store), options, store))
}

async function measure({ items, problems, notes }: Read, options: Options, store?: Store): Promise<void> {
  notes.forEach(printNote)
  printProblems(problems, options.all)
  const { question } = options
  const chosen = question === undefined ? items : items.filter((item) => item.question === question)
  if (chosen.length === 0) {
    const known = [...new Set(items.flatMap((item) => item.question ?? []))]
    throw new InputError(items.length > 0 ? w.noSuchQuestion(question, known) : !store ? w.noRow : w.noLabel)
  }
  const calibration = calibrate(chosen)
  if (store)
    calibration.questions = await (await import("../labels/review.ts")).withMaskedRuns(store, calibration.questions)
  const masked = new Secrets().mask(calibration)
  await (options.json
    ? printJson({ ...masked, problems })
    : printAsItIs([calibrationReport(masked, terminalOptions(options))]))
  process.exitCode = problems.length > 0 ? EXIT.badInput : calibration.n === 0 ? EXIT.undecided : EXIT.passed
}

async function storedItems(store: Store): Promise<Read> {
  const items = await store.labels.items()
  const labelled = new Set(items.map(({ question }) => question))
  const [newest] = await store.listEvaluations(1)
  const asked = new Set(newest?.conclusion?.summary.questions?.map(({ question }) => question))
  const notes = [...asked]
    .filter((question) => labelled.size > 0 && !labelled.has(question))
    .map((question) => w.unlabelled(question))
  return { items, problems: [], notes }
}
