import { Command, InvalidArgumentError, Option } from "commander"
import manifest from "../../package.json" with { type: "json" }

/** Declares the commands. Each is imported only when it runs, so that start-up stays quick. */
export function createProgram(): Command {
  const program = new Command("nofluke")
    .description(manifest.description)
    .version(manifest.version)
    .exitOverride()
    .addHelpText(
      "after",
      "\nExit codes: 0 passed, 1 the gate failed, 2 bad usage or input, 3 something could not be decided.",
    )

  withReports(
    program
      .command("grade")
      .description("grade recorded runs on outcome and on process")
      .argument("[files...]", "transcripts: files, folders, or - for standard input")
      .option("-p, --policy <file>", "the rules that grade the process", once)
      .option("--format <name>", "the files' format, where it is not recognised")
      .option("--map <ours=theirs>", "name your own field or column; may be repeated", collect)
      .option("--encoding <name>", "the files' encoding, such as gb18030 (default: utf-8)")
      .option("--pass-at <score>", "the lowest score that passes (default: 1)", passingScore)
      .option("--outcomes <file>", "CSV or JSONL results by id, for runs that record none", once)
      .addOption(
        new Option("--outcome <result>", "the outcome of every run").choices(["pass", "fail"]).conflicts("outcomes"),
      )
      .option("--no-gate", "exit 0 whatever the grades; bad input still exits 2"),
  ).action(async (files, options) => (await import("./grade.ts")).grade(files, options))

  withReports(
    program
      .command("show")
      .description("print an evaluation, or a run as a tree")
      .argument("[id]", "an evaluation or a run; without it, list the newest evaluations")
      .option("--evaluation <id>", "the evaluation to take the run from (default: the newest that has it)"),
  ).action(async (id, options) => (await import("./show.ts")).show(id, options))

  return program
}

function withReports(command: Command): Command {
  return command
    .option("--all", "list every run, and shorten nothing")
    .option("--json", "print JSON in place of the terminal report")
    .option("--junit <file>", "also write JUnit XML; - for standard output")
    .option("--markdown <file>", "also write Markdown; - for standard output")
    .option("--csv <file>", "also write a row per run; - for standard output")
    .option("--store <folder>", "where evaluations are kept", ".nofluke")
}

function collect(value: string, earlier: string[] = []): string[] {
  return [...earlier, value]
}

/** Otherwise the last would win in silence, and the first file's rules would never be checked. */
function once(value: string, earlier: string | undefined): string {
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
