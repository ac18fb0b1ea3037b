import { Argument, Command, Option } from "commander"
import manifest from "../../package.json" with { type: "json" }
import { JSON_FLAG, PRICES, projectOption, queueOption, SUITES, storeOption } from "./common-options.ts"
import { withGate } from "./gate-options.ts"
import { withJudge } from "./judge-options.ts"
import { addLearnCommands } from "./learn-commands.ts"
import { addMonitorCommands } from "./monitor-commands.ts"
import { collect, once, passingScore, time, wholeNumber } from "./option-values.ts"
import { addTeamCommands } from "./team-commands.ts"

const ENCODING = ["--encoding <name>", "the files' encoding, such as gb18030 (default: utf-8)"] as const

/** Declares the commands. Each is imported only when it runs, so that start-up stays quick. */
export function createProgram(): Command {
  const program = new Command("nofluke")
    .description(manifest.description)
    .version(manifest.version)
    .exitOverride()
    // A mistake comes back in its message, which the caller prints once it is masked.
    .configureOutput({ outputError: () => {} })
    .addHelpText(
      "after",
      "\nExit codes: 0 passed, 1 the gate failed, 2 bad usage or input, 3 something could not be decided.",
    )

  reading(program.command("suggest"))
    .description("draft a policy from what real runs knew before each write")
    .argument("[files...]", "transcripts, or ids of evaluations (default: the served runs, or the newest evaluation)")
    .option("--tools <file>", "an MCP server's answer to tools/list, or the tools of a model request", once)
    .option("--all", "name every exception to a rule")
    .option("--json", "print the draft with its figures as JSON")
    .addOption(storeOption("where evaluations and served runs are kept"))
    .addOption(projectOption())
    .action(async (files, options) => (await import("./suggest.ts")).suggest(files, options))

  judged(
    reading(program.command("grade"))
      .description("grade recorded runs on outcome and on process")
      .argument("[files...]", "transcripts: files, folders, or - for standard input")
      .option("-p, --policy <file>", "the rules that grade the process", once)
      .addOption(
        new Option("--goals <file>", "checks that decide the outcome, in place of a recorded one")
          .argParser(once)
          .conflicts(["outcome", "outcomes"]),
      )
      .addOption(
        new Option("--ask <question>", "a yes/no question or a shipped rubric, as a goal for --judge; may be repeated")
          .argParser(collect)
          .conflicts(["outcome", "outcomes"]),
      )
      .option(...PRICES)
      .addOption(
        new Option("--outcome <result>", "the outcome of every run").choices(["pass", "fail"]).conflicts("outcomes"),
      ),
  ).action(async (files, options) => (await import("./grade.ts")).grade(files, options))

  const ofARun = [
    "agent",
    "case",
    "tag",
    "failed",
    "resume",
    "trials",
    "concurrency",
    "perturb",
    "guard",
    "distributed",
  ]
  judged(
    program
      .command("eval")
      .description("run agents on suites of cases, and say whether they may ship")
      .argument(...SUITES)
      .option("-a, --agent <name>", "run only this agent; may be repeated", collect)
      .option("--case <id>", "run only this case; may be repeated", collect)
      .option("--tag <tag>", "run only cases with this tag; may be repeated", collect)
      .option("--failed", "run only the cases that were not clean passes last time")
      .option("--guard", "enforce the policy while the agents run, and report what was stopped")
      .option(...PRICES)
      .option("--no-perturb", "run no perturbations")
      .option("--trials <n>", "runs of each case and perturbation (default: the suite's, or 1)", wholeNumber(1, 1000))
      .option("--concurrency <n>", "trials at a time (default: the suite's, or 4)", wholeNumber(1, 1000))
      .option("--timeout <time>", "real time for one trial (default: the suite's, or 5m)", time)
      .option("--max-steps <n>", "steps in one trial (default: the suite's, or 100)", wholeNumber(1, 1_000_000))
      .option("--seed <n>", "for perturbations (default: the suite's, or 0)", wholeNumber(0, 2 ** 32 - 1))
      .option("--distributed", "have `nofluke worker` processes run the trials; needs a postgres:// store")
      .option(
        "--worker-wait <time>",
        "with --distributed, give up after this long without a worker (default: 1m)",
        time,
      )
      .addOption(queueOption())
      .addOption(
        new Option("--resume", "keep the unchanged trials of the last evaluation, and run the rest").conflicts(
          "failed",
        ),
      )
      .addOption(
        new Option(
          "--regrade <id>",
          "apply the suite's goals and policy to an evaluation's runs; no agent runs",
        ).conflicts(ofARun),
      ),
  ).action(async (suites, options) => (await import("./eval.ts")).evalCommand(suites, options))

  gated(
    program
      .command("compare")
      .description("compare two evaluations case by case, and fail on what got worse")
      .argument("<baseline>", "an evaluation's id, or a --json report")
      .argument("<candidate>", "likewise"),
  ).action(async (a, b, options) => (await import("./compare.ts")).compare(a, b, options))

  withReports(
    program
      .command("show")
      .description("print an evaluation, or a run as a tree")
      .argument("[id]", "an evaluation or a run; without it, list the newest evaluations and served runs")
      .option("--evaluation <id>", "the evaluation to take the run from (default: the newest that has it)"),
  ).action(async (id, options) => (await import("./show.ts")).show(id, options))

  program
    .command("calibrate")
    .description("measure a judge against people's labels")
    .argument("[files...]", "CSV or JSONL of id, human and judge; two are compared (default: the stored labels)")
    .option("--question <name>", "measure only this question", once)
    .option(...ENCODING)
    .option("--all", "list every disagreement")
    .option(...JSON_FLAG)
    .addOption(storeOption("where evaluations and labels are kept"))
    .addOption(projectOption())
    .action(async (files, options) => (await import("./calibrate.ts")).calibrateCommand(files, options))

  program
    .command("label")
    .description("import labels for graded runs, or print a sheet of runs to label")
    .argument("[file]", "CSV or JSONL of id and label, and perhaps question, by and kind")
    .option("--sheet <runs>", "print this many random runs as CSV, without the judge's answers", wholeNumber(1, 10_000))
    .option("--by <name>", "the person who made the labels, for rows that name nobody", once)
    .addOption(new Option("--by-model <name>", "the model that made all of the labels").argParser(once).conflicts("by"))
    .option("--question <name>", "the goal or rule that they answer, for rows that name none", once)
    .option("--evaluation <id>", "the evaluation that holds the runs (default: the newest that has each)", once)
    .option(...ENCODING)
    .option("--json", "print the counts as JSON")
    .addOption(storeOption("where evaluations and labels are kept"))
    .addOption(projectOption())
    .action(async (file, options) => (await import("./label.ts")).label(file, options))

  program
    .command("init")
    .description("write a suite and a policy that run at once")
    .argument("[folder]", "where to write them", "evals")
    .option("--python", "a YAML suite and a Python agent, in place of TypeScript")
    .action(async (folder, options) => (await import("./init.ts")).init(folder, options))

  addLearnCommands(program)

  program
    .command("proxy")
    .description("guard an MCP server with a policy")
    .usage("--policy <file> [options] (-- <command...> | --url <url>)")
    .argument("[command...]", "starts the server, which speaks over stdio")
    .requiredOption("-p, --policy <file>", "the rules to enforce", once)
    .option("--url <url>", "a Streamable HTTP server, in place of a command", once)
    .option("--header <name:value>", "sent to --url; $NAME is read from the environment; may be repeated", collect)
    .option("--context <json>", "trusted values, which rules read as `context`", once)
    .option("--shadow", "only log what would be denied")
    .option("--port <n>", "serve Streamable HTTP at /mcp, in place of stdio; 0 picks a port", wholeNumber(0, 65_535))
    .option("--host <address>", "where to listen (default: 127.0.0.1)", once)
    .option("--allow-host <name>", "a host name that clients may use; may be repeated", collect)
    .option("--max-sessions <n>", "clients at a time (default: 100)", wholeNumber(1, 100_000))
    .option("--idle-timeout <time>", "end a session that has had no connection this long (default: 30m)", time)
    .action(async (command, options) => (await import("./proxy.ts")).proxy(command, options))

  program
    .command("settle")
    .description("list the proxy's writes of unknown effect, or say what became of one")
    .argument("[id]", "the write to settle (default: list them)")
    .addArgument(new Argument("[outcome]", "what became of it").choices(["done", "not-done", "allow"]))
    .requiredOption("-p, --policy <file>", "the proxy's policy, beside which its writes are kept", once)
    .option("--json", "print the writes as JSON")
    .action(async (id, outcome, options) => (await import("./settle.ts")).settle(id, outcome, options))

  addMonitorCommands(program)
  addTeamCommands(program)

  return program
}

function reading(command: Command): Command {
  return command
    .option("--format <name>", "the files' format, where it is not recognised")
    .option("--map <ours=theirs>", "name your own field or column; may be repeated", collect)
    .option(...ENCODING)
    .option("--pass-at <score>", "the lowest score that passes (default: 1)", passingScore)
    .option("--outcomes <file>", "CSV or JSONL results by id, for runs that record none", once)
}

function judged(command: Command): Command {
  return gated(withJudge(command))
}

function gated(command: Command): Command {
  return withReports(withGate(command).option("--no-gate", "exit 0 whatever the grades; bad input still exits 2"))
}

function withReports(command: Command): Command {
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
