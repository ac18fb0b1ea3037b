import { readFileSync } from "node:fs"
import { join } from "node:path"
import type { Command } from "commander"
import ts from "typescript"
import manifest from "../package.json" with { type: "json" }
import { isRecord } from "../src/base/json.ts"
import { createProgram } from "../src/cli/program.ts"
import { createApp } from "../src/server/app.ts"
import { threadsFor } from "../src/server/threads.ts"
import { LIBRARY } from "./entries.ts"

const ROOT = join(import.meta.dirname, "..")
export const SURFACE_FILE = join(ROOT, "test/fixtures/public-surface.txt")

/** A line for each thing that a user's program or file can name. */
export async function publicSurface(): Promise<string[]> {
  const schemas = ["policy", "suite", "config"].flatMap((name) =>
    keysOf(JSON.parse(readFileSync(join(ROOT, `schema/${name}.schema.json`), "utf8"))).map((key) => `${name} ${key}`),
  )
  const paths = Object.keys(manifest.exports).map((path) => `import nofluke${path.slice(1)}`)
  return [...new Set([...paths, ...exported(), ...flagsOf(createProgram()), ...(await routes()), ...schemas])].sort()
}

/** Each export, and the members of each that has some of our own. */
function exported(): string[] {
  const files = Object.values(LIBRARY).map((file) => join(ROOT, file))
  const options = { module: ts.ModuleKind.NodeNext, target: ts.ScriptTarget.ES2023, strict: true }
  const program = ts.createProgram(files, { ...options, allowImportingTsExtensions: true, noEmit: true })
  const checker = program.getTypeChecker()
  const isOurs = (symbol: ts.Symbol): boolean =>
    !symbol.getJsDocTags().some(({ name }) => name === "internal") &&
    (symbol.declarations ?? []).some((one) => !one.getSourceFile().fileName.includes("node_modules"))
  return Object.keys(LIBRARY).flatMap((entry, at) => {
    const module = checker.getSymbolAtLocation(program.getSourceFile(files[at] as string) as ts.SourceFile)
    return (module ? checker.getExportsOfModule(module) : []).flatMap((alias) => {
      const symbol = alias.flags & ts.SymbolFlags.Alias ? checker.getAliasedSymbol(alias) : alias
      const type = checker.getDeclaredTypeOfSymbol(symbol)
      // A compiled policy is only ever passed on.
      const types = alias.name === "Policy" ? [] : type.isUnion() ? type.types : [type]
      const members = types.flatMap((one) => one.getProperties().filter(isOurs))
      const names = members.map(({ name }) => `.${name}`).filter((name) => !/[#@]/.test(name))
      return ["", ...names].map((name) => `export ${entry} ${alias.name}${name}`)
    })
  })
}

function flagsOf(command: Command, above = ""): string[] {
  const name = above + command.name()
  const flags = command.options.flatMap(({ short, long, envVar, argChoices = [] }) => [
    ...[short, long, envVar && `$${envVar}`].filter(Boolean),
    ...argChoices.map((choice) => `${long} ${choice}`),
  ])
  return [
    name,
    ...flags.map((flag) => `${name} ${flag}`),
    ...command.commands.flatMap((one) => flagsOf(one, `${name} `)),
  ]
}

async function routes(): Promise<string[]> {
  // The document is asked for with the server's own token, so no thread starts and no store is opened.
  const token = "t".repeat(16)
  const projects = { usual: undefined as never, own: new Map() }
  const settings = { host: "localhost", port: 0, names: [], token, projects, reread: false, warn() {}, note() {} }
  const headers = { authorization: `Bearer ${token}`, host: "localhost" }
  const app = createApp(settings, threadsFor(projects), undefined as never, undefined as never)
  const answer = await app.request("/api/openapi.json", { headers })
  type Operation = { parameters: { name: string }[]; requestBody?: object; responses: { 200: object } }
  const { paths } = (await answer.json()) as { paths: Record<string, Record<string, Operation>> }
  return Object.entries(paths).flatMap(([path, methods]) =>
    Object.entries(methods).flatMap(([method, { parameters, requestBody, responses }]) =>
      [
        "",
        ...parameters.map(({ name }) => ` ?${name}`),
        ...keysOf(requestBody).map((key) => ` takes ${key}`),
        ...keysOf(responses[200]).map((key) => ` gives ${key}`),
      ].map((part) => `route ${method.toUpperCase()} ${path}${part}`),
    ),
  )
}

/** Every key that a JSON Schema names, each with the key that holds it. The keywords of a schema within it are not ours. */
function keysOf(root: unknown): string[] {
  const seen = new Set<string>()
  const walk = (schema: unknown, holder: string): string[] => {
    if (Array.isArray(schema)) return schema.flatMap((one) => walk(one, holder))
    if (!isRecord(schema) || (isRecord(schema.properties) && "$anchor" in schema.properties)) return []
    const { properties, definitions: _, $ref, ...rest } = schema
    const isNew = typeof $ref === "string" && seen.size < seen.add(holder + $ref).size
    const steps = isNew ? $ref.split("/").slice(1) : undefined
    const target = steps?.reduce((inner, step) => (isRecord(inner) ? inner[step] : undefined), root)
    return [
      ...Object.entries(properties ?? {}).flatMap(([key, inner]) => [holder + key, ...walk(inner, `${key}.`)]),
      ...walk([target, ...Object.values(rest)], holder),
    ]
  }
  return walk(root, "")
}
