import { type Command, Option } from "commander"
import { CONFIG } from "./common-options.ts"
import { once, wholeNumber } from "./option-values.ts"

export function withJudge(command: Command): Command {
  const when = "needed: where it can change the verdict (default); always; labelled: only runs that have labels"
  return command
    .option("--judge <model>", "the model that answers rubrics, such as openai/gpt-4.1-mini", once)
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
