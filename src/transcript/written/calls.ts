import { AS_CALL, NO_TOOL } from "../../base/call-shapes.ts"
import { mayHoldCalls, type Purpose, purposeOf, writtenCalls } from "../../base/call-syntax.ts"
import { isRecord, parseIfJson } from "../../base/json.ts"
import { parsePythonRepr } from "../../base/python-repr.ts"
import { label } from "../values/pick.ts"

export interface TextCall {
  tool: string
  args: unknown
  id?: string | undefined
}

/** A model's text, taken apart. Whether its calls ran depends on what follows it. */
export interface CallsInText {
  calls: TextCall[]
  /** `syntax` serves only to call tools, `data` is JSON or Python that names one, and `command` is code to run. */
  form: "syntax" | "data" | "command"
  /** What the words around the calls say that they are for. A call in a syntax of its own needs no words. */
  purpose: Purpose | "call"
  /** What is left for the person. */
  words: string
  thought: string
}

/** The calls that start at some place in a text, and the place where they end. */
type Read = { calls: TextCall[]; end: number } | undefined
type Body = (text: string, at: number, tool: string, system: string) => Read

const NAME = String.raw`(?<tool>[\p{L}_][\p{L}\d_.-]{0,80})`
const S = String.raw`\s{0,40}`
const SPACED = String.raw`[\w:|｜]{0,20}?`
const LINE = String.raw`(?:^|(?<=[.。!?] ?))[ \t>#*-]{0,8}`
const COLON = String.raw`(?: ?\d{1,3})?\*{0,2} ?[:：]\*{0,2}[ \t]{0,4}`
const ACTION = `${LINE}(?:action|行[动動]|[动動]作)${COLON}`
const FENCE = String.raw`(?:\x60{3}\w{0,9}${S})?`
const syntax = (opener: string, body: Body): [RegExp, Body] => [new RegExp(opener, "gimu"), body]

const SYNTAXES = [
  // Qwen3-Coder, SWE-agent and OpenHands; Llama 3.1 puts JSON in the same tag.
  syntax(`<function=["']?${NAME}["']?>${S}`, (text, at, ...rest) =>
    (text[at] === "{" ? jsonArguments : FUNCTION)(text, at, ...rest),
  ),
  // DeepSeek V3.2, MiniMax and Anthropic.
  syntax(
    `<${SPACED}invoke name="${NAME}">`,
    tagged(
      `<${SPACED}parameter name="([^"\\n]{1,80})"( string="true")?[^<>]{0,40}>(.*?)</${SPACED}parameter>`,
      `</${SPACED}invoke>`,
    ),
  ),
  // GLM 4.5.
  syntax(
    `<tool_call>${S}${NAME}(?=${S}(?:<arg_key>|</tool_call>))`,
    tagged(`<arg_key>([^<\\n]{1,80})</arg_key>()${S}<arg_value>(.*?)</arg_value>`, "</tool_call>"),
  ),
  // DeepSeek V3 and V3.1.
  syntax(`<[｜|]tool▁call▁begin[｜|]>(?:function<[｜|]tool▁sep[｜|]>)?${NAME}(?:<[｜|]tool▁sep[｜|]>)?`, jsonArguments),
  // Mistral, Kimi, Harmony and Qwen-Agent.
  syntax(String.raw`\[TOOL_CALLS\]${NAME}(?:\[CALL_ID\]\w{1,40})?(?:\[ARGS\]|(?=\{))`, jsonArguments),
  syntax(
    String.raw`<\|tool_call_begin\|>${S}(?:functions\.)?${NAME}:\d{1,9}${S}<\|tool_call_argument_begin\|>`,
    jsonArguments,
  ),
  syntax(String.raw`(?:<\|channel\|>commentary )?to=functions\.${NAME}[^\n{]{0,80}?<\|message\|>`, jsonArguments),
  syntax(`✿FUNCTION✿: ?${NAME}${S}✿ARGS✿:`, jsonArguments),
  // Hermes, Llama, the older Mistral, InternLM, Phi and LangChain's JSON agents.
  syntax(
    String.raw`(?:<(?:tool_calls?|function_?call|toolcall)>|\[TOOL_CALLS\]|<\|(?:python_tag|python_start|plugin|tool_call)\|>|^functools|${ACTION}(?=${S}${FENCE}\{))(?=${S}${FENCE}(?:[{[]|[\w.]{1,80}\())`,
    listedCalls,
  ),
  // ReAct.
  syntax(
    String.raw`${ACTION}[\x60"]?(?<tool>[\p{L}_][\p{L}\d_.' -]{0,80}?)[\x60"]?[\s>#*,，-]{1,12}(?:action[ _]input|(?:行[动動]|[动動]作)(?:输入|輸入|参数))${COLON}`,
    actionInput,
  ),
  syntax(String.raw`${ACTION}${NAME}\[(?=[^\n]{0,2000}\][ \t]{0,4}$)`, (text, at, tool) => {
    const end = at + (text.slice(at, at + 2010).split("\n", 1)[0] as string).lastIndexOf("]")
    return { calls: [{ tool, args: text.slice(at, end) }], end: end + 1 }
  }),
  syntax(String.raw`${ACTION}${NAME}: (?=[^\n]{1,2000}\nPAUSE)`, actionInput),
  syntax(String.raw`${ACTION}(?=[a-z_][\w.]{0,80}\()`, listedCalls),
]
const FUNCTION = tagged(`<parameter=["']?([^<>"'\\n]{1,80})["']?>()(.*?)</parameter>`, "</function>")

