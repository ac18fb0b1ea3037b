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

/** The first of these fields that has a value, whatever its letter case and word breaks. */
function firstOf(fields: Fields, names: readonly string[]): unknown {
  const folded = new Map(Object.entries(fields).map(([name, value]) => [foldWord(name), value]))
  return names.map((name) => folded.get(name)).find((value) => value !== undefined && value !== null)
}

/** Nothing when neither side is known. An empty list of calls is known: nothing should change. */
export function expectedOf(calls: unknown, output: unknown): Expected | undefined {
  return presentFields({ calls: callsOf(calls), output: outputOf(output) })
}

/** An `expected` as users write it: `{ calls, output }`, a list of calls, or the right answer. */
export function parseExpected(written: unknown): Expected | undefined {
  const value = parseIfJson(written)
  if (isRecord(value)) return expectedOf(firstOf(value, CALLS), firstOf(value, OUTPUT))
  return Array.isArray(value) && value.every(isRecord) ? expectedOf(value, undefined) : expectedOf(undefined, value)
}

/** Nothing unless all of them can be read, since a call that was left out would make a right call look needless. */
function callsOf(written: unknown): Calls | undefined {
  const list = parseIfJson(written)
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
