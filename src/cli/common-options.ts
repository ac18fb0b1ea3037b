import { once } from "./option-values.ts"

export const PRICES = ["--prices <file>", "your own prices for models, in any currency", once] as const
export const CONFIG = [
  "--config <file>",
  "the project's config (default: nofluke.yaml, if there is one)",
  once,
] as const
export const JSON_FLAG = ["--json", "print JSON in place of the terminal report"] as const
export const SUITES = [
  "[suites...]",
  "files or folders (default: every *.eval.ts, .js, .mjs or .yaml under this folder)",
] as const
