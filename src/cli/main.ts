#!/usr/bin/env node
import { CommanderError } from "commander"
import { InputError } from "../base/input-error.ts"
import { EXIT } from "./exit-code.ts"
import { createProgram } from "./program.ts"

// `nofluke … | head` closes the pipe early. The work goes on, so that the exit code still tells the truth.
for (const stream of [process.stdout, process.stderr]) {
  stream.on("error", (error: NodeJS.ErrnoException) => {
    if (error.code !== "EPIPE") throw error
  })
}

try {
  await createProgram().parseAsync()
} catch (error) {
  const helped = error instanceof CommanderError && error.exitCode === 0
  process.exitCode = helped ? EXIT.passed : EXIT.badInput
  if (!(error instanceof CommanderError)) {
    const { printError } = await import("./messages.ts")
    printError(
      error instanceof InputError ? error.message : `nofluke failed unexpectedly.\n${(error as Error)?.stack ?? error}`,
    )
  }
}

// A timer or a socket that a user's code left open must not keep a finished command alive.
await Promise.all([process.stdout, process.stderr].map((stream) => new Promise((done) => stream.write("", done))))
process.exit()
