import { Command, CommanderError, InvalidArgumentError } from "commander"
import manifest from "../../package.json" with { type: "json" }
import type { Language } from "../messages/language.ts"
import { languageNamed, localeLanguage } from "../messages/locale.ts"
import { EXIT } from "./exit.ts"

type Listed = [usage: string, description: string, load: () => Promise<{ declare(command: Command): void }>]

/** What `nofluke --help` lists. A command's own file has the rest, and is loaded only when the command is named. */
const COMMANDS: Record<string, Listed> = {
  suggest: [
    "[options] [files...]",
    "draft a policy and its tests, from real runs or a written procedure",
    () => import("./suggest.ts"),
  ],
  grade: ["[options] [files...]", "grade recorded runs on outcome and on process", () => import("./grade.ts")],
  eval: [
    "[options] [suites...]",
    "run agents on suites of cases, and say whether they may ship",
    () => import("./eval.ts"),
  ],
  compare: [
    "[options] <baseline> <candidate>",
    "compare two evaluations case by case, and fail on what got worse",
    () => import("./compare.ts"),
  ],
  show: ["[options] [id]", "print an evaluation, or a run as a tree", () => import("./show.ts")],
  calibrate: ["[options] [files...]", "measure a judge against people's labels", () => import("./calibrate.ts")],
  label: [
    "[options] [file]",
    "import labels for graded runs, or print a sheet of runs to label",
    () => import("./label.ts"),
  ],
  init: ["[options] [folder]", "write a suite and a policy that run at once", () => import("./init.ts")],
  promote: [
    "[options] [runs...]",
    "turn real runs into regression cases, one for each kind",
    () => import("./promote.ts"),
  ],
  replay: [
    "[options] [runs...]",
    "run a candidate on stored conversations, and compare before and after",
    () => import("./replay.ts"),
  ],
  audit: [
    "[options] [files...]",
    "run a policy's tests, or find a suite's checks that cannot fail",
    () => import("./audit.ts"),
  ],
  proxy: ["[options] [command...]", "guard an MCP server with a policy", () => import("./proxy.ts")],
  settle: [
    "[options] [id] [outcome]",
    "list the proxy's writes of unknown effect, or say what became of one",
    () => import("./settle.ts"),
  ],
  serve: ["[options]", "receive OpenTelemetry, grade and watch it, and serve the web app", () => import("./serve.ts")],
  worker: [
    "[options] [suites...]",
    "take grading, judging and trials from a shared queue",
    () => import("./worker.ts"),
  ],
  estimate: [
    "[options]",
    "print what judging production would cost; a dry run that calls no model",
    () => import("./estimate.ts"),
  ],
  signals: ["[options]", "list the incidents that the server found in production", () => import("./signals.ts")],
  ab: ["[options]", "compare versions in production, or the groups of any attribute", () => import("./ab.ts")],
  project: ["[options]", "keep teams' runs apart in one store", () => import("./project.ts")],
  token: ["[options]", "let clients of the server into one project", () => import("./token.ts")],
  copy: [
    "[options]",
    "copy a whole store into an empty one; run it again to go on after an interruption",
    () => import("./copy.ts"),
  ],
  backup: [
    "[options] <folder>",
    "write a consistent backup, while the store is in use; `copy` restores it",
    () => import("./backup.ts"),
  ],
}

/** Runs one command line, prints any mistake, and sets `process.exitCode`. */
export async function runCommand(args: readonly string[]): Promise<void> {
  // Compose and CI set a variable that has no value to nothing. An empty NOFLUKE_STORE stays a mistake.
  for (const name of ["NOFLUKE_PROJECT", "NOFLUKE_QUEUE"]) if (process.env[name] === "") delete process.env[name]
  let program: Command | undefined
  // Not before it is needed, as the redactor and the catalogue would slow down --help.
  const begin = async (): Promise<void> =>
    (await import("./messages.ts")).beginCommand(program?.opts().lang ?? localeLanguage(process.env))
  try {
    program = await programFor(args)
    await program.hook("preAction", begin).parseAsync(args, { from: "user" })
  } catch (error) {
    const helped = error instanceof CommanderError && error.exitCode === 0
    process.exitCode = helped ? EXIT.passed : EXIT.badInput
    if (helped || (error instanceof CommanderError && error.code === "commander.help")) return
    await begin()
    const { printFailure, printNote } = await import("./messages.ts")
    if (error instanceof CommanderError) printNote(error.message)
    else printFailure(error)
  }
}

/** Only the command that `args` name has its options and its action. */
export async function programFor(args: readonly string[]): Promise<Command> {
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
  const named = args.find((word) => Object.hasOwn(COMMANDS, word))
  for (const [name, [, description, load]] of Object.entries(COMMANDS)) {
    const command = program.command(name).description(description)
    if (name === named) (await load()).declare(command)
  }
  withLanguage(program)
  return program.configureHelp({
    subcommandTerm: (command) => `${command.name()} ${COMMANDS[command.name()]?.[0] ?? command.usage()}`.trim(),
  })
}

/** The program takes the flag wherever it stands. Each command has it too, so that its help lists it. */
function withLanguage(command: Command): void {
  command.option("--lang <zh|en>", "the language of reports and messages (default: the locale's)", languageFlag)
  command.commands.forEach(withLanguage)
}

function languageFlag(name: string): Language {
  const named = languageNamed(name)
  if (named) return named
  throw new InvalidArgumentError("Give zh for Chinese (中文) or en for English.")
}
