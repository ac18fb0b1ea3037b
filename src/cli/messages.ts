import { printable } from "../report/printable.ts"

const CLEAR_LINE = "\r\x1b[K"
const isTerminal = process.stderr.isTTY && process.env.TERM !== "dumb"

/** A terminal redraws one line; a log gets a new one, and so gets it seldom. */
const PROGRESS_EVERY_MS = isTerminal ? 200 : 5000

let nextProgress = performance.now() + (isTerminal ? 500 : PROGRESS_EVERY_MS)
let progressShown = false

export function printError(message: string): void {
  print(`error: ${message.replaceAll("\n", "\n       ")}`)
}

export function printWarning(message: string): void {
  print(`warning: ${message}`)
}

export function printNote(message: string): void {
  print(message)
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

function print(line: string): void {
  clearProgress()
  process.stderr.write(`${printable(line)}\n`)
}
