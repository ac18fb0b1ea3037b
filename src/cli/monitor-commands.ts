import type { Command } from "commander"
import { CONFIG, JSON_FLAG, PRICES, projectOption, queueOption, storeOption } from "./common-options.ts"
import { collect, once, time, wholeNumber } from "./option-values.ts"

const POLICY = ["-p, --policy <file>", "the rules that grade each run", once] as const
const KEEPS = "where telemetry and runs are kept"
const IDLE = [
  "--idle <time>",
  "how long a conversation must be quiet before judges and `at: end` rules (default: 30m)",
  time,
] as const
const REDACT = [
  "--redact <pattern>",
  "replace what this RE2 pattern matches before storing; may be repeated",
  collect,
] as const

export function addMonitorCommands(program: Command): void {
  program
    .command("serve")
    .description("receive OpenTelemetry, grade and watch it, and serve the web app")
    .option(...POLICY)
    .option(...PRICES)
    .option(...CONFIG)
    .option("--port <n>", "0 picks a port (default: 4318)", wholeNumber(0, 65_535))
    .option("--host <address>", "where to listen; beyond loopback, set NOFLUKE_TOKEN (default: 127.0.0.1)", once)
    .option("--allow-host <name>", "a host name that clients may use; may be repeated", collect)
    .option("--settle <time>", "how long a trace must be quiet before it is graded (default: 5s)", time)
    .option(...IDLE)
    .option(...REDACT)
    .option("--retention <time>", "delete what is older, such as 30d (default: keep everything)", time)
    .option(
      "--cases <file>",
      "where the app adds promoted cases (default: regressions.yaml, in evals/ if there is one)",
      once,
    )
    .option("--reread", "read and grade all stored telemetry again, as after a change of policy")
    .option("--no-grading", "leave grading and judging to `nofluke worker` processes")
    .addOption(storeOption(KEEPS))
    .addOption(queueOption())
    .action(async (options) => (await import("./serve.ts")).serve(options))

  program
    .command("worker")
    .description("take grading, judging and trials from a shared queue")
    .argument("[suites...]", "files or folders, whose trials it runs for `eval --distributed`")
    .option(...POLICY)
    .option(...PRICES)
    .option(...CONFIG)
    .option(...IDLE)
    .option(...REDACT)
    .option("--no-grading", "take only trials, though NOFLUKE_KEY is set")
    .option("--concurrency <n>", "trials of each suite at a time (default: the suite's, or 4)", wholeNumber(1, 1000))
    .option("--port <n>", "answer /healthz and /readyz here; 0 picks a port", wholeNumber(0, 65_535))
    .option("--host <address>", "where to answer them (default: 127.0.0.1)", once)
    .addOption(storeOption(KEEPS))
    .addOption(queueOption())
    .action(async (suites, options) => (await import("./worker.ts")).worker(suites, options))

  program
    .command("estimate")
    .description("print what judging production would cost; a dry run that calls no model")
    .option("--runs-per-day <n>", "in place of the rate of the stored traffic", wholeNumber(1, 1_000_000_000))
    .option("--judge <model>", "in place of the config's, such as openai/gpt-4.1-mini", once)
    .option("--ask <question>", "a question or a shipped rubric, in place of the config's; may be repeated", collect)
    .option(...POLICY)
    .option(...PRICES)
    .option(...CONFIG)
    .option(...JSON_FLAG)
    .addOption(storeOption(KEEPS))
    .addOption(projectOption())
    .action(async (options) => (await import("./estimate.ts")).estimate(options))

  program
    .command("signals")
    .description("list the incidents that the server found in production")
    .option("--all", "list up to 50 that have ended, and shorten nothing")
    .option(...JSON_FLAG)
    .addOption(storeOption(KEEPS))
    .addOption(projectOption())
    .action(async (options) => (await import("./production.ts")).signals(options))

  program
    .command("ab")
    .description("compare versions in production, or the groups of any attribute")
    .option("--by <attribute>", "such as model, intent or experiment.arm (default: version)", once)
    .option("--baseline <value>", "the group that the others are set against (default: the first seen)", once)
    .option("--service <name>", "only the runs of this service", once)
    .option("--since <time>", "how far back to look (default: 7d)", time)
    .option(...JSON_FLAG)
    .addOption(storeOption(KEEPS))
    .addOption(projectOption())
    .action(async (options) => (await import("./production.ts")).ab(options))
}
