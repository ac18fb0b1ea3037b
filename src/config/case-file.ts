import { distance } from "fastest-levenshtein"
import { InputError, messageOf } from "../base/errors.ts"
import { isRecord, parseIfJson, quoteLongIntegers } from "../base/json.ts"
import type { Message } from "../base/message.ts"
import { type Locate, refuseMistakes } from "../base/mistakes.ts"
import { parseYaml } from "../base/parse-yaml.ts"
import { fileBytes, fileProblemOf } from "../formats/io/files.ts"
import { jsonValues } from "../formats/io/json-values.ts"
import { firstRowOf, otherHeaders, readTables, type Sheet, type Table, type TableRow } from "../formats/io/table.ts"
import { decoderFor, openFile, wholeText } from "../formats/io/text.ts"
import { text as english } from "../messages/message.ts"
import { MAX_YAML, YAML_TOO_LARGE } from "../transcript/limits.ts"
import { BadRecord, badRecord, problemAt, problemOf, type ReadProblem } from "../transcript/read-event.ts"
import { describe, foldWord } from "../transcript/values/pick.ts"
import { evalsetCases } from "./evalset-cases.ts"

interface CaseFile {
  /** As written: the suite checks their shape. */
  cases: unknown[]
  /** For a path that starts with a case's index, such as `cases.csv:7`. */
  locate: Locate
  /** For the sheets that were skipped. */
  warnings?: Message[]
}

type Lines = { entries: { value: unknown; where: string }[]; problems: ReadProblem[] }

/** Reads JSONL, JSON, YAML, CSV, TSV or a workbook. Any broken line throws, as a suite with a case missing must not run. */
export async function readCases(path: string, options: { encoding?: string } = {}): Promise<CaseFile> {
  const { text, isJson, sheets } = await readContent(path, options.encoding)
  const file = /\.ya?ml$/i.test(path)
    ? fromYaml(text, path)
    : isJson
      ? await fromJson(text, path)
      : await fromSheets(sheets, path)
  if (file.cases.length === 0) throw new InputError(`${path}  The file holds no cases.`)
  return file
}

async function readContent(
  path: string,
  encoding?: string,
): Promise<{ text: string; isJson: boolean; sheets: Sheet[] }> {
  try {
    decoderFor(encoding, true)
    const file = await openFile(path, fileBytes(path), encoding)
    if (!file) throw badRecord("file_empty", {})
    if (file.kind === "workbook") return { text: "", isJson: false, sheets: file.sheets }
    const text = await wholeText(file.chunks)
    return { text, isJson: file.kind === "json", sheets: [{ name: path, content: text }] }
  } catch (error) {
    const { code, values } = fileProblemOf(path, error)
    throw new InputError(`${path}  ${english({ code, values: { ...values, inSuite: true } })}`)
  }
}

function fromYaml(text: string, path: string): CaseFile {
  if (text.length > MAX_YAML) throw new InputError(`${path}  ${YAML_TOO_LARGE} A JSONL file may be far larger.`)
  const { value, locate } = parseYaml(text, path)
  return listIn(value, locate)
}

function listIn(value: unknown, locate: Locate): CaseFile {
  if (Array.isArray(value)) return { cases: value, locate }
  if (!isRecord(value) || !Array.isArray(value.cases)) {
    throw new InputError(
      `${locate([])}  The file must hold a list of cases, or "cases" with one, but it holds ${describe(value ?? undefined)}.`,
    )
  }
  const strays = Object.keys(value).filter((key) => key !== "cases" && key !== "$schema")
  refuseMistakes(
    strays.map((key) => ({ path: [key], message: `A case file holds only "cases". Put "${key}" in the suite.` })),
    locate,
  )
  return { cases: value.cases, locate: (inner) => locate(["cases", ...inner]) }
}

