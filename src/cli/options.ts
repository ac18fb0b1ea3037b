import { type Command, InvalidArgumentError, Option } from "commander"
import { DURATION, parseDuration } from "../base/duration.ts"
import { InputError } from "../base/errors.ts"
import type { GateOptions } from "../grade/evaluation.ts"

export const ENCODING = ["--encoding <name>", "the files' encoding, such as gb18030 (default: utf-8)"] as const
export const POLICY = ["-p, --policy <file>", "the rules that grade each run", once] as const
export const KEEPS_TRAFFIC = "where telemetry and runs are kept"
export const IDLE = [
  "--idle <time>",
  "how long a conversation must be quiet before judges and `at: end` rules (default: 30m)",
  time,
] as const
export const REDACT = [
  "--redact <pattern>",
  "replace what this RE2 pattern matches before storing; may be repeated",
  collect,
] as const
export const PRICES = ["--prices <file>", "your own prices for models, in any currency", once] as const
export const CONFIG = [
  "--config <file>",
  "the project's config (default: nofluke.yaml, if there is one)",
  once,
] as const
export const JSON_FLAG = ["--json", "print JSON in place of the terminal report"] as const
export const SUITES = [
  "[suites...]",
  "files or folders (default: every *.eval.ts, .js, .mjs, .py or .yaml under this folder)",
] as const
const VERDICTS = ["clean_pass", "lucky_pass", "valuable_failure", "clear_failure", "pass", "failure", "unscored"]

export function storeOption(keeps = "where everything is kept"): Option {
  return new Option("--store <place>", `a folder or a postgres:// URL, ${keeps}`)
    .default(".nofluke")
    .env("NOFLUKE_STORE")
}

export function projectOption(): Option {
  return new Option("--project <name>", 'a project of the store (default: "default")').env("NOFLUKE_PROJECT")
}

export function queueOption(): Option {
  return new Option("--queue <url>", "a redis:// URL for the queue (default: in the store's PostgreSQL)").env(
    "NOFLUKE_QUEUE",
  )
}

export function inStore(command: Command): Command {
  return command.option(...JSON_FLAG).addOption(storeOption())
}

export function inProject(command: Command, keeps: string): Command {
  return command
    .option(...JSON_FLAG)
    .addOption(storeOption(keeps))
    .addOption(projectOption())
}

export interface ReadingOptions {
  format?: string
  map?: string[]
  encoding?: string
  passAt?: number
  outcomes?: string
}

export function withReading(command: Command): Command {
  return command
    .option("--format <name>", "the files' format, where it is not recognised")
    .option("--map <ours=theirs>", "name your own field or column; may be repeated", collect)
    .option(...ENCODING)
    .option("--pass-at <score>", "the lowest score that passes (default: 1)", passingScore)
    .option("--outcomes <file>", "CSV, .xlsx or JSONL results by id, for runs that record none", once)
}

export function withRunChoice(command: Command, usualLimit: string): Command {
  command
    .argument("[runs...]", "ids of runs, evaluations or failure modes; without any, the served runs, newest first")
    .option("--rule <id>", "only runs that broke this rule", once)
    .option("--mode <id>", "only runs of this failure mode, by its id or its rank in the evaluation's report", once)
    .addOption(new Option("--verdict <verdict>", "only runs with this verdict").choices(VERDICTS))
    .option("--since <time>", "only served runs since then, such as 7d or 2026-03-01", since)
    .option("--limit <n>", `at most this many runs${usualLimit}`, wholeNumber(1, 10_000_000))
    .option("--evaluation <id>", "the evaluation to take a run from (default: the newest that has it)", once)
    .option("--goals <file>", "the goals that the runs were graded on, so that they are checked again", once)
  return inProject(command, "where evaluations and served runs are kept")
}

export function withJudge(command: Command): Command {
  const when = "needed: where it can change the verdict (default); always; labelled: only runs that have labels"
  return command
    .option(
      "--judge <model>",
      "the model that answers rubrics and explains failures, such as openai/gpt-4.1-mini",
      once,
    )
    .option("--judge-url <url>", "its endpoint, such as http://localhost:11434/v1", once)
    .addOption(new Option("--judge-when <when>", when).choices(["needed", "always", "labelled"]))
    .option(
      "--judge-repeats <n>",
      "ask each question this often, to measure the judge against itself",
      wholeNumber(1, 20),
    )
    .option("--judge-concurrency <n>", "requests to judges at a time (default: 4)", wholeNumber(1, 256))
    .option("--no-cache", "ask the judge again, whatever it answered before")
    .option(...CONFIG)
}

