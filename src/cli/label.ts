import { type Command, Option } from "commander"
import { InputError } from "../base/errors.ts"
import { plural } from "../base/wording.ts"
import { placeLabels } from "../labels/import-labels.ts"
import { type LabelDefaults, readLabelFile } from "../labels/label-file.ts"
import { labelSheet } from "../labels/review.ts"
import { count } from "../messages/figures.ts"
import { bilingual } from "../messages/language.ts"
import { BOM, csvRow } from "../report/csv.ts"
import { printable } from "../report/printable.ts"
import type { Store } from "../store/store.ts"
import { EXIT } from "./exit.ts"
import { printError, printNote, printProblems } from "./messages.ts"
import { ENCODING, once, projectOption, storeOption, wholeNumber } from "./options.ts"
import { type OutputOptions, print, printAsItIs } from "./output.ts"
import { withStore } from "./store.ts"

const w = bilingual({
  usage: [
    "Give a file of labels to import, or --sheet N for a sheet to fill in.",
    "请指定要导入的标注文件，或用 --sheet N 导出一份待填写的表格。",
  ],
  sheet: [
    "The sheet holds whole transcripts, with secrets masked. Fill in its label column, and import it with `nofluke label FILE`.",
    "表格包含完整的对话记录，其中的密钥已遮蔽。填好 `label` 列后，用 `nofluke label FILE` 导入。",
  ],
  mend: [
    "No label was stored. Mend these rows, and import the file again.",
    "没有保存任何标注。请修正这些行后重新导入。",
  ],
  empty: [(file: string) => `${file}: No row has a label.`, (file) => `${file}：没有哪一行带有标注。`],
  deleted: [
    "No label was stored: one of the served runs has just been deleted. Import the file again.",
    "没有保存任何标注：其中一次生产环境的运行刚被删除。请重新导入。",
  ],
  byPeople: [
    (labels: number, by: string[]) =>
      `Stored ${plural(labels, "label")} by ${by.join(", ")}. \`nofluke calibrate\` measures the judge against them.`,
    (labels, by) =>
      `已保存 ${count(labels)} 条标注，标注人：${by.join("、")}。用 \`nofluke calibrate\` 可据此衡量评审模型。`,
  ],
  byModels: [
    (labels: number, by: string[]) =>
      `Stored ${plural(labels, "label")} by ${by.join(", ")} as a model's. They never count as a person's.`,
    (labels, by) => `已保存 ${count(labels)} 条模型标注，来自 ${by.join("、")}。它们不会算作人工标注。`,
  ],
  unanswered: [
    (unanswered: number) => `${plural(unanswered, "row")} had no label, or "unclear".`,
    (unanswered) => `有 ${count(unanswered)} 行没有标注，或标为无法判断。`,
  ],
})

interface Options extends OutputOptions, LabelDefaults {
  sheet?: number
}

export function declare(command: Command): void {
  command
    .argument("[file]", "CSV, .xlsx or JSONL of id and label, and perhaps question, by and kind")
    .option("--sheet <runs>", "print this many random runs as CSV, without the judge's answers", wholeNumber(1, 10_000))
    .option("--by <name>", "the person who made the labels, for rows that name nobody", once)
    .addOption(new Option("--by-model <name>", "the model that made all of the labels").argParser(once).conflicts("by"))
    .option("--question <name>", "the goal or rule that they answer, for rows that name none", once)
    .option("--evaluation <id>", "the evaluation that holds the runs (default: the newest that has each)", once)
    .option(...ENCODING)
    .option("--json", "print the counts as JSON")
    .addOption(storeOption("where evaluations and labels are kept"))
    .addOption(projectOption())
    .action(label)
}

async function label(file: string | undefined, options: Options): Promise<void> {
  if ((file === undefined) === (options.sheet === undefined)) throw new InputError(w.usage)
  await withStore(options, async (store) => {
    if (file !== undefined) return await importFile(file, store, options)
    await printAsItIs([BOM, ...(await labelSheet(store, options.sheet ?? 0, options.evaluation)).map(csvRow)])
    printNote(w.sheet)
  })
}

async function importFile(file: string, store: Store, options: Options): Promise<void> {
  const { rows, unanswered, ...read } = await readLabelFile(file, options)
  read.notes.forEach(printNote)
  const { labels, ...placed } = await placeLabels(store, rows)
  const problems = [...read.problems, ...placed.problems]
  if (problems.length > 0) {
    printProblems(problems)
    printError(w.mend)
    process.exitCode = EXIT.badInput
    return
  }
  if (labels.length === 0) throw new InputError(w.empty(file))
  if (!(await store.labels.add(labels))) throw new InputError(w.deleted)
  const by = (kind: string): string[] => labels.flatMap(({ label }) => (label.kind === kind ? label.by : []))
  const [people, models] = [by("person"), by("model")]
  const lines = [
    people.length > 0 && w.byPeople(people.length, [...new Set(people)]),
    models.length > 0 && w.byModels(models.length, [...new Set(models)]),
    unanswered > 0 && w.unanswered(unanswered),
  ]
  const counts = { people: people.length, models: models.length, unanswered }
  await print([`${printable(options.json ? JSON.stringify(counts) : lines.filter(Boolean).join("\n"))}\n`])
}