/** What templates put around their calls, and the words at which a harness stops the model. */
const WRAPPING = new RegExp(
  [
    `</?${SPACED}(?:tool_?calls?|function_?calls?|function)>`,
    String.raw`<[|｜](?:tool[_▁]\S{1,30}?|eo[mt]_id|python_end|action_(?:start|end)|call|im_end|endoftext|end▁of▁sentence)[|｜]>`,
    String.raw`</s>$|(?<=^|\n)(?:observation:?|PAUSE)\s{0,9}$`,
  ].join("|"),
  "gi",
)
/** The model went on as if it had the result, which nothing tells from a result that a harness put there. */
const OWN_RESULT = /^[ \t*]{0,8}(?:observation|观察(?:结果)?)[ \d]{0,4}\*{0,2}[:：]|<tool_response>|✿RESULT✿/im
const TAGGED = /<function=|tool[_▁]call|invoke name=/i
const THOUGHT = /^[ *]{0,4}(?:thought|思考)[ \d]{0,4}\*{0,2}[:：]\*{0,2}/i

/** The calls that a model wrote, if all of them can be read. `system` is the system prompt, which may declare types. */
export function callsInText(whole: string, system = ""): CallsInText | undefined {
  if (!mayHoldCalls(whole)) return undefined
  const end = whole.indexOf("</think>")
  // Some templates open the thinking themselves, so the model writes only its end.
  const closed = /^\s{0,9}<think>/.test(whole) || !mayOpenCall(whole.slice(0, Math.max(0, end))) ? end : -1
  const thinking = whole.slice(0, Math.max(0, closed)).replace("<think>", "")
  const text = whole.slice(closed < 0 ? 0 : closed + "</think>".length).trim()
  const found = inSyntax(text, system) ?? asData(text) ?? inFence(text)
  // After "Action:" a name such as Finish ends the loop, while in a template's tags it is a tool like any other.
  if (!found || (found.calls.some(({ tool }) => NO_TOOL.test(tool)) && !TAGGED.test(text))) return undefined
  const rest = found.words
    .replace(WRAPPING, "")
    .replace(/```\w{0,9}\s{0,9}```/g, "")
    .trim()
  if (OWN_RESULT.test(rest) || writtenCalls(rest)?.likeness === AS_CALL.syntax) return undefined
  const isThought = THOUGHT.test(rest)
  const thought = [thinking, isThought ? rest.replace(THOUGHT, "") : ""].map((part) => part.trim())
  return { ...found, words: isThought ? "" : rest, thought: thought.filter(Boolean).join("\n") }
}

