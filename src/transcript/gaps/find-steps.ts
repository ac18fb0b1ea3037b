import { AS_CALL } from "../../base/call-shapes.ts"
import { writtenCalls } from "../../base/call-syntax.ts"
import { isRecord, parseIfJson } from "../../base/json.ts"
import { parsePythonRepr } from "../../base/python-repr.ts"
import { knownRole } from "../role.ts"
import { type Fields, label } from "../values/pick.ts"
import { type Meaning, meaningOf, spacedName } from "./field-names.ts"

/** A sign of a call, with as much as can be told of it. */
export interface FoundCall {
  tool?: string | undefined
  id?: string | undefined
  args?: unknown
  /** How many calls like it there must have been. */
  times: number
}

/** What a value that no reader understood seems to hold. */
export interface FoundSteps {
  calls?: FoundCall[]
  /** The texts of the agent's messages. */
  replies?: string[]
}

const TOOL_KEYS = [
  "tool",
  "tool_name",
  "toolName",
  "function",
  "function_name",
  "functionName",
  "api_name",
  "fn",
  "工具",
  "工具名",
  "工具名称",
  "函数名",
]
const NAME_KEYS = ["name", "action", "method", "operation", "api", "op", "名称"]
const ID_KEYS = ["tool_call_id", "toolCallId", "call_id", "callId", "toolUseId", "tool_use_id"]
const ARGUMENT_KEYS = ["arguments", "args", "tool_input", "toolInput", "tool_args", "tool_kwargs", "action_input"]
/** Settings and test cases have these too. */
const INPUT_KEYS = ["input", "inputs", "input_parameters", "parameters", "params", "kwargs", "payload", "参数", "入参"]
const RESULT_KEYS = ["result", "output", "observation", "response"]
const TYPE_KEYS = ["type", "kind", "part_kind", "block_type", "event", "message_type", "msg_type", "content_type"]
const ROLE_KEYS = ["role", "from", "speaker", "sender", "author", "source", "type"]
const FINISH_KEYS = new Set(["finish_reason", "finishReason", "stop_reason", "stopReason"])
const CALL_TYPE =
  /\b(?:(?:tool|function|mcp|plugin) ?(?:calls?|use|invocation|request|result|response|return|output|execution)|(?:code|command) (?:execution|interpreter)|executable code|agent action)\b|^(?:tool|action)$|(?:search|computer|shell|patch|generation) call(?: output)?$/
const NOTHING =
  /^(?:|\[\s*\]|\{\s*\}|-+|0|0\.0|none|null|nan|n\/a|no|false|auto|required|no (?:tools?|calls?)(?: \w+)?|not (?:called|used)|否|[无没未不][\p{Script=Han}]{0,6}(?<!成功|找到|通过))$/iu
const TOOL_NAMES = /^[\w.-]+(?:\s{0,2}[,;|，、>]\s{0,2}[\w.-]+){0,200}$/
const LISTS_TOOLS = /actions|calls|traj/i
/** What a chat window offers under a message. */
const BUTTON =
  /^(?:copy|retry|regenerate|like|dislike|share|edit|delete|feedback|report|quote|pin|speak|thumbs?[_-]?(?:up|down)|(?:up|down)vote)$/i
const HTTP_METHOD = /^(?:GET|POST|PUT|PATCH|DELETE|HEAD|OPTIONS)$/i
const QUIET = new Set<Meaning | undefined>(["harmless", "setting", "thought"])
const MAX_LEVELS = 12

/** The message that a field belongs to. */
interface FieldOwner {
  /** Tools that are named on the agent's own turn were used, and not just offered. */
  isAgents: boolean
  /** Its text, which was read and is judged elsewhere. */
  text: string | undefined
}

interface Search extends Required<FoundSteps> {
  read: string | undefined
}

/** Judges a field by its name and by the shape of its value. */
export function findInField(name: string, value: unknown, holder?: FieldOwner): FoundSteps | undefined {
  const meaning = meaningOf(name)
  if (meaning === "harmless") return undefined
  const found: Search = { calls: [], replies: [], read: holder?.text?.trim() }
  const isCalls =
    meaning === "tool" ||
    (meaning === "tools" &&
      holder?.isAgents &&
      (!Array.isArray(value) || value.every((one) => typeof one === "string")))
  visitField(name, isCalls ? "calls" : meaning, value, found, 0)
  return found.calls.length > 0 || found.replies.length > 0 ? found : undefined
}

