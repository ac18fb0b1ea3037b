// The names that the manual and the examples show are the public contract, so each must exist.
import { existsSync, readFileSync } from "node:fs"
import { join } from "node:path"
import { parse as parseCode } from "@babel/parser"
import { Validator } from "@cfworker/json-schema"
import { Help } from "commander"
import { expect, test } from "vitest"
import { parse } from "yaml"
import manifest from "../../package.json" with { type: "json" }
import { LIBRARY } from "../../scripts/entries.ts"
import { programFor } from "../../src/cli/program.ts"
import { ROOT } from "../support/cli.ts"
import { PAGES, within } from "../support/manual.ts"
import { serve } from "../support/server.ts"

const read = (file) => readFileSync(join(ROOT, file), "utf8")
const MANUAL = PAGES.filter((page) => !/CONTRIBUTING|architecture|benchmarks/.test(page))
const TEXT = [...MANUAL, ...within("examples", /\.(?:ts|py)$/)].map(read).join("\n")
const PROSE = MANUAL.map((page) => read(page).replace(/^```[\s\S]*?^```/gm, "")).join("\n")
const quotedIn = (text) => [...text.matchAll(/`([^`\n]+)`/g)].map(([, code]) => code)
const found = (text, pattern) => [...text.matchAll(pattern)]

/** `least` shows that the names were found at all. */
function expectAll(names, least, exists) {
  expect(names.length).toBeGreaterThanOrEqual(least)
  expect([...new Set(names)].filter((name) => !exists(name))).toEqual([])
}

function exportsOf(path) {
  const entry = /^\.\/dist\/(.*)\.js$/.exec(manifest.exports[path.replace("nofluke", ".")])?.[1]
  const { body } = parseCode(read(LIBRARY[entry]), { sourceType: "module", plugins: ["typescript"] }).program
  return body
    .filter(({ type }) => type === "ExportNamedDeclaration")
    .flatMap(({ specifiers, declaration }) =>
      declaration
        ? (declaration.declarations ?? [declaration]).map(({ id }) => id)
        : specifiers.map((one) => one.exported),
    )
    .map(({ name }) => name)
}

test("every import that the docs show is exported", () => {
  const imported = found(TEXT, /import (?:type )?\{([^}]*)\} from "(nofluke[^"]*)"/g).flatMap(([, names, path]) =>
    found(names, /(\w+)\s*(?:,|$)/g).map(([, name]) => [path, name]),
  )
  const listed = found(PROSE, /^\| `(nofluke\/\S+)` +\| `(\w+)`/gm).map(([, path, name]) => [path, name])
  expectAll([...imported, ...listed], 30, ([path, name]) => exportsOf(path).includes(name))
  const paths = found(TEXT, /["`]nofluke(\/(?:guard[a-z/-]*|vitest|\w+\.schema\.json))["`]/g).map(
    ([, path]) => `.${path}`,
  )
  expectAll(paths, 5, (path) => existsSync(join(ROOT, manifest.exports[path] ?? "none")))
})

test("every command and flag that the docs name is taken, and --help lists each command as it is declared", async () => {
  const listing = await programFor([])
  const flags = new Map()
  for (const listed of listing.commands) {
    const command = (await programFor([listed.name()])).commands.find((one) => one.name() === listed.name())
    expect(listing.createHelp().subcommandTerm(listed)).toBe(new Help().subcommandTerm(command))
    flags.set(
      command.name(),
      [command, ...command.commands].flatMap(({ options }) => options.map(({ long }) => long)),
    )
  }
  const flagsIn = (code) => code.split(" ").filter((word) => /^--\w/.test(word) && word !== "--help")
  const quoted = quotedIn(PROSE)
  const lines = quoted.filter((code) => /^nofluke [a-z]/.test(code))
  expectAll(lines, 20, (line) => {
    const own = flags.get(line.split(" ")[1])
    return own && flagsIn(line).every((flag) => own.includes(flag))
  })
  const all = [...flags.values()].flat()
  const alone = quoted.filter((code) => code.startsWith("--")).flatMap(flagsIn)
  const plugin = read("python/src/nofluke/_pytest/plugin.py")
  const ofNodeOrPytest = /^--(?:lf|ff|max-old-space-size=N|use-\w+-ca)$/
  expectAll(
    alone,
    100,
    (flag) => all.includes(flag) || plugin.includes(`"${flag.split("=")[0]}"`) || ofNodeOrPytest.test(flag),
  )
})

test("every route that the docs name is served, with its parameters", async () => {
  const server = await serve()
  const { paths } = await server.get("/api/openapi.json")
  const byShape = new Map(Object.entries(paths).map(([path, methods]) => [path.replace(/\{\w+\}/, "ID"), methods]))
  const guard = found(read("docs/guard-http.md"), /^\| Name .*\n(?:\|.*\n)+/gm).flatMap(([table]) =>
    firstColumn(table).map((name) => `POST /api/guard/${name}`),
  )
  const routes = quotedIn(PROSE).filter((code) => /^(?:GET|POST|DELETE) \/api\/(?!openapi)/.test(code))
  expectAll([...routes, ...guard], 25, (route) => {
    const [method, path, query] = route.replace(":id", "ID").split(/[ ?]/)
    const operation = byShape.get(path)?.[method.toLowerCase()]
    const taken = (operation?.parameters ?? []).map(({ name }) => name)
    return operation && [...new URLSearchParams(query).keys()].every((name) => taken.includes(name))
  })
  for (const path of ["/healthz", "/readyz", "/metrics"]) expect((await server.request(path)).status).toBe(200)
})

const firstColumn = (table) => table.split("\n").flatMap((row) => quotedIn(row.split("|")[1] ?? ""))

test("every key that the docs list, and every example in YAML, fits a schema", () => {
  const schemas = ["policy", "suite", "config"].map((name) => read(`schema/${name}.schema.json`))
  const known = new Set()
  const note = (key, value) => {
    if (key === "properties") for (const name of Object.keys(value)) known.add(name)
    return value
  }
  for (const schema of schemas) JSON.parse(schema, note)
  // These two pages list the keys of a keyboard, and of the price file, which has no schema.
  const pages = MANUAL.filter((page) => !/pages|cost/.test(page)).map(read)
  const tables = found(pages.join("\n"), /^\| Key .*\n(?:\|.*\n)+/gm)
  expectAll(
    tables.flatMap(([table]) => firstColumn(table)),
    100,
    (key) => known.has(key),
  )
  const validators = schemas.map((schema) => new Validator(JSON.parse(schema), "7"))
  expectAll(within("examples", /\.yaml$/), 9, (file) => validators.some((one) => one.validate(parse(read(file))).valid))
})
