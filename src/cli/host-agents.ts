import { Console } from "node:console"
import { messageOf } from "../base/errors.ts"
import { bilingual } from "../messages/language.ts"
import { currentTrial, runErrorOf } from "../suite/trial/trial.ts"
import { EXIT } from "./exit.ts"
import { printError, printWarning } from "./messages.ts"

const w = bilingual({
  cutShort: [
    "The process ended before the trials did, as when an agent calls process.exit. eval --resume goes on from there.",
    "试次还没跑完，进程就退出了，例如智能体调用了 process.exit。可用 eval --resume 接着运行。",
  ],
  stray: [
    (error: string) => `Code outside any trial threw an error: ${error}`,
    (error) => `试次之外的代码抛出了错误：${error}`,
  ],
})

/** Runs work that holds users' code, so that none of it can spoil the report or end the command with a pass. */
export async function hostingAgents<T>(work: () => Promise<T>, whenCutShort = w.cutShort): Promise<T> {
  const { write } = process.stdout
  process.stdout.write = process.stderr.write.bind(process.stderr)
  globalThis.console = new Console(process.stderr)

  const stray = (error: unknown): void => {
    const trial = currentTrial.getStore()
    if (trial && !trial.over) trial.end(runErrorOf(error))
    else if (!trial) printWarning(w.stray(messageOf(error)))
  }
  process.on("uncaughtException", stray).on("unhandledRejection", stray)
  const cutShort = (): void => {
    printError(whenCutShort)
    process.exitCode = EXIT.undecided
  }
  process.on("exit", cutShort)
  try {
    return await work()
  } finally {
    process.off("exit", cutShort)
    process.stdout.write = write
  }
}