async function fromJson(text: string, path: string): Promise<CaseFile> {
  async function* whole(): AsyncIterable<string> {
    yield quoteLongIntegers(text)
  }
  const entries: Lines["entries"] = []
  const problems: ReadProblem[] = []
  for await (const entry of jsonValues(whole())) {
    if ("error" in entry) problems.push(problemAt(`${path}:${entry.line}`, entry.error))
    else entries.push({ value: entry.value, where: `${path}:${entry.line ?? 1}` })
  }
  const only = entries.length === 1 && problems.length === 0 ? entries[0]?.value : undefined
  const evalset = evalsetCases(only, path)
  if (evalset) return { cases: evalset, locate: ([at]) => (typeof at === "number" ? `${path}, case ${at + 1}` : path) }
  if (!Array.isArray(only) && !(isRecord(only) && "cases" in only)) return byLine({ entries, problems }, path)

  // YAML's parser knows the lines but is far slower, so it reads the document only when a place is asked for.
  let lines: Locate | undefined
  const locate: Locate = (inner) => {
    try {
      lines ??= text.length > MAX_YAML ? () => path : parseYaml(text, path).locate
    } catch {
      lines = () => path
    }
    return lines(inner)
  }
  return listIn(only, locate)
}

function byLine({ entries, problems }: Lines, path: string): CaseFile {
  if (problems.length > 0) throw new InputError(problems.map(({ where, message }) => `${where}  ${message}`).join("\n"))
  const places = entries.map(({ where }) => where)
  return {
    cases: entries.map(({ value }) => value),
    locate: ([index]) => (typeof index === "number" ? places[index] : undefined) ?? path,
  }
}

const JSON_KEYS = ["vars", "turns", "world", "goals", "rules", "perturb", "context", "confirm", "user"] as const
type Key = "id" | "input" | "description" | "tags" | "requirements" | (typeof JSON_KEYS)[number]

const COLUMNS = {
  id: "id case_id test_id case 编号 用例编号 用例id 編號".split(" "),
  input: "input prompt question query message user_input user_message 输入 用户输入 问题 提问 輸入 問題".split(" "),
  description: ["description"],
  tags: "tags tag 标签 標籤".split(" "),
  requirements: ["requirements"],
  ...Object.fromEntries(JSON_KEYS.map((key) => [key, [key]])),
} as Record<Key, string[]>

/** Ordinary words that happen to be one letter from a key. */
const NOT_SLIPS = new Set(["word", "words", "roles", "cars", "bars", "bags", "content", "contest", "conform"])
const VAR_PREFIX = /^vars\./i

async function fromSheets(sheets: readonly Sheet[], path: string): Promise<CaseFile> {
  const headedBy = (keys: readonly Key[]) =>
    readTables(
      sheets,
      { columns: COLUMNS, isHeader: (fields) => keys.some((key) => fields.has(key)), needsOther: () => true },
      keys.slice(0, 1),
    )
  const withInput = await headedBy(["input", "turns"])
  // A table may hold only ids and vars, where the suite gives the input.
  const { tables, warnings } = withInput.tables.length > 0 ? withInput : await headedBy(["id"])
  if (tables.length === 0) {
    const first = describe(firstRowOf(sheets[0]))
    throw new InputError(`${path}  No row names an "input", "turns" or "id" column. The first row is ${first}.`)
  }
  const read = tables.map(casesFromTable)
  const lines = { entries: read.flatMap(({ entries }) => entries), problems: read.flatMap(({ problems }) => problems) }
  return { ...byLine(lines, path), warnings }
}

/** A column that is not a key of a case is a var, whose value is text. */
function casesFromTable(table: Table<Key>): Lines {
  const problems = headerMistakes(table).map((mistake) => problemOf(table.name, new InputError(mistake)))
  if (problems.length > 0) return { entries: [], problems }
  const entries = table.rows.flatMap((row) => {
    const where = `${table.name}:${row.line}`
    try {
      return [{ value: caseOf(row, table), where }]
    } catch (error) {
      problems.push(problemOf(where, error))
      return []
    }
  })
  return { entries, problems: [...problems, ...table.problems] }
}

/** Lower case with "_" for spaces, so that "Order ID", "ORDER_ID" and "vars.order_id" are one var. camelCase stays. */
function varName(header: string): string {
  const name = header.normalize("NFKC").replace(VAR_PREFIX, "").trim()
  return /^[a-z][a-zA-Z\d]*$/.test(name) ? name : name.toLowerCase().replace(/[\s-]+/g, "_")
}

