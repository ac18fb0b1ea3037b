import { readdirSync, readFileSync, statSync } from "node:fs"
import { dirname, extname, join, relative, resolve, sep } from "node:path"
import manifest from "../../../package.json" with { type: "json" }
import type { Offer } from "../../store/team/members.ts"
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

/**
 * The suite's file, the scripts that its commands name, and what those import by a relative path. A script in another
 * language stands with the scripts beside it.
 */
export function sourcesOf({ file, agents }: Suite): string[] {
  const found = new Set([resolve(file)])
  for (const agent of agents.values()) {
    if (typeof agent === "function" || !("command" in agent)) continue
    const words = typeof agent.command === "string" ? agent.command.split(/[\s"']+/) : agent.command
    const paths = words
      .filter((word) => SCRIPT.test(word))
      .map((word) => resolve(dirname(file), agent.cwd ?? ".", word))
    for (const script of paths.filter(isFile)) {
      const beside = MODULE.test(script) ? [] : readdirSync(dirname(script)).map((name) => join(dirname(script), name))
      for (const path of [script, ...beside]) if (extname(path) === extname(script) && isFile(path)) found.add(path)
    }
  }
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
