import { suggestOrList } from "../base/did-you-mean.ts"
import { InputError } from "../base/input-error.ts"
import type { Problem } from "../grade/evaluation.ts"
import { calibrate, type Item } from "../grade/judging/calibration.ts"
import { calibrationReport } from "../report/calibration.ts"
import { printable } from "../report/printable.ts"
import { readVerdictFiles } from "../sources/labels/verdict-file.ts"
import { EXIT } from "./exit-code.ts"
import { printProblems } from "./messages.ts"
import { type OutputOptions, print, terminalOptions } from "./output.ts"

interface Options extends OutputOptions {
  question?: string
  encoding?: string
}

export async function calibrateCommand(files: string[], options: Options): Promise<void> {
  const { items, problems } =
    files.length > 0 ? await readVerdictFiles(files, options.encoding) : await storedItems(options.store)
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

async function storedItems(place: string): Promise<{ items: Item[]; problems: Problem[] }> {
  const store = await (await import("../store/open-store.ts")).openStore(place, { create: false })
  try {
    return { items: await store.labels.items(), problems: [] }
  } finally {
    await store.close()
  }
}