/** The call that these fields stand for when taken together, such as a name beside arguments. */
export function callIn(fields: Fields, isLikely = false): FoundCall | undefined {
  if (isRecord(fields.function)) {
    const call = callIn(fields.function, isLikely)
    if (call) return { ...call, id: label(fields.id) }
  }
  const tool = textAt(fields, TOOL_KEYS)
  const name = tool ?? textAt(fields, NAME_KEYS)
  const args = valueAt(fields, ARGUMENT_KEYS)
  const input = valueAt(fields, INPUT_KEYS)
  const hasResult = name !== undefined && valueAt(fields, RESULT_KEYS) !== undefined
  const id = textAt(fields, ID_KEYS) ?? (fields.type === "tool_use" ? label(fields.id) : undefined)
  if (args === undefined && !hasResult && isDefinition(fields)) return undefined
  if (name !== undefined) {
    if (!isLikely && name === fields.method && HTTP_METHOD.test(name)) return undefined
    const isPlainName = name === (fields.name ?? fields.名称)
    const isCall =
      args !== undefined ||
      isLikely ||
      (input !== undefined && (hasResult || !isPlainName || isRecord(fields.input ?? fields.input_parameters))) ||
      (hasResult && (!isPlainName || id !== undefined))
    return isCall || hasCallType(fields) ? { tool: name, id, args: args ?? input, times: 1 } : undefined
  }
  const isCommand = isLikely && label(fields.command ?? fields.cmd ?? fields.code) !== undefined
  const isAddressed = /^(?:[\w-]+\.\w+|browser|python)$/.test(label(fields.recipient) ?? "")
  return isCommand || isAddressed || hasCallType(fields) ? { id, times: 1 } : undefined
}

function hasCallType(fields: Fields): boolean {
  return TYPE_KEYS.some((key) => {
    const type = fields[key]
    return typeof type === "string" && type !== "text" && type !== "message" && CALL_TYPE.test(spacedName(type))
  })
}

