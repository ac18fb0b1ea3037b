import { existsSync, readdirSync, readFileSync } from "node:fs"
import { dirname, join, relative, sep } from "node:path"
import ts from "typescript"

/** A folder of `src/` may import only those after it. */
const ORDER =
  `cli driver server library monitor audit suggest regressions labels suite evaluation report guard config formats telemetry
  transcript channel queue store judge redaction grade stats policy messages run base`.split(/\s+/)

/** These do no I/O, so they may import only libraries that do none. */
const PURE = new Set(ORDER.slice(ORDER.indexOf("grade")))
const PURE_LIBRARIES = new Set([
  "@cfworker/json-schema",
  "@marcbachmann/cel-js",
  "fastest-levenshtein",
  "node:crypto",
  "node:vm",
  "re2js",
  "yaml",
  "zod",
])

/** The app may run the code of these folders. Of any other it may import only the types of `CONTRACT`. */
const FOR_THE_APP = new Set(["stats", "messages", "run", "base"])
const CONTRACT = "src/server/contract.ts"

interface Import {
  /** A file, from the root, or else a library. */
  target: string
  isFile: boolean
  typesOnly: boolean
}

const root = process.argv[2] ?? "."
const folderOf = (file: string): string => file.split("/")[1] ?? ""
const portable = (path: string): string => path.replaceAll(sep, "/")

function filesIn(folder: string): string[] {
  if (!existsSync(join(root, folder))) return []
  return readdirSync(join(root, folder), { recursive: true, encoding: "utf8" })
    .map((name) => `${folder}/${portable(name)}`)
    .filter((name) => /\.tsx?$/.test(name) && !/\.test\.|\/(?:testing|fixtures|node_modules)\//.test(name))
}

function importsOf(file: string): Import[] {
  const source = readFileSync(join(root, file), "utf8")
  return ts.preProcessFile(source, true, true).importedFiles.flatMap(({ fileName, pos }) => {
    if (fileName.endsWith("/package.json")) return []
    const isFile = fileName.startsWith(".")
    const target = isFile ? portable(relative(".", join(dirname(file), fileName))) : fileName
    return { target, isFile, typesOnly: source.startsWith("import type ", source.lastIndexOf("import", pos)) }
  })
}

function sourceBreach(from: string, { target, isFile }: Import): string | undefined {
  if (!isFile) {
    return PURE.has(from) && !PURE_LIBRARIES.has(target) ? `${from}/ does no I/O, but imports ${target}` : undefined
  }
  const to = target.startsWith("src/") ? folderOf(target) : target
  return ORDER.indexOf(to) < ORDER.indexOf(from) ? `${from}/ may not import ${to}, which is above it` : undefined
}

function appBreach({ target, typesOnly }: Import): string | undefined {
  if (!target.startsWith("src/") || FOR_THE_APP.has(folderOf(target))) return undefined
  return target === CONTRACT && typesOnly ? undefined : `the app may not import ${target}`
}

function breachesOf(file: string, imports: Import[]): string[] {
  if (file.startsWith("web/")) return imports.flatMap((one) => appBreach(one) ?? [])
  const isEntryPoint = file.split("/").length === 2
  if (isEntryPoint) return []
  if (!ORDER.includes(folderOf(file))) return ["its folder has no place in the order of imports"]
  return imports.flatMap((one) => sourceBreach(folderOf(file), one) ?? [])
}

/** Imports of types count too: a cycle of them still means that two files are one job. */
function cyclesIn(graph: Map<string, Import[]>): string[] {
  const cycles: string[] = []
  const done = new Set<string>()
  const visit = (file: string, path: string[]): void => {
    if (path.includes(file)) cycles.push(`A cycle: ${[...path.slice(path.indexOf(file)), file].join(" > ")}`)
    if (path.includes(file) || done.has(file)) return
    for (const target of new Set(graph.get(file)?.map((one) => one.target))) visit(target, [...path, file])
    done.add(file)
  }
  for (const file of graph.keys()) visit(file, [])
  return cycles
}

const graph = new Map([...filesIn("src"), ...filesIn("web")].map((file) => [file, importsOf(file)]))
const faults = [
  ...[...graph].flatMap(([file, imports]) => breachesOf(file, imports).map((breach) => `${file}: ${breach}`)),
  ...cyclesIn(graph),
]

console.log(faults.length > 0 ? faults.join("\n") : `Imports point down, with no cycle, in all ${graph.size} files.`)
process.exitCode = faults.length > 0 || graph.size === 0 ? 1 : 0
