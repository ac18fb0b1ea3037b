import { isRecord, parseIfJson } from "../base/json.ts"
import type { Expected } from "../run/run.ts"
import { type Fields, fieldsOf, fill, foldWord, label, presentFields } from "./values/pick.ts"

type Calls = NonNullable<Expected["calls"]>

const TOOL = ["tool", "name", "toolname", "function", "functionname"]
const ARGS = [
  "args",
  "arguments",
  "kwargs",
  "input",
  "toolinput",
  "toolargs",
  "inputparameters",
  "parameters",
  "params",
]
const CALLS = ["calls", "toolcalls", "tools", "actions"]
const OUTPUT = ["output", "outputs", "answer"]
/** How the run was expected to end, which is no answer. */
const VERDICT = /^(?:pass(?:ed)?|fail(?:ed|ure)?|success|通过|不通过|成功|失败)$/i

/** The first of these fields that has a value, whatever its letter case and word breaks. */
function firstOf(fields: Fields, names: readonly string[]): unknown {
  const folded = new Map(Object.entries(fields).map(([name, value]) => [foldWord(name), value]))
  return names.map((name) => folded.get(name)).find((value) => value !== undefined && value !== null)
}

/** Nothing when neither side is known. An empty list of calls is known: nothing should change. */
export function expectedOf(calls: unknown, output: unknown): Expected | undefined {
  return presentFields({ calls: callsOf(calls), output: outputOf(output) })
}

/** Of several turns: all of their calls, and the last answer. */
export function joinExpected(turns: readonly (Expected | undefined)[]): Expected | undefined {
  const calls = turns.some((turn) => turn?.calls) ? turns.flatMap((turn) => turn?.calls ?? []) : undefined
  return presentFields({ calls, output: turns.findLast((turn) => turn?.output !== undefined)?.output })
}

/**
 * What a log's record expects. Its fields may be the user's own, with another meaning, so any that is not plainly ours
 * is also in `kept`.
 */
export function expectedIn(record: Fields): { expected?: Expected; kept?: Fields } {
  const { expected: whole } = record
  const calls =
    record.expected_calls ?? record.expected_tools ?? record.expectedTools ?? record.expected_tool_calls ?? undefined
  const output = record.expected_output ?? record.expectedOutput ?? record.expected_answer ?? undefined
  if ((whole ?? calls ?? output) === undefined) return {}
  const value = parseIfJson(whole)
  const isCalls = Array.isArray(value) && value.length > 0 && value.every(isRecord)
  const own = isRecord(value)
    ? expectedOf(firstOf(value, CALLS), firstOf(value, OUTPUT))
    : isCalls
      ? expectedOf(value, undefined)
      : expectedOf(undefined, VERDICT.test(label(value) ?? "") ? undefined : value)
  const isOurs = isRecord(value) && Object.keys(presentFields(value) ?? {}).length === Object.keys(own ?? {}).length
  const apart = expectedOf(calls, output)
  return {
    expected: presentFields({ ...own, ...apart }),
    kept: presentFields({
      expected: isOurs ? undefined : whole,
      expected_calls: apart?.calls ? undefined : calls,
      expected_output: apart?.output ? undefined : output,
    }),
  }
}

/** Names of tools, with commas between them. Nothing for any other text. */
export function toolNamesIn(text: string): string[] | undefined {
  const names = text.trim().split(/\s*[,;，；、]\s*/)
  return names.every((name) => /^(?!(?:none|null|nan|no|无)$)[\p{L}_][\p{L}\d_.:-]*$/iu.test(name)) ? names : undefined
}

/** Nothing unless all of them can be read, since a call that was left out would make a right call look needless. */
function callsOf(written: unknown): Calls | undefined {
  const parsed = parseIfJson(written)
  const list = typeof parsed === "string" ? toolNamesIn(parsed) : parsed
  const calls = Array.isArray(list) ? list.map(callOf) : undefined
  return calls?.every((call) => call !== undefined) ? calls : undefined
}

function callOf(written: unknown): Calls[number] | undefined {
  if (typeof written === "string") return /^[^\s(){}]+$/.test(written) ? { tool: written } : undefined
  const outer = fieldsOf(written)
  const call = isRecord(outer.function) ? outer.function : outer
  const tool = firstOf(call, TOOL)
  const args = parseIfJson(firstOf(call, ARGS) || undefined)
  const compare = firstOf(call, ["compare", "compareargs"])
  if (typeof tool !== "string" || tool === "" || (args !== undefined && !isRecord(args))) return undefined
  return fill<Calls[number]>({ tool }, { args, compare: Array.isArray(compare) ? compare.map(String) : undefined })
}

function outputOf(written: unknown): Expected["output"] {
  if (!Array.isArray(written)) return label(written)
  const values = written.flatMap((value) => label(value) ?? [])
  return values.length > 0 && !written.some(isRecord) ? values : undefined
}
