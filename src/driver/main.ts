import { Console } from "node:console"
import { type Asked, Channel } from "../channel/channel.ts"
import { chooseLanguage } from "../messages/language.ts"
import { localeLanguage } from "../messages/locale.ts"

type Methods = Record<string, (params: never, asked: Asked) => unknown>

/** The method `guard.call` is the export `call` of `guard.ts`. Each file is loaded when it is first asked for. */
const FILES: Record<string, () => Promise<unknown>> = {
  guard: () => import("./guard.ts"),
  library: () => import("./library.ts"),
  suites: () => import("./suites.ts"),
  turn: () => import("../suite/python/turn.ts"),
}

const loaded = new Map<string, Promise<unknown>>()

async function serve(method: string, params: never, asked: Asked): Promise<unknown> {
  const [file = "", name = ""] = method.split(".")
  if (!loaded.has(file)) loaded.set(file, FILES[file]?.() ?? Promise.resolve({}))
  const run = ((await loaded.get(file)) as Methods)[name]
  if (!run) throw new Error(`The driver has no method "${method}".`)
  return run(params, asked)
}

// Standard output is the channel, so a user's module must not print into it.
globalThis.console = new Console(process.stderr)
await chooseLanguage(localeLanguage(process.env))
await new Channel(process.stdin, process.stdout, serve).ended
// The pipe closes however Python ends, so no process is left behind.
process.exit()
