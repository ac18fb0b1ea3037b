import { groupBy } from "../base/collections.ts"
import { InputError } from "../base/errors.ts"
import type { Message, Worded } from "../base/message.ts"
import type { Problem } from "../grade/evaluation.ts"
import { onWarning, warningLine } from "../judge/warn.ts"
import { errorMessage } from "../messages/errors.ts"
import { gapKey } from "../messages/gap.ts"
import { bilingual, chooseLanguage, type Language, say } from "../messages/language.ts"
import { maskText } from "../redaction/secrets.ts"
import { printable } from "../report/printable.ts"
import type { MaskedReport } from "../report/report.ts"

const w = bilingual({
  error: ["error: ", "错误："],
  underError: ["       ", "      "],
  warning: ["warning: ", "警告："],
  moreErrors: [(more: number) => `And ${more} more.`, (more) => `另有 ${more} 处。`],
  whose: [(owners: string[]) => `${owners.join(", ")}: `, (owners) => `${owners.join("、")}：`],
  unexpected: ["nofluke failed unexpectedly.", "nofluke 意外出错。"],
  noMoreWarnings: ["Further warnings of this minute are not shown.", "这一分钟内的其余警告不再显示。"],
})

const CLEAR_LINE = "\r\x1b[K"
const isTerminal = process.stderr.isTTY && process.env.TERM !== "dumb"

/** A terminal redraws one line; a log gets a new one, and so gets it seldom. */
const PROGRESS_EVERY_MS = isTerminal ? 200 : 5000

const REPEAT_WARNING_MS = 60_000
const WARNINGS_PER_REPEAT = 100

let nextProgress = 0
let progressShown = false

/** A command that ends soon shows no progress. */
export async function beginCommand(language: Language): Promise<void> {
  await chooseLanguage(language)
  nextProgress = performance.now() + (isTerminal ? 500 : PROGRESS_EVERY_MS)
  onWarning((warning) => printWarning(warningLine(warning)))
}

export function printError(message: string): void {
  printNote(w.error + message.replaceAll("\n", `\n${w.underError}`))
}

/** What a command threw. */
export function printFailure(error: unknown): void {
  printError(
    error instanceof InputError ? say(errorMessage(error)) : `${w.unexpected}\n${(error as Error)?.stack ?? error}`,
  )
}

export function printProblem(problem: Problem): void {
  printError(`${problem.where}  ${say(problem)}`)
}

export const PROBLEMS_PRINTED = 50

export function printProblems(problems: readonly Problem[], all = false): void {
  const shown = all ? problems : problems.slice(0, PROBLEMS_PRINTED)
  shown.forEach(printProblem)
  if (shown.length < problems.length) printError(w.moreErrors(problems.length - shown.length))
}

export function printWarning(warning: string | Message | Worded): void {
  printNote(w.warning + (typeof warning === "string" ? warning : say(warning)))
}

/** Each warning once. One that not every evaluation has says whose it is. */
export function printWarningsOf(reports: readonly MaskedReport[]): void {
  const oneSuite = new Set(reports.map(({ evaluation }) => evaluation.name)).size === 1
  const all = reports.flatMap(({ evaluation: { name, agent = name, conclusion } }) =>
    conclusion.warningDetails.map((warning) => ({ warning, owner: oneSuite ? agent : `${name}/${agent}` })),
  )
  for (const alike of groupBy(all, ({ warning }) => gapKey(warning)).values()) {
    const whose = alike.length >= reports.length ? "" : w.whose(alike.map(({ owner }) => owner))
    printWarning(whose + say(alike[0].warning))
  }
}

/** An exporter repeats its mistake every few seconds. */
export function seldom(print: (message: string) => void): (message: string) => void {
  const recent = new Set<string>()
  setInterval(() => recent.clear(), REPEAT_WARNING_MS).unref()
  return (message) => {
    if (recent.has(message) || recent.size > WARNINGS_PER_REPEAT) return
    recent.add(message)
    print(recent.size > WARNINGS_PER_REPEAT ? w.noMoreWarnings : message)
  }
}

/** Cheap to call for every run: the line is made only when it is due. */
export function showProgress(line: () => string): void {
  if (performance.now() < nextProgress) return
  nextProgress = performance.now() + PROGRESS_EVERY_MS
  process.stderr.write(isTerminal ? `${CLEAR_LINE}${line()}` : `${line()}\n`)
  progressShown = isTerminal
}

export function clearProgress(): void {
  if (progressShown) process.stderr.write(CLEAR_LINE)
  progressShown = false
}

export function printNote(line: string): void {
  clearProgress()
  process.stderr.write(`${printable(maskText(line))}\n`)
}
