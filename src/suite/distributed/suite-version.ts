import { readdirSync, readFileSync, statSync } from "node:fs"
import { dirname, extname, join, relative, resolve, sep } from "node:path"
import manifest from "../../../package.json" with { type: "json" }
import type { Offer } from "../../store/team/members.ts"
import type { CommandAgentDefinition } from "../agents/definition.ts"
import { fingerprint } from "../fingerprint.ts"
import type { Suite } from "../suite.ts"

const RELATIVE_IMPORT = /\b(?:from|import|require)\s*\(?\s*["'](\.\.?(?:\/[^"'\n]*)?)["']/g
const MODULE = /\.[cm]?[jt]sx?$/
const SCRIPT = /\.(?:[cm]?[jt]sx?|py|rb|sh|php|go|java)$/
const ENDINGS = ["", ".ts", ".js", ".mjs", ".tsx", "/index.ts", "/index.js"]

function isFile(path: string): boolean {
  try {
    return statSync(path).isFile()
  } catch {
    return false
  }
}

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
  return scripts.flatMap((one) => (SCRIPT.test(one) && !MODULE.test(one) ? scriptsIn(dirname(one), extname(one)) : one))
}

function commandsOf({ agents }: Suite): [string, CommandAgentDefinition][] {
  return [...agents].flatMap(([name, agent]) =>
    typeof agent === "object" && "command" in agent ? [[name, agent]] : [],
  )
}

/** The agents whose command names no script, so that a worker with other code for them would not be noticed. */
export function agentsWithoutSource(suite: Suite): string[] {
  return commandsOf(suite).flatMap(([name, agent]) => (scriptsOf(agent, suite.file).length === 0 ? name : []))
}

/** The suite's file, the scripts of its commands, and what those import by a relative path. */
export function sourcesOf(suite: Suite): string[] {
  const found = new Set([
    resolve(suite.file),
    ...commandsOf(suite).flatMap(([, agent]) => scriptsOf(agent, suite.file)),
  ])
  for (const path of found) {
    if (!MODULE.test(path)) continue
    for (const [, specifier = ""] of readFileSync(path, "utf8").matchAll(RELATIVE_IMPORT)) {
      const base = resolve(dirname(path), specifier)
      const imported = [...ENDINGS.map((ending) => base + ending), base.replace(/js(x?)$/, "ts$1")].find(isFile)
      if (imported) found.add(imported)
    }
  }
  return [...found]
}

/** Changes when one of the files does, and is quick to take. */
export function stampOf(sources: readonly string[]): string {
  return sources.map((path) => statSync(path, { throwIfNoEntry: false })?.mtimeMs).join()
}

/** The same on any machine that has the same suite, wherever it lies. */
export function offerOf(suite: Suite, sources: readonly string[]): Offer {
  const files = sources.map((path): [string, string] => [
    relative(dirname(suite.file), path).replaceAll(sep, "/"),
    fingerprint(readFileSync(path, "utf8").replaceAll("\r\n", "\n")),
  ])
  const cases = suite.cases.map(({ id, tags, scenario, perturbations }) =>
    fingerprint([id, tags, scenario, perturbations.map((one) => [one.id, one.fingerprint])]),
  )
  const policies = new Set(suite.cases.map(({ standard }) => standard.policy))
  return {
    what: `the suite "${suite.name}"`,
    parts: {
      "the release of nofluke": manifest.version,
      ...Object.fromEntries(files.sort()),
      "the agents": fingerprint([...suite.agents]),
      "the world or the tools": suite.fingerprint,
      "the cases": fingerprint(cases),
      "the policy": fingerprint([...policies].map(({ definition }) => definition)),
    },
  }
}