function headerMistakes(table: Table<Key>): string[] {
  const { fields } = table
  const seen = new Map<string, string>()
  return otherHeaders(table).flatMap((header) => {
    const name = varName(header)
    const twin = seen.get(name) ?? [...fields.values()].find((one) => foldWord(one) === foldWord(header))
    seen.set(name, header)
    if (twin !== undefined) return [`The columns "${twin}" and "${header}" have the same name. Rename one.`]
    const meant = (Object.keys(COLUMNS) as Key[]).find((key) => !fields.has(key) && isSlip(foldWord(header), key))
    return meant
      ? [`The column "${header}" is not known. Did you mean "${meant}"? For a var, write "vars.${name}".`]
      : []
  })
}

/** A plural, one wrong letter, or two letters swapped. Any looser, and `total` or `order` would be refused. */
function isSlip(word: string, key: string): boolean {
  if (word === `${key}s` || (key === "perturb" && word.startsWith(key))) return true
  if (key === "id" || NOT_SLIPS.has(word)) return false
  const edits = distance(word, key)
  return edits === 1 || (edits === 2 && [...word].sort().join() === [...key].sort().join())
}

function caseOf({ values, others, broken }: TableRow<Key>, { headers, fields }: Table<Key>): Record<string, unknown> {
  if (broken) throw new BadRecord(broken)
  if ((fields.has("input") || fields.has("turns")) && !(values.input ?? values.turns ?? values.user)) {
    throw new InputError("The row has no input. Fill it in, or remove the row if it is a note or a total.")
  }
  const one: Record<string, unknown> = {}
  for (const [key, cell] of Object.entries(values)) one[key] = cellValue(key as Key, cell)
  const vars = Object.entries(others).flatMap(([header, cell]): [string, string][] => {
    if (!headers.includes(header)) throw new InputError(`There is ${describe(cell)} in ${header}, which has no header.`)
    const expected = expectedInCell(foldWord(header), cell)
    if (!expected) return [[varName(header), cell]]
    one.expected = { ...(one.expected as object), ...expected }
    return []
  })
  if (vars.length === 0) return one
  const written = one.vars ?? {}
  if (!isRecord(written)) throw new InputError(`The "vars" cell must be a JSON object, but it is ${describe(written)}.`)
  const twice = vars.find(([name]) => Object.hasOwn(written, name))
  if (twice) throw new InputError(`The var "${twice[0]}" is both a column and a key of the "vars" cell.`)
  return { ...one, vars: { ...written, ...Object.fromEntries(vars) } }
}

/** Any other cell under "expected" is a var, which goals compare with. */
function expectedInCell(header: string, cell: string): object | undefined {
  if (header === "expected.calls") return { calls: cellValue(header, cell) }
  if (header === "expected.output") return { output: /^\[\s*["\d]/.test(cell) ? parseIfJson(cell) : cell }
  const isOurs = header === "expected" && /^\{\s*["“']?(?:calls|output)["”']?\s*:/.test(cell)
  return isOurs ? (cellValue(header, cell) as object) : undefined
}

function cellValue(key: Key | "expected" | "expected.calls", cell: string): unknown {
  if (key === "id" && /^\d(?:[.,]\d+)?E\+\d+$/.test(cell)) {
    throw new InputError(`A spreadsheet has rounded the id to ${cell}. Format the column as text, and enter it again.`)
  }
  if (key === "id" || key === "input" || key === "description") return cell
  if (key === "tags" && !cell.startsWith("[")) {
    return cell
      .split(/[,;，；、]/)
      .map((tag) => tag.trim())
      .filter(Boolean)
  }
  if (key === "requirements" && !cell.startsWith("[")) return cell.split(/\s*[\n;；]\s*/).filter(Boolean)
  // A spreadsheet writes true as TRUE.
  if (/^(?:true|false)$/i.test(cell)) return cell.toLowerCase() === "true"
  if ((key === "confirm" || key === "user") && !/^[{["]/.test(cell)) return cell
  try {
    return JSON.parse(quoteLongIntegers(cell))
  } catch (error) {
    const hint = /[“”]/.test(cell)
      ? "Its quotes are curly: JSON needs straight ones."
      : `For a var, name the column "vars.${key}".`
    throw new InputError(`The "${key}" cell is not valid JSON (${messageOf(error).replace(/\s+/g, " ")}). ${hint}`)
  }
}