export function withReports(command: Command): Command {
  return command
    .option("--all", "list every run, and shorten nothing")
    .option(...JSON_FLAG)
    .option("--junit <file>", "also write JUnit XML; - for standard output")
    .option("--markdown <file>", "also write Markdown; - for standard output")
    .option("--csv <file>", "also write a row per run; - for standard output")
    .option("--html <file>", "also write the web app with the runs in it, as one file; - for standard output")
    .addOption(storeOption("where evaluations are kept"))
    .addOption(projectOption())
}

/** Where two evaluations are the arguments, as for `compare`, there is no `--baseline`. */
export function withGate(command: Command): Command {
  if (command.name() !== "compare") {
    command.option("--baseline <file|id>", "fail only on what got worse than this --json report or evaluation", once)
    command.option("--label <text>", "a name for this evaluation in its history, such as a prompt's version", once)
  }
  const levels = "high: any broken rule fails (default); standard: the process may not get worse; explore: outcome only"
  command
    .addOption(new Option("--risk <level>", levels).choices(["high", "standard", "explore"]))
    .option("--min-clean-pass-rate <share>", "allow failures down to this clean pass rate, such as 90%", share)
    .option("--min-pass-hat-k <share>", "allow failures down to this pass^k", share)
    .option("--k <trials>", "the k of --min-pass-hat-k (default: all the trials)", wholeNumber(1, 100))
    .option("--min-case-pass-rate <share>", "allow failures down to this pass rate in every single case", share)
    .option("--max-unscored <share>", "allow this share of runs to be unscored, and fail above it", share)
    .option("--no-gate", "exit 0 whatever the grades; bad input still exits 2")
  return withReports(command)
}

export function gateOptionsOf(given: GateOptions): GateOptions {
  const { risk, minCleanPassRate, minPassHatK, k, minCasePassRate, maxUnscored } = given
  if (k !== undefined && minPassHatK === undefined) {
    throw new InputError("--k is the k of --min-pass-hat-k, which was not given.")
  }
  const options = { risk, minCleanPassRate, minPassHatK, k, minCasePassRate, maxUnscored }
  return Object.fromEntries(Object.entries(options).filter(([, value]) => value !== undefined))
}

function share(text: string): number {
  const [, digits, percent] = /^\s*(\d+\.?\d*|\.\d+)\s*([%％])?\s*$/.exec(text) ?? []
  const value = Number(percent ? `${digits}e-2` : digits)
  if (value <= 1) return value
  throw new InvalidArgumentError("Give a share from 0 to 1 or a percentage, such as 0.9 or 90%.")
}

function since(text: string): number {
  const moment = DURATION.test(text)
    ? Date.now() - parseDuration(text)
    : /^\d{4}-\d\d-\d\d/.test(text)
      ? Date.parse(text)
      : Number.NaN
  if (Number.isNaN(moment))
    throw new InvalidArgumentError("Give a time such as 7d, 2026-03-01 or 2026-03-01T09:00:00+08:00.")
  return moment
}

export function collectText(value: string, earlier?: string[]): string[] {
  if (value.trim() === "") throw new InvalidArgumentError("It is empty.")
  return collect(value.trim(), earlier)
}

export function collect(value: string, earlier: string[] = []): string[] {
  return [...earlier, value]
}

/** Otherwise the last would win in silence, and the first file's rules would never be checked. */
export function once(value: string, earlier: string | undefined): string {
  if (earlier !== undefined) throw new InvalidArgumentError("It can be given only once.")
  return value
}

function passingScore(text: string): number {
  const score = text.endsWith("%") ? Number(text.slice(0, -1)) / 100 : Number(text)
  if (score > 0 && score <= 1) return score
  throw new InvalidArgumentError(
    "Give a score above 0 and at most 1, such as 0.7. To pass any score above 0, give 0.001.",
  )
}

export function wholeNumber(least: number, most: number): (text: string) => number {
  return (text) => {
    if (/^\d+$/.test(text) && Number(text) >= least && Number(text) <= most) return Number(text)
    throw new InvalidArgumentError(`Give a whole number from ${least} to ${most}.`)
  }
}

export function time(text: string): string {
  if (DURATION.test(text) && parseDuration(text) > 0) return text
  throw new InvalidArgumentError("Give a time with its unit, such as 500ms, 90s or 5m.")
}
