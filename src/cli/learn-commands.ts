import { type Command, InvalidArgumentError, Option } from "commander"
import { DURATION, parseDuration } from "../base/duration.ts"
import { CONFIG, JSON_FLAG, projectOption, SUITES, storeOption } from "./common-options.ts"
import { withJudge } from "./judge-options.ts"
import { collect, once, time, wholeNumber } from "./option-values.ts"

const VERDICTS = ["clean_pass", "lucky_pass", "valuable_failure", "clear_failure", "pass", "failure", "unscored"]

/** Declares `promote`, `replay` and `audit`. */
export function addLearnCommands(program: Command): void {
  choosingRuns(program.command("promote").description("turn real runs into regression cases, one for each kind"), "")
    .option("--all", "take the good runs of an evaluation or the server too")
    .option(
      "-o, --out <file>",
      "the YAML or JSONL file to add to (default: regressions.yaml, in evals/ if there is one)",
      once,
    )
    .option("--each", "a case for every run, in place of one for each kind")
    .addOption(new Option("--outcome <result>", "what you know of the runs' outcome").choices(["pass", "fail"]))
    .option(
      "-p, --policy <file>",
      "the policy that graded the runs (default: the evaluation's, or the monitor's)",
      once,
    )
    .option("--hide <text>", "replace this too, such as a name; may be repeated", collectText)
    .option("--keep <text>", "leave this value as it is; may be repeated", collectText)
    .option(...CONFIG)
    .action(async (ids, options) => (await import("./promote.ts")).promoteCommand(ids, options))

  withJudge(
    choosingRuns(
      program.command("replay").description("run a candidate on stored conversations, and compare before and after"),
      " (default: 100 served runs)",
    )
      .option(
        "-s, --suite <file>",
        "holds the candidate, the policy and any stubs (default: the one under this folder)",
        once,
      )
      .option("-a, --agent <name>", "the candidate, where the suite has several agents", once)
      .option("--no-suite-tools", "never run the suite's tools: only the record and stubs answer")
      .option("--concurrency <n>", "runs at a time (default: the suite's, or 4)", wholeNumber(1, 1000))
      .option("--timeout <time>", "real time for one run (default: the suite's, or 5m)", time)
      .option("--max-steps <n>", "steps in one run (default: the suite's, or 100)", wholeNumber(1, 1_000_000))
      .option("--all", "list every run"),
  ).action(async (ids, options) => (await import("./replay.ts")).replayCommand(ids, options))

  program
    .command("audit")
    .description("look for checks in a suite that cannot fail")
    .argument(...SUITES)
    .option("-a, --agent <name>", "mutate only this agent's runs; may be repeated", collect)
    .option("--accept <id>", "let this finding stand; may be repeated", collectText)
    .option("--max-mutants <n>", "mutate no further run after this many", wholeNumber(1, 10_000_000), 10_000)
    .option("--all", "list every case and mutant")
    .option(...JSON_FLAG)
    .action(async (suites, options) => (await import("./audit.ts")).auditCommand(suites, options))
}

function choosingRuns(command: Command, usualLimit: string): Command {
  return command
    .argument("[runs...]", "ids of runs or evaluations; without any, the served runs, newest first")
    .option("--rule <id>", "only runs that broke this rule", once)
    .addOption(new Option("--verdict <verdict>", "only runs with this verdict").choices(VERDICTS))
    .option("--since <time>", "only served runs since then, such as 7d or 2026-03-01", since)
    .option("--limit <n>", `at most this many runs${usualLimit}`, wholeNumber(1, 10_000_000))
    .option("--evaluation <id>", "the evaluation to take a run from (default: the newest that has it)", once)
    .option("--goals <file>", "the goals that the runs were graded on, so that they are checked again", once)
    .option(...JSON_FLAG)
    .addOption(storeOption("where evaluations and served runs are kept"))
    .addOption(projectOption())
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

function collectText(value: string, earlier?: string[]): string[] {
  if (value.trim() === "") throw new InvalidArgumentError("It is empty.")
  return collect(value.trim(), earlier)
}
