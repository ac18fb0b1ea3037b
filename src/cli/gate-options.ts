import { type Command, InvalidArgumentError, Option } from "commander"
import { InputError } from "../base/input-error.ts"
import type { GateOptions } from "../grade/gate.ts"
import { once, wholeNumber } from "./option-values.ts"

/** Where two evaluations are the arguments, as for `compare`, there is no `--baseline`. */
export function withGate(command: Command): Command {
  if (command.name() !== "compare") {
    command.option("--baseline <file|id>", "fail only on what got worse than this --json report or evaluation", once)
  }
  const levels = "high: any broken rule fails (default); standard: the process may not get worse; explore: outcome only"
  return command
    .addOption(new Option("--risk <level>", levels).choices(["high", "standard", "explore"]))
    .option("--min-clean-pass-rate <share>", "allow failures down to this clean pass rate, such as 90%", share)
    .option("--min-pass-hat-k <share>", "allow failures down to this pass^k", share)
    .option("--k <trials>", "the k of --min-pass-hat-k (default: all the trials)", wholeNumber(1, 100))
    .option("--max-unscored <share>", "allow this share of runs to be unscored, and fail above it", share)
}

export function gateOptionsOf({ risk, minCleanPassRate, minPassHatK, k, maxUnscored }: GateOptions): GateOptions {
  if (k !== undefined && minPassHatK === undefined) {
    throw new InputError("--k is the k of --min-pass-hat-k, which was not given.")
  }
  const options = { risk, minCleanPassRate, minPassHatK, k, maxUnscored }
  return Object.fromEntries(Object.entries(options).filter(([, value]) => value !== undefined))
}

function share(text: string): number {
  const [, digits, percent] = /^\s*(\d+\.?\d*|\.\d+)\s*([%％])?\s*$/.exec(text) ?? []
  const value = Number(percent ? `${digits}e-2` : digits)
  if (value <= 1) return value
  throw new InvalidArgumentError("Give a share from 0 to 1 or a percentage, such as 0.9 or 90%.")
}