const mayOpenCall = (text: string): boolean => TAGGED.test(text) || /```|\{|action:/i.test(text)

type Found = Omit<CallsInText, "thought"> | undefined

/** The syntax that opens first counts, as the arguments of a call may quote any other. */
function inSyntax(text: string, system: string): Found {
  const [first] = SYNTAXES.map(([opener, body]) => ({ opener, body, start: text.search(opener) }))
    .filter(({ start }) => start >= 0)
    .sort((one, other) => one.start - other.start)
  if (!first) return undefined
  const calls: TextCall[] = []
  let words = ""
  let at = 0
  for (const match of text.matchAll(first.opener)) {
    if (match.index < at) continue
    const read = first.body(text, match.index + match[0].length, match.groups?.tool ?? "", system)
    if (!read) return undefined
    for (const call of read.calls) calls.push(call)
    words += text.slice(at, match.index)
    at = read.end
  }
  const before = text.slice(0, first.start)
  const isQuoted =
    before.split("```").length % 2 === 0 ||
    /`(?:<tool_call>)?$|(?:like(?: this)?|example|例如|示例)[:：]\n/i.test(before)
  return { calls, form: "syntax", purpose: isQuoted ? purposeOf(text) : "call", words: words + text.slice(at) }
}

/** A message that ends in calls with no mark: Llama's JSON and Python, and GLM 4's name above its arguments. */
function asData(text: string): Found {
  const tool = /^(?!json\n)([a-z_][\w.-]{0,80})\n(?=\{)/.exec(text)?.[1]
  const last = Math.max(0, text.endsWith("```") ? text.lastIndexOf("```", text.length - 4) : text.search(/^\{/m))
  for (const start of new Set([0, last])) {
    const read = tool === undefined ? listedCalls(text, start) : jsonArguments(text, tool.length, tool)
    const words = text.slice(0, tool === undefined ? start : 0)
    if (read?.end !== text.length || read.calls.some(({ args }) => !isRecord(args))) continue
    if (/^```(?:ba|z)?sh/.test(text.slice(start))) return undefined
    return { calls: read.calls, form: "data", purpose: words === "" ? "bare" : purposeOf(text), words }
  }
  return undefined
}

