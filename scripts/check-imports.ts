import { readdirSync, readFileSync } from "node:fs"
import { dirname, join, relative, sep } from "node:path"
import ts from "typescript"

/** A folder may import only those after it. */
const ORDER =
  "cli server monitor learn suite report guard sources queue store judge redaction grade stats policy run base".split(
    " ",
  )

/** These do no I/O, so they may import only libraries that do none. */
const PURE = new Set(["grade", "stats", "policy", "run", "base"])
const PURE_LIBRARIES = new Set([
  "@cfworker/json-schema",
  "@marcbachmann/cel-js",
  "fastest-levenshtein",
  "node:vm",
  "re2js",
  "yaml",
  "zod",
])

const root = process.argv[2] ?? "src"
const folderOf = (path: string): string => relative(root, path).split(sep)[0] ?? ""

function breachOf(file: string, specifier: string): string | undefined {
  const from = folderOf(file)
  if (!specifier.startsWith(".")) {
    return PURE.has(from) && !PURE_LIBRARIES.has(specifier)
      ? `${from}/ does no I/O, but imports ${specifier}`
      : undefined
  }
  if (specifier.endsWith("/package.json")) return undefined
  const to = folderOf(join(dirname(file), specifier))
  return ORDER.indexOf(to) < ORDER.indexOf(from) ? `${from}/ may not import ${to}, which is above it` : undefined
}

const files = readdirSync(root, { recursive: true, encoding: "utf8" })
  .filter((name) => /\.tsx?$/.test(name) && name.includes(sep) && !/\.test\.|\b(?:testing|fixtures)\b/.test(name))
  .map((name) => join(root, name))

const breaches = files.flatMap((file) => {
  if (!ORDER.includes(folderOf(file))) return [`${file}: its folder has no place in the order of imports`]
  const { importedFiles } = ts.preProcessFile(readFileSync(file, "utf8"), true, true)
  return importedFiles.flatMap(({ fileName }) => breachOf(file, fileName) ?? []).map((breach) => `${file}: ${breach}`)
})

console.log(breaches.length > 0 ? breaches.join("\n") : `Imports point down in all ${files.length} files.`)
process.exitCode = breaches.length > 0 || files.length === 0 ? 1 : 0
