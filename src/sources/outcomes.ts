import { createReadStream } from "node:fs"
import { InputError } from "../base/input-error.ts"
import { isRecord } from "../base/json.ts"
import { type FieldMap, valueAt } from "./field-map.ts"
import { fileErrorMessage, isFileError } from "./io/files.ts"
import { jsonValues } from "./io/json-values.ts"
import { openText } from "./io/open-text.ts"
import { matchColumns, readTable } from "./io/table.ts"
import { decoderFor, wholeText } from "./io/text.ts"
import { type Problem, problemOf } from "./read-event.ts"
import { parseOutcome } from "./values/outcome.ts"
import { describe, label } from "./values/pick.ts"

export interface Outcomes {
  scores: Map<string, number>
  problems: Problem[]
}

type Entry = { where: string; id: unknown; outcome: unknown } | Problem

const COLUMNS = {
  id: "id run_id run conversation_id conversation session_id session trace_id thread_id chat_id 编号 会话id 对话id 会话编号 对话编号 会话 对话".split(
    " ",
  ),
  outcome:
    "outcome passed pass success score reward correct result verdict label grade status 是否通过 是否成功 通过 结果 評分 评分 得分 分数 結果".split(
      " ",
    ),
}
const NEEDS = 'It needs an "id" and an "outcome" for each run. Name your own with --map id=NAME,outcome=NAME.'

/** Reads the results of an evaluation by run id, from CSV, JSONL or a JSON array. An id with two results gets none. */
export async function readOutcomes(
  path: string,
  options: { encoding?: string; map?: FieldMap } = {},
): Promise<Outcomes> {
  decoderFor(options.encoding)
  async function* bytes(): AsyncIterable<Uint8Array> {
    yield* createReadStream(path)
  }
  try {
    const { kind, firstLine, chunks } = await openText(path, bytes(), options.encoding)
    if (kind === "empty") throw new InputError(`The file is empty. ${NEEDS}`)
    const map = options.map ?? {}
    const outcomes = collect(
      kind === "json" ? await fromJson(chunks, path, map) : await fromTable(chunks, path, map, firstLine),
    )
    if (outcomes.scores.size + outcomes.problems.length > 0) return outcomes
    return { ...outcomes, problems: [{ where: path, message: "Every outcome in the file is blank." }] }
  } catch (error) {
    throw new InputError(`${path}: ${isFileError(error) ? fileErrorMessage(error) : problemOf(path, error).message}`)
  }
}

async function fromTable(
  chunks: AsyncIterable<string>,
  path: string,
  named: FieldMap,
  firstLine: string,
): Promise<Entry[]> {
  const table = await readTable(await wholeText(chunks), path, {
    columns: COLUMNS,
    named,
    isHeader: (fields) => fields.size === 2,
  })
  if (!table) throw new InputError(`No row names both columns: the first is ${describe(firstLine)}. ${NEEDS}`)
  const entries = table.rows.map(({ line, values, broken }): Entry => {
    const where = `${path}:${line}`
    return broken ? { where, message: broken } : { where, id: values.id, outcome: values.outcome }
  })
  return [...entries, ...table.problems]
}

async function fromJson(chunks: AsyncIterable<string>, path: string, named: FieldMap): Promise<Entry[]> {
  const entries: Entry[] = []
  const found = new Set<string>()
  let first: unknown
  const read = (record: unknown, where: string): Entry => {
    first ??= record
    if (!isRecord(record)) return { where, message: `The record must be an object, but it is ${describe(record)}.` }
    const keys = Object.keys(record)
    const columns = matchColumns(keys, { columns: COLUMNS, named })
    const [id, outcome] = (["id", "outcome"] as const).map((field) => {
      const mapped = named[field] === undefined ? undefined : valueAt(record, named[field])
      const key = keys[columns.get(field) ?? -1]
      const value = mapped !== undefined || key === undefined ? mapped : record[key]
      if (value !== undefined) found.add(field)
      return value
    })
    return { where, id, outcome }
  }
  for await (const entry of jsonValues(chunks)) {
    const where = entry.line === undefined ? path : `${path}:${entry.line}`
    if ("error" in entry) entries.push({ where, message: entry.error })
    else if (!Array.isArray(entry.value)) entries.push(read(entry.value, where))
    else for (const [at, record] of entry.value.entries()) entries.push(read(record, `${path}, record ${at + 1}`))
  }
  if (found.size === 2) return entries
  const broken = entries.find((entry) => "message" in entry)
  if (first === undefined && broken) throw new InputError(broken.message)
  throw new InputError(
    `No record has an ${found.has("id") ? "outcome" : "id"}: the first is ${describe(first)}. ${NEEDS}`,
  )
}

function collect(entries: readonly Entry[]): Outcomes {
  const outcomes: Outcomes = { scores: new Map(), problems: [] }
  const firsts = new Map<string, { where: string; score: number }>()
  for (const entry of entries) {
    try {
      if ("message" in entry) throw new InputError(entry.message)
      const score = parseOutcome(entry.outcome)
      if (score === undefined) continue
      const id = label(entry.id)?.trim()
      if (!id) throw new InputError("There is an outcome here, but no id.")
      const first = firsts.get(id)
      if (!first) {
        firsts.set(id, { where: entry.where, score })
        outcomes.scores.set(id, score)
      } else if (first.score !== score) {
        outcomes.scores.delete(id)
        throw new InputError(
          `"${id}" has the outcome ${score} here, but ${first.score} at ${first.where}. Neither is used.`,
        )
      }
    } catch (error) {
      outcomes.problems.push(problemOf(entry.where, error))
    }
  }
  return outcomes
}
