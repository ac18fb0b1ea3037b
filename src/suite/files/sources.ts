import { hash } from "node:crypto"
import { readdirSync, readFileSync } from "node:fs"
import { basename, dirname, extname, join, relative, resolve, sep } from "node:path"
import type { CommandAgentDefinition } from "../agents/definition.ts"
import { hostedSuite } from "../python/suite-document.ts"
import type { Suite } from "../suite.ts"
import { isFile } from "./walk.ts"

/** A text in quotes that could be a path. */
const QUOTED = /["'`]([^"'`\s]{1,200})["'`]/g
const WRITES = /(?:(?:append|write)File(?:Sync)?|createWriteStream|FileHandler)\(\s*(?:new URL\(|join\([^()]*)?$/
const WRITE_MODE = /^\s*,\s*(?:mode\s*=\s*)?["'][wax]b?\+?["']|^\)\.write_(?:text|bytes)/
const APPENDS = /\bappendFile|^\s*,\s*(?:mode\s*=\s*)?["']ab?["']/
const READS = /(?:readFile(?:Sync)?|\bopen|\bPath)\(\s*(?:new URL\(|join\([^()]*)?$/

const RELATIVE_IMPORT = /\b(?:from|import|require)\s*\(?\s*["'](\.\.?(?:\/[^"'\n]*)?)["']/g
export const JAVASCRIPT = /\.[cm]?[jt]sx?$/
export const SCRIPT = /\.(?:[cm]?[jt]sx?|py|rb|sh|php|go|java)$/
const ENDINGS = ["", ".ts", ".js", ".mjs", ".tsx", "/index.ts", "/index.js"]

/** The scripts beside one, and those in the Python packages there. */
function scriptsIn(folder: string, ending: string): string[] {
  return readdirSync(folder).flatMap((name) => {
    const path = join(folder, name)
    if (isFile(path)) return extname(name) === ending ? path : []
    return isFile(join(path, "__init__.py")) ? scriptsIn(path, ending) : []
  })
}

/** What a command runs, as far as its words tell. The imports of JavaScript are followed later. */
function scriptsOf({ command, cwd = "." }: CommandAgentDefinition, suiteFile: string): string[] {
  const words = typeof command === "string" ? command.split(/[\s"']+/) : command
  const named = words.flatMap((word, at) => {
    const module = word.replaceAll(".", "/")
    if (words[at - 1] === "-m") return [`${module}.py`, `${module}/__main__.py`]
    return SCRIPT.test(word) || (at === 0 && word.startsWith("./")) ? word : []
  })
  const scripts = named.map((name) => resolve(dirname(suiteFile), cwd, name)).filter(isFile)
  return scripts.flatMap((one) =>
    SCRIPT.test(one) && !JAVASCRIPT.test(one) ? scriptsIn(dirname(one), extname(one)) : one,
  )
}

export function commandsOf({ agents }: Suite): [string, CommandAgentDefinition][] {
  return [...agents].flatMap(([name, agent]) =>
    typeof agent === "object" && "command" in agent ? [[name, agent]] : [],
  )
}

/** Whether the agent's command names no script, so that a worker with other code for it would not be noticed. */
export function lacksSource(suite: Suite, agent: string): boolean {
  return commandsOf(suite).some(([name, command]) => name === agent && scriptsOf(command, suite.file).length === 0)
}

/** The suite's file, the scripts of its commands, and what those import that is no installed package. */
export function sourcesOf(suite: Suite): string[] {
  const scripts = commandsOf(suite).flatMap(([, agent]) => scriptsOf(agent, suite.file))
  const found = new Set([resolve(suite.file), ...scripts, ...(hostedSuite(suite.file)?.modules ?? [])])
  for (const path of found) {
    if (!JAVASCRIPT.test(path)) continue
    for (const [, specifier = ""] of readFileSync(path, "utf8").matchAll(RELATIVE_IMPORT)) {
      const base = resolve(dirname(path), specifier)
      const imported = [...ENDINGS.map((ending) => base + ending), base.replace(/js(x?)$/, "ts$1")].find(isFile)
      if (imported) found.add(imported)
    }
  }
  return [...found]
}

/** The texts in a script that could be paths, each with what the code seems to do with it. */
export function pathsIn(code: string): { path: string; use?: "read" | "write" | "append" }[] {
  return [...code.matchAll(QUOTED)].map(({ 0: quoted, 1: path = "", index }) => {
    const before = code.slice(Math.max(0, index - 60), index)
    const after = code.slice(index + quoted.length, index + quoted.length + 20)
    const writes = WRITES.test(before) || WRITE_MODE.test(after)
    if (writes) return { path, use: APPENDS.test(before) || APPENDS.test(after) ? "append" : "write" }
    return { path, use: READS.test(before) ? "read" : undefined }
  })
}

/** The files beside the sources that they read by name and never write, such as a prompt. */
export function filesReadBy(sources: readonly string[]): string[] {
  const named = sources.flatMap((source) =>
    pathsIn(readFileSync(source, "utf8")).map((one) => ({ ...one, folder: dirname(source) })),
  )
  const otherwiseUsed = new Set(named.flatMap(({ path, use }) => (use === "read" ? [] : basename(path))))
  return named
    .filter(({ path }) => !otherwiseUsed.has(basename(path)) && !/^(?:[/~]|\.env)/.test(path))
    .map(({ folder, path }) => resolve(folder, path))
    .filter(isFile)
}

/** The same on any machine, wherever the suite lies. */
export function pathFromSuite(path: string, suite: Suite): string {
  return relative(dirname(suite.file), path).replaceAll(sep, "/")
}

/** The same whichever line ends a checkout has. */
export function fileDigest(content: Buffer): string {
  return hash("sha256", content.toString("latin1").replaceAll("\r\n", "\n"), "base64url").slice(0, 16)
}