const SHELL = /^(?:bash|sh|zsh|shell|mswea_bash_command)$/i
const PYTHON = /^(?:py|python3?|ipython)$/i
const BLOCK = /^[ \t]{0,8}```(\w{0,40})[ \t]{0,8}\r?\n/gm

/** A harness that takes blocks with no language runs the last one, and any earlier ones are quotations. */
function inFence(text: string): Found {
  const fences = [...text.matchAll(BLOCK)]
  const shells = fences.filter(([, language = ""]) => SHELL.test(language))
  const pythons = fences.filter(([, language = ""]) => PYTHON.test(language))
  const plain = fences.length % 2 === 1 && text.endsWith("```") ? fences.at(-1) : undefined
  const [fence, another] = shells.length > 0 ? shells : plain?.[1] === "" ? [plain] : pythons
  if (!fence || another) return undefined
  const from = fence.index + fence[0].length
  const closed = text.slice(from).search(/^[ \t]{0,8}```[ \t]{0,8}$/m)
  // A here-document may hold blocks of its own.
  const nests = /<<[^`]{0,100000}^```\w/m.test(text.slice(from, from + closed)) && text.endsWith("```")
  const length = nests ? text.length - 3 - from : closed
  const code = text.slice(from, from + Math.max(0, length)).trim()
  const isPython = pythons.includes(fence)
  if (code === "" || (isPython ? mayCallTools(code) : fence[1] === "" && /^(?:[{[<]|[\w.]{1,80}\()/.test(code)))
    return undefined
  const words = text.slice(0, fence.index) + text.slice(text.indexOf("```", from + length) + 3)
  // Some harnesses run every block.
  if (shells.length > 0 && pythons.some(({ index }) => index > from + length)) return undefined
  const call = isPython ? { tool: "python", args: { code } } : shellCall(code)
  return { calls: [call], form: "command", purpose: purposeOf(text), words }
}

export const shellCall = (command: string): TextCall => ({ tool: "bash", args: { command: command.trim() } })

const PYTHONS_OWN =
  /^(?:print|len|range|dict|list|set|tuple|str|int|float|bool|bytes|sum|min|max|abs|round|pow|divmod|sorted|reversed|open|type|isinstance|enumerate|zip|map|filter|any|all|next|iter|repr|format|ord|chr|bin|hex|dir|super|[gs]etattr|hasattr|if|elif|else|is|lambda|in|and|or|not|for|while|return|assert|except|\w+Error|Exception)$/

/** A function that the code neither defines nor imports may be a tool, which one call of `python` would hide. */
export function mayCallTools(code: string, ...builtIn: string[]): boolean {
  const declared = code.match(/\b(?:def|class) \w+|\bimport [^\n;]+/g) ?? []
  const own = new Set([...builtIn, ...declared.flatMap((line) => line.split(/\W+/))])
  return (code.match(/(?<![\w.])[A-Za-z_]\w{0,80}(?=\()/g) ?? []).some(
    (name) => !own.has(name) && !PYTHONS_OWN.test(name),
  )
}

/** Arguments in a tag each. `parameter` captures the name, a mark that the value is text, and the value. */
function tagged(parameter: string, closer: string): Body {
  const [next, close] = [new RegExp(S + parameter, "ys"), new RegExp(`${S}(?:${closer}|$)`, "y")]
  return (text, at, tool, system) => {
    const entries: [string, unknown][] = []
    let end = at
    for (let match = matchAt(next, text, end); match; match = matchAt(next, text, end)) {
      const [whole, name = "", isText, written = ""] = match
      const value = written.replace(/^\r?\n|\r?\n$/g, "")
      entries.push([name, isText ? value : typed(value, name, system)])
      end += whole.length
    }
    const closing = matchAt(close, text, end)?.[0]
    if (closing === undefined) return undefined
    return { calls: [{ tool, args: Object.fromEntries(entries) }], end: end + closing.length }
  }
}

/** Templates write text as it is and other values on one line, so only a declaration tells the text 20 from the number. */
function typed(value: string, name: string, system: string): unknown {
  if (value.includes("\n") || value.startsWith('"')) return value
  const data = value === "True" || value === "False" ? value === "True" : parseIfJson(value)
  if (data === value || !/^[\w-]+$/.test(name)) return data
  const declared = String.raw`\b${name}(?: \(|["']: ?\{[^{}]{0,400}?["']type["']: ?["']|</name>\s{0,9}<type>)(\w+)`
  const types = [...system.matchAll(new RegExp(declared, "g"))]
  return types.length > 0 && types.every(([, type]) => type === "string") ? value : data
}

function jsonArguments(text: string, at: number, tool: string): Read {
  const found = bracketed(text, at)
  const args = found?.name === "" ? dataIn(found.source) : undefined
  return found && isRecord(args) ? { calls: [{ tool, args }], end: found.end } : undefined
}

/** Arguments that are not data reach the tool as text, up to the next label. */
function actionInput(text: string, at: number, tool: string): Read {
  const read = jsonArguments(text, at, tool)
  if (read) return read
  const length = text
    .slice(at)
    .search(/\n[ *]{0,4}(?:observation|thought|action|final answer|PAUSE|观察|思考|行动|```$)|$/i)
  const input = text.slice(at, at + length).trim()
  const args = keywords(`(${input})`) ?? input.replace(/^"([^"]*)"$/, "$1")
  return { calls: [{ tool, args }], end: at + length }
}

/** Calls as JSON or as Python, in a list or one after another. */
function listedCalls(text: string, at: number): Read {
  const read = listOrCall(text, at)
  while (read) {
    const between = matchAt(/[\s;,]{1,9}(?=\{)/y, text, read.end)?.[0]
    const next = between && listOrCall(text, read.end + between.length)
    if (!next) break
    for (const call of next.calls) read.calls.push(call)
    read.end = next.end
  }
  return read
}

function listOrCall(text: string, at: number): Read {
  const first = bracketed(text, at)
  if (!first) return undefined
  const { name, source, end } = first
  if (name !== "") return PYTHONS_OWN.test(name) ? undefined : { calls: [pythonCall(name, source)], end }
  if (!/^\[\s{0,40}[\w.]{1,80}\(/.test(source)) {
    const calls = callsInData(dataIn(source))
    return calls && { calls, end }
  }
  const calls: TextCall[] = []
  for (let next = 1; !matchAt(/\s*\]$/y, source, next); ) {
    const call = bracketed(source, next)
    if (!call?.name) return undefined
    calls.push(pythonCall(call.name, call.source))
    next = call.end + (matchAt(/\s*,/y, source, call.end)?.[0].length ?? 0)
  }
  return { calls, end }
}

function pythonCall(name: string, source: string): TextCall {
  const inner = source.slice(1, -1).trim()
  const given = inner.startsWith("{") ? dataIn(inner) : undefined
  return { tool: name.replace(/^functions\.|\.call$/, ""), args: keywords(source) ?? given ?? inner }
}

const keywords = (source: string): unknown => (/^\(\s*\)$/.test(source) ? {} : parsePythonRepr(`f${source}`, true))

const NAME_KEYS = ["name", "tool", "tool_name", "function", "action"]
const ARGUMENT_KEYS = ["arguments", "parameters", "args", "action_input", "tool_input", "params", "input"]

/** The calls in an object with a name and arguments, or in a list of such objects. */
export function callsInData(data: unknown): TextCall[] | undefined {
  const calls: TextCall[] = []
  for (const item of [data].flat()) {
    if (!isRecord(item)) return undefined
    const body = isRecord(item.function) ? item.function : item
    const tool = NAME_KEYS.map((key) => body[key]).find((name) => typeof name === "string" && name !== "")
    const key = ARGUMENT_KEYS.find((name) => name in body)
    const isDefinition = key === "parameters" && body.description !== undefined
    if (tool === undefined || isDefinition || (key === undefined && Object.keys(body).join() !== "name"))
      return undefined
    calls.push({ tool: tool as string, args: key && parseIfJson(body[key]), id: label(item.id) })
  }
  return calls.length > 0 ? calls : undefined
}

/** The data in JSON, or in what Python prints. */
export function dataIn(text: string): unknown {
  const data = parseIfJson(text)
  return data === text ? parsePythonRepr(text, true) : data
}

const OPENING = new RegExp(String.raw`${S}(${FENCE})(?:([\w.]{1,80})(?=\()|(?=[{[]))`, "y")

/** The brackets that open at this place with all that they hold, the name before them, and any fence around them. */
function bracketed(text: string, from: number): { name: string; source: string; end: number } | undefined {
  const [opening, fence, name = ""] = matchAt(OPENING, text, from) ?? []
  if (opening === undefined) return undefined
  const start = from + opening.length
  let depth = 0
  let quote: string | undefined
  for (let at = start; at < text.length; at++) {
    const char = text[at] as string
    if (quote !== undefined) {
      if (char === "\\") at++
      else if (char === quote) quote = undefined
    } else if (char === '"' || char === "'") quote = char
    else if ("{[(".includes(char)) depth++
    else if ("}])".includes(char) && --depth === 0) {
      const closing = fence ? (matchAt(/\s*```/y, text, at + 1)?.[0].length ?? 0) : 0
      return { name, source: text.slice(start, at + 1), end: at + 1 + closing }
    }
  }
  return undefined
}

function matchAt(sticky: RegExp, text: string, at: number): RegExpExecArray | null {
  sticky.lastIndex = at
  return sticky.exec(text)
}
