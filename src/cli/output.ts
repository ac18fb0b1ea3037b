import { resolve } from "node:path"
import { InputError } from "../base/errors.ts"
import { bilingual } from "../messages/language.ts"
import { maskText, Secrets } from "../redaction/secrets.ts"
import { printable } from "../report/printable.ts"
import type { MaskedReport, Report, TerminalOptions } from "../report/report.ts"
import { save } from "../report/save.ts"
import { printNote } from "./messages.ts"
import type { StoreOptions } from "./store.ts"

const w = bilingual({
  isInput: ["is also an input", "它同时也是输入文件"],
  takenBy: [(flag: string) => `is taken by --${flag}`, (flag) => `它已被 --${flag} 占用`],
  needsFile: [
    (flag: string) => `--${flag} needs a file to write, or - for standard output.`,
    (flag) => `--${flag} 需要一个文件名，或用 - 表示标准输出。`,
  ],
  clash: [
    (flag: string, path: string, why: string) =>
      `--${flag} would write to ${path === "-" ? "standard output" : path}, which ${why}.`,
    (flag, path, why) => `--${flag} 要写入${path === "-" ? "标准输出" : ` ${path}`}，但${why}。`,
  ],
})

export interface OutputOptions extends StoreOptions {
  all?: boolean
  json?: boolean
  junit?: string
  markdown?: string
  csv?: string
  html?: string
  /** The command is about what changed since the baseline. */
  compares?: boolean
}

const FILE_REPORTS = {
  junit: async () => (await import("../report/junit.ts")).junitReport,
  markdown: async () => (await import("../report/markdown.ts")).markdownReport,
  csv: async () => (await import("../report/csv.ts")).csvReport,
  html: async ({ compares }: OutputOptions) => {
    const { htmlReport } = await import("../report/html.ts")
    return (...reports: Report[]) => htmlReport(reports, { compares, note: printNote })
  },
}

export function fileReports(options: OutputOptions): [kind: keyof typeof FILE_REPORTS, path: string][] {
  const kinds = Object.keys(FILE_REPORTS) as (keyof typeof FILE_REPORTS)[]
  return kinds.flatMap((kind) => (options[kind] === undefined ? [] : [[kind, options[kind]]]))
}

/** Refuses, before any work, reports that would overwrite an input or each other. */
export function checkOutputs(options: OutputOptions, inputs: readonly (string | undefined)[]): void {
  const taken = new Map(inputs.flatMap((path) => (path && path !== "-" ? [[resolve(path), w.isInput]] : [])))
  if (options.json) taken.set("-", w.takenBy("json"))
  for (const [kind, path] of fileReports(options)) {
    if (path.startsWith("--")) throw new InputError(w.needsFile(kind))
    const key = path === "-" ? path : resolve(path)
    const clash = taken.get(key)
    if (clash) throw new InputError(w.clash(kind, path, clash))
    taken.set(key, w.takenBy(kind))
  }
}

export function terminalOptions({ all }: Pick<OutputOptions, "all">): TerminalOptions {
  const { NO_COLOR, FORCE_COLOR, COLUMNS, TERM } = process.env
  const wanted =
    FORCE_COLOR === undefined ? process.stdout.isTTY && TERM !== "dumb" : !["0", "false"].includes(FORCE_COLOR)
  return { color: !NO_COLOR && Boolean(wanted), width: process.stdout.columns || Number(COLUMNS) || 120, all }
}

/** One agent makes one evaluation, and every format holds them all. */
export async function writeReports(reports: MaskedReport[], options: OutputOptions): Promise<void> {
  if (reports.length === 0) return
  const files = fileReports(options)
  if (options.json) await printAsItIs((await import("../report/json.ts")).jsonReport(...reports))
  else if (!files.some(([, path]) => path === "-")) {
    await printAsItIs((await import("../report/terminal.ts")).terminalReports(reports, terminalOptions(options)))
  }
  for (const [kind, path] of files) {
    const chunks = (await FILE_REPORTS[kind](options))(...reports)
    await (path === "-" ? printAsItIs(chunks) : save(chunks, path))
  }
}

/** Masks the credentials that the text itself gives away. What quotes a run needs that run's `Secrets` instead. */
export function print(chunks: readonly string[]): Promise<void> {
  return printAsItIs(chunks.map(maskText))
}

/**
 * For what is masked already, or is meant to be a secret. It waits for each chunk to be taken, so that a slow reader
 * cannot fill memory, and stops when the reader has gone.
 */
export async function printAsItIs(chunks: AsyncIterable<string> | Iterable<string>): Promise<void> {
  for await (const chunk of chunks) {
    if (await new Promise((done) => process.stdout.write(chunk, done))) return
  }
}

export function printJson(value: unknown): Promise<void> {
  return printAsItIs([`${printable(JSON.stringify(new Secrets().mask(value)))}\n`])
}
