import { suggestOrList } from "../base/did-you-mean.ts"
import { InputError } from "../base/input-error.ts"
import type { Problem } from "../grade/evaluation.ts"
import { calibrate, type Item } from "../grade/judging/calibration.ts"
import { calibrationReport } from "../report/calibration.ts"
import { printable } from "../report/printable.ts"
import { readVerdictFiles } from "../sources/labels/verdict-file.ts"
import { EXIT } from "./exit-code.ts"
import { printNote, printProblems } from "./messages.ts"
import { type OutputOptions, print, terminalOptions } from "./output.ts"

interface Options extends OutputOptions {
  question?: string
  encoding?: string
}

export async function calibrateCommand(files: string[], options: Options): Promise<void> {
  const { items, problems, notes } =
    files.length > 0 ? await readVerdictFiles(files, options.encoding) : await storedItems(options)
  notes.forEach(printNote)
  printProblems(problems, options.all)
  const { question } = options
  const chosen = question === undefined ? items : items.filter((item) => item.question === question)
  if (chosen.length === 0) {
    const known = [...new Set(items.flatMap((item) => item.question ?? []))]
    throw new InputError(
      items.length > 0
        ? `No label is for the question "${question}".${suggestOrList(question ?? "", known)}`
        : files.length > 0
          ? "No row has a label or a verdict that could be read."
          : "The store holds no label. `nofluke label --sheet 50 > labels.csv` gives runs to label, and `nofluke label labels.csv` imports them.",
    )
  }
  const calibration = calibrate(chosen)
  await print([
    options.json
      ? `${printable(JSON.stringify({ ...calibration, problems }))}\n`
      : calibrationReport(calibration, terminalOptions(options)),
  ])
  process.exitCode = problems.length > 0 ? EXIT.badInput : calibration.n === 0 ? EXIT.undecided : EXIT.passed
}

async function storedItems({
  store: place,
  project,
}: Options): Promise<{ items: Item[]; problems: Problem[]; notes: string[] }> {
  const store = await (await import("../store/open-store.ts")).openStore(place, { project, create: false })
  try {
    const items = await store.labels.items()
    const labelled = new Set(items.map(({ question }) => question))
    const [newest] = await store.listEvaluations(1)
    const asked = new Set(newest?.conclusion?.summary.questions?.map(({ question }) => question))
    const notes = [...asked]
      .filter((question) => labelled.size > 0 && !labelled.has(question))
      .map(
        (question) =>
          `No label is for "${question}". Labels follow a goal's or a rule's id, which for --ask is its wording.`,
      )
    return { items, problems: [], notes }
  } finally {
    await store.close()
  }
}
