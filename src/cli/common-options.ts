import { Option } from "commander"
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

export function storeOption(keeps = "where everything is kept"): Option {
  return new Option("--store <place>", `a folder or a postgres:// URL, ${keeps}`)
    .default(".nofluke")
    .env("NOFLUKE_STORE")
}

export function projectOption(): Option {
  return new Option("--project <name>", 'a project of the store (default: "default")').env("NOFLUKE_PROJECT")
}

export function queueOption(): Option {
  return new Option("--queue <url>", "a redis:// URL for the queue (default: in the store's PostgreSQL)").env(
    "NOFLUKE_QUEUE",
  )
}
