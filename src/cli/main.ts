#!/usr/bin/env node
import { CommanderError } from "commander"
import { InputError } from "../base/input-error.ts"
import { EXIT } from "./exit-code.ts"
import { createProgram } from "./program.ts"
import { flushStandardStreams, watchStandardStreams } from "./standard-streams.ts"

watchStandardStreams()

// Compose and CI set a variable that has no value to nothing. An empty NOFLUKE_STORE stays a mistake.
for (const name of ["NOFLUKE_PROJECT", "NOFLUKE_QUEUE"]) if (process.env[name] === "") delete process.env[name]

try {
  await createProgram().parseAsync()
} catch (error) {
  const helped = error instanceof CommanderError && error.exitCode === 0
  process.exitCode = helped ? EXIT.passed : EXIT.badInput
  const isPrinted = helped || (error instanceof CommanderError && error.code === "commander.help")
  if (!isPrinted) {
    // Only now, as the redactor would slow down --help.
    const { printError, printNote } = await import("./messages.ts")
    if (error instanceof CommanderError) printNote(error.message)
    else if (error instanceof InputError) printError(error.message)
    else printError(`nofluke failed unexpectedly.\n${(error as Error)?.stack ?? error}`)
  }
}

// A timer or a socket that a user's code left open must not keep a finished command alive.
await flushStandardStreams()
process.exit()