function visitField(name: string, meaning: Meaning | undefined, value: unknown, found: Search, level: number): void {
  if (value === undefined || value === null || value === false || meaning === "harmless") return
  if (typeof value === "string" && meaning !== "calls" && value.trim() === found.read) return
  if (typeof value === "string" && FINISH_KEYS.has(name)) {
    if (/^(?:tool|function)[_-]?(?:calls?|use)$/i.test(value)) found.calls.push({ times: 1 })
    return
  }
  const data =
    typeof value === "string" && /^\s?[[{]/.test(value) ? (parsePythonRepr(value) ?? parseIfJson(value)) : value
  const before = found.calls.length
  if (meaning === "setting") visitSetting(name, data, found, level)
  else visit(data, meaning, found, level)
  const namesTools =
    meaning === "calls" ||
    (meaning === "actions" && LISTS_TOOLS.test(name) && isListOfNames(data) && !data.every((one) => BUTTON.test(one)))
  if (namesTools && found.calls.length === before) for (const call of callsNamedBy(data)) found.calls.push(call)
}

/** Settings have names and arguments too. Here a call must be listed as one, or be written as only calls are. */
function visitSetting(name: string, value: unknown, found: Search, level: number): void {
  if (typeof value !== "object" || value === null || level > MAX_LEVELS) return
  if (Array.isArray(value)) {
    for (const item of value) visitSetting(name, item, found, level + 1)
    return
  }
  const fields = value as Fields
  const meaning = meaningOf(name)
  const call = callIn(fields, meaning === "calls")
  if (call?.tool !== undefined) {
    const isListed = meaning === "actions" || /calls?$/i.test(name)
    const namesTool = isRecord(fields.function) || textAt(fields, TOOL_KEYS) !== undefined || hasCallType(fields)
    if (meaning === "calls" || (call.args !== undefined && (isListed || namesTool))) return void found.calls.push(call)
  }
  if (isDefinition(fields)) return
  for (const key in fields) {
    // The actions of a task are those that it expects.
    if (meaningOf(key) === "harmless" || (key === "actions" && /task$/i.test(name))) continue
    const inner = meaningOf(key) === "calls" ? parseIfJson(fields[key]) : fields[key]
    visitSetting(key, inner, found, level + 1)
  }
}

function visit(value: unknown, meaning: Meaning | undefined, found: Search, level: number): void {
  if (typeof value === "string") {
    const written = meaning === "thought" ? undefined : writtenCalls(value)
    if (!written || written.likeness < AS_CALL.syntax) return
    for (const tool of written.tools.length > 0 ? written.tools : [undefined]) found.calls.push({ tool, times: 1 })
  } else if (typeof value !== "object" || value === null || level > MAX_LEVELS) return
  else if (Array.isArray(value)) {
    const before = found.calls.length
    for (const item of value) visit(item, meaning, found, level + 1)
    if (meaning === "calls" || meaning === "actions") countRepeats(found.calls.slice(before))
  } else visitFields(value as Fields, meaning, found, level)
}

function visitFields(fields: Fields, meaning: Meaning | undefined, found: Search, level: number): void {
  if (fields.type === "button") return
  const role = ROLE_KEYS.map((key) => knownRole(fields[key])).find(Boolean)
  const hasInput = valueAt(fields, INPUT_KEYS) !== undefined
  const hasResult = valueAt(fields, RESULT_KEYS) !== undefined
  // A list of the tools on offer gives each a type too.
  const isUsed = hasInput || hasResult || fields.function !== undefined || valueAt(fields, ARGUMENT_KEYS) !== undefined
  if (meaning === "tools" && !isUsed) return
  const isLikely =
    role !== "assistant" &&
    role !== "user" &&
    (meaning === "calls" ||
      (meaning === "tools" && hasInput && fields.parameters === undefined) ||
      (meaning === "actions" && (hasInput || hasResult || typeof fields.name !== "string")))
  const call = callIn(fields, isLikely)
  // The arguments and the result of a call are data, whatever they look like.
  if (call?.tool !== undefined) return void found.calls.push(call)
  if (role === "system" || (!call && isDefinition(fields))) return
  const before = found.calls.length
  for (const name in fields) {
    const value = fields[name]
    if (role === "user" && typeof value === "string") continue
    const inner = meaningOf(name)
    visitField(name, inner === "tool" && name !== "tool" ? "calls" : inner, value, found, level + 1)
  }
  if (found.calls.length > before) return
  // A type alone may be the category of a whole run.
  if (call && (level > 0 || meaning !== undefined)) found.calls.push(call)
  else if (role === "tool" && fields.type !== "function") found.calls.push({ times: 1 })
  else if (role === "assistant") {
    const text = textIn(fields)
    if (text !== undefined) found.replies.push(text)
  }
}

/** For a field whose name says that it holds calls, and in which none could be made out. */
function callsNamedBy(value: unknown): FoundCall[] {
  if (typeof value === "string") {
    if (NOTHING.test(value.trim())) return []
    if (/^\d{1,9}$/.test(value)) return [{ times: Number(value) }]
    if (/^(?:true|yes)$/i.test(value) || !TOOL_NAMES.test(value)) return [{ times: 1 }]
    return callsNamedBy(value.split(/[\s,;|，、>]+/))
  }
  if (typeof value === "number") return Number.isInteger(value) && value > 0 ? [{ times: value }] : []
  if (isListOfNames(value)) return countRepeats(value.map((tool) => ({ tool, times: 1 })))
  const items = isRecord(value) ? Object.values(value) : [value].flat()
  const isSomething = (item: unknown): boolean =>
    typeof item === "object" && item !== null
      ? Object.keys(item).length > 0 && !isDefinition(item as Fields)
      : Boolean(item)
  return items.some(isSomething) ? [{ times: 1 }] : []
}

function isListOfNames(value: unknown): value is string[] {
  return Array.isArray(value) && value.every((item) => typeof item === "string" && /^[\w.-]+$/.test(item))
}

/** A list that holds one call twice is not a copy of a run that made it once. */
function countRepeats(calls: FoundCall[]): FoundCall[] {
  const seen = new Map<string, number>()
  for (const call of calls) {
    if (call.tool === undefined || call.id !== undefined) continue
    const key = JSON.stringify([call.tool, call.args])
    call.times = (seen.get(key) ?? 0) + 1
    seen.set(key, call.times)
  }
  return calls
}

function isDefinition(fields: Fields): boolean {
  const body = isRecord(fields.function) ? fields.function : fields
  const { name = body.名称, description = body.描述, parameters = body.参数, input_schema, inputSchema } = body
  if (typeof name !== "string") return false
  if ((input_schema ?? inputSchema) !== undefined) return true
  if (isRecord(parameters) && (parameters.type === "object" || isRecord(parameters.properties))) return true
  return typeof description === "string" && (fields.input ?? fields.input_parameters ?? fields.params) === undefined
}

/** The words in a value, under the names that usually hold them. */
export function textIn(value: unknown, level = 0): string | undefined {
  if (typeof value === "string") return value.trim() === "" ? undefined : value
  if (typeof value !== "object" || value === null || level > MAX_LEVELS) return undefined
  const holdsWords = (name: string): boolean =>
    name === "data" || meaningOf(name) === "body" || meaningOf(name) === "reply"
  const inner = Array.isArray(value)
    ? value
    : Object.entries(value).flatMap(([name, item]) => (holdsWords(name) ? [item] : []))
  const texts = inner.map((item) => textIn(item, level + 1)).filter((text) => text !== undefined)
  return texts.length === 0 ? undefined : texts.join("\n")
}

/** Whether any field that is not plainly harmless holds more than a single word. */
export function holdsProse(value: unknown, level = 0): boolean {
  if (typeof value === "string") return /\S\s+\S|\p{Script=Han}/u.test(value.slice(0, 500)) && !/^\d{4}-/.test(value)
  if (typeof value !== "object" || value === null || level > MAX_LEVELS) return false
  return Object.entries(value).some(([name, item]) => {
    const isQuiet = QUIET.has(meaningOf(name)) || /name$|^(?:metadata|author|sender)$/i.test(name)
    return !isQuiet && holdsProse(item, level + 1)
  })
}

function valueAt(fields: Fields, keys: readonly string[]): unknown {
  for (const key of keys) if (fields[key] !== undefined && fields[key] !== null) return fields[key]
  return undefined
}

function textAt(fields: Fields, keys: readonly string[]): string | undefined {
  for (const key of keys) if (typeof fields[key] === "string" && fields[key] !== "") return fields[key]
  return undefined
}
