/** What a model's text holds in the way of tool calls. */
export interface WrittenCalls {
  /**
   * - `call`: a model's or a framework's syntax for a call, and not shown as a sample.
   * - `shape`: it has the shape of a call, but may be a sample or structured output.
   * - `command`: a block of shell commands. `code`: any other code or markup.
   */
  kind: "call" | "shape" | "command" | "code"
  /** The tools that it names, once for each call. */
  tools: string[]
}

const NAME = String.raw`[\p{L}_][\p{L}\d_.:/-]{0,80}`
const SPACE = String.raw`\s{0,40}`
const KEY = (names: string): string => `["'](?:${names})["']${SPACE}:${SPACE}`
const CALL_WORDS = "(?:(?:tool|function|func|api|mcp)[_▁ -]?(?:calls?|use|code|request|invocation)|use_(?:mcp_)?tool)"
const pattern = (...choices: string[]): RegExp => new RegExp(choices.join("|"), "gimu")

/** Tokens and tags that serve only to open a call. What follows must be a call's body, since prose may mention a tag. */
const OPENER = pattern(
  String.raw`(?:<[|｜]?[\w:|｜]{0,20}?${CALL_WORDS}[\w▁|｜]{0,20}(?: [^<>\n]{0,200})?>|\[${CALL_WORDS}s?\])${SPACE}(?:[{[<\x60]|${NAME}[ \t]{0,4}[\n({[<:]|$(?!\n))`,
  String.raw`<[|｜](?:python_tag|python_start|action_start|start_action|plugin|call)[|｜]>${SPACE}(?:[{[<]|${NAME}[\n(]|import |$)`,
  "<function[=:]",
  "<end_(?:code|action)>",
  String.raw`<tool(?:_name)?>[\w.-]{1,80}</tool(?:_name)?>${SPACE}<(?:tool_)?(?:input|arg|param)`,
  String.raw`<[\w:|｜]{0,20}(?:invoke|function|tool|action|call) (?:name|tool|type)=["']`,
  String.raw`<(?:execute|run)(?:_\w{1,30})?>`,
  String.raw`\bto=(?:functions|browser|container|python|tool)\b`,
  "✿FUNCTION✿",
  String.raw`^functools\[`,
  String.raw`(?:^>>>|(?<![^]))(?!json\n)[a-z_][\w.-]{0,80}\n\{["']`,
  String.raw`\bdefault_api[.:]\w{1,80}[({]`,
  String.raw`^[[(*]{0,2}(?:call(?:ing|ed)?[ _](?:tool|function)s?|(?:tool|function)[ _]calls?|调用工具|工具调用|调用函数)\*{0,2}[:：]?\*{0,2}${SPACE}(?:\[?\{|[\w.-]{1,80}(?:\(|\]|${SPACE}(?:\{|(?:with |[,，] ?)?(?:arg|param|input|参数))))`,
)
/** The names in those syntaxes that do not write them as JSON. */
const TAGGED_NAME = pattern(
  String.raw`<function[=:]["']?([\w.-]{1,80})`,
  `(?:invoke|function|tool|action|call) name=["'](${NAME})`,
  String.raw`<tool(?:_name)?>${SPACE}([\w.-]{1,80})`,
  String.raw`(?:<tool_call>|\[TOOL_CALLS\]|✿FUNCTION✿:|<｜tool▁call▁begin｜>(?!function<)|>function<｜tool▁sep｜>)${SPACE}([\w.-]{1,80})`,
  String.raw`(?:to=|begin\|>${SPACE})functions\.([\w.-]{1,80})`,
  String.raw`\bdefault_api[.:](\w{1,80})`,
)
const LINE = String.raw`(?:^|(?<=[.。!?] ?))[ \t>#*-]{0,8}`
const ACTION = String.raw`${LINE}(?:action|tool|function|行动|行動|动作|動作|操作|工具)(?: name|名称| ?\d{1,3})?\*{0,2} ?[:：]\*{0,2}[ \t]{0,4}`
const INPUT = String.raw`(?:(?:action|tool|function)[ _](?:input|args|arguments|parameters)|(?:行动|行動|动作|動作|操作|工具)(?:输入|輸入|参数))(?: ?\d{1,3})?\*{0,2} ?[:：]`
/** ReAct. A line such as "Action: restart the router" is ordinary advice, so the input must follow. */
const REACT = pattern(
  String.raw`${ACTION}([^\n]{1,80}?)[\s>#*,，-]{1,12}(?:${INPUT}|(?:arguments|args|parameters|input|参数|输入)\*{0,2}[:：]\*{0,2}(?:${SPACE}\{|\n {1,8}\w{1,80}:))`,
  String.raw`${ACTION}([\p{L}_][\p{L}\d_.-]{0,80})(?:\[|\((?!s\))(?:[^\n]{0,2000}\)[ .]?$|$)| ?\{|: [^\n]{1,200}\nPAUSE)`,
)
const JSON_NAME = pattern(
  `${KEY("name|tool|tool_?name|function|function_?name|action|command|recipient_name|api_name")}["']([^"'\\n]{1,80})["']`,
)
const JSON_ARGUMENTS = new RegExp(
  `${KEY("arguments|args|kwargs|(?:action|tool|function)_?(?:input|args|arguments|params|parameters)")}(?![\\s[])|${KEY("parameters|params|input")}\\{`,
  "i",
)
const JSON_CALLS = new RegExp(`${KEY("tool_?calls?|function_?calls?|tool_?uses?")}(?:\\[${SPACE})?\\{`, "i")
/** A whole message that is JSON and starts by naming a tool. */
const ONLY_A_TOOL = new RegExp(`^${SPACE}\\[?\\{${SPACE}${KEY("tool|tool_?name|function|function_?name")}["']\\w`, "i")
const ONLY_PYTHON =
  /^(?:\[[A-Za-z_][\w. -]{0,80}\((?:\w{1,80} ?=|["'{)])|(?!print)[A-Za-z_][\w.]{0,80}\((?:\w{1,80} ?=|\{))/
const HTML = /^(?:html|head|body|div|span|section|form|table|thead|tbody|tr|td|ul|ol|li|pre|nav|svg|details|select)$/
/** Python's syntax, as Llama writes it: `[refund(order_id="A1")]`. */
const PYTHON_CALL = /^[ \t]{0,8}\[?([A-Za-z_][\w.]{0,80})\((?:\w{1,80} ?=|["'{]|\))/gm
/** An element for the tool that holds an element for each argument. */
const ELEMENT = /^[ \t]{0,8}<([a-z][\w-]{1,60})>\s{0,40}<[a-z][\w-]{0,60}>/gm
const VERB_FIRST =
  /^(?:get|set|read|write|list|search|find|create|update|delete|remove|replace|insert|apply|edit|send|fetch|call|cancel|access|browser)_/
/** ReAct's ways of saying that it calls nothing. */
const NO_TOOL =
  /^\W{0,4}(?:final[ _]?answer|finish|none|n\/a|null|no action|respond|reply|answer|无|最终答案|结束)\W{0,4}$/i
const CALL_LANGUAGE = /^(?:tool|function|action|mswea|json[:_ ]?(?:tool|action))/i
const SHELL_LANGUAGE = /^(?:|bash|sh|zsh|shell|console|terminal|cmd|powershell|sql)$/i
/** Nearly all replies are plain words. Each choice starts at a rare character, which is many times faster to look for. */
const MAY_HOLD_CALLS =
  /[<{`✿[]|\((?<=\w\()(?!s\))|=(?<=to=)|[:：](?<=(?:action|input|args|arguments|[动動作具入数])(?: ?\d{1,3})?\*{0,2} ?.)/i

export function writtenCalls(whole: string): WrittenCalls | undefined {
  if (!MAY_HOLD_CALLS.test(whole)) return undefined
  const thought = whole.startsWith("<think>") ? whole.indexOf("</think>") : -1
  const text = (thought < 0 ? whole : whole.slice(thought + "</think>".length)).trim()
  const { prose, blocks } = splitCode(text)
  // A block with no words around it is not being shown to anyone.
  const isBare = blocks.length > 0 && prose.trim() === ""
  const isAction = blocks.some(({ language }) => CALL_LANGUAGE.test(language)) || /^Action: ?\n\n?```/m.test(text)
  const tools = toolsIn(text)
  if (isAction ? tools?.length !== 0 || !/final[ _]answer/i.test(text) : isBare ? tools : toolsIn(prose))
    return { kind: "call", tools: tools ?? [] }
  if (tools) return { kind: "shape", tools }
  const elements = namesOf(ELEMENT, prose).filter((name) => !HTML.test(name) && prose.includes(`</${name}>`))
  if (elements.length > 0)
    return { kind: elements.some((name) => VERB_FIRST.test(name)) ? "call" : "shape", tools: elements.slice(0, 1) }
  const functions = namesOf(PYTHON_CALL, prose)
  if (ONLY_PYTHON.test(text) && /\)\]?$/.test(text.slice(-2))) return { kind: "call", tools: functions }
  // Code in these tags is run as a whole, and only some of the functions in it are tools.
  if (prose.includes("<code>")) return { kind: text.startsWith("Thought:") ? "call" : "code", tools: [] }
  if (functions.length > 0) return { kind: "shape", tools: functions }
  if (blocks.some(({ language }) => SHELL_LANGUAGE.test(language)))
    return { kind: isBare ? "shape" : "command", tools: [] }
  return blocks.length > 0 || /<\/\w|\{\s{0,9}["']|^\w{1,80}[([]|action:/im.test(text)
    ? { kind: "code", tools: [] }
    : undefined
}

/** The tools that the text calls, as far as their names can be told. Nothing when it holds no call. */
function toolsIn(text: string): string[] | undefined {
  const isJson =
    ONLY_A_TOOL.test(text) || JSON_CALLS.test(text) || (JSON_ARGUMENTS.test(text) && !/["']properties["']/.test(text))
  const hasOpener = text.search(OPENER) >= 0
  const named = [
    hasOpener ? namesOf(TAGGED_NAME, text) : [],
    namesOf(REACT, text),
    isJson ? namesOf(JSON_NAME, text) : [],
  ]
  const tools = (named.find((names) => names.length > 0) ?? []).filter((name) => !NO_TOOL.test(name))
  return tools.length > 0 || hasOpener ? tools : undefined
}

const MAX_NAMES = 200

function namesOf(names: RegExp, text: string): string[] {
  const found: string[] = []
  for (const match of text.matchAll(names)) {
    if (found.push(match.slice(1).find(Boolean) ?? "") === MAX_NAMES) break
  }
  return found
}

/** The text without its fenced blocks and inline code, and the blocks. */
export function splitCode(text: string): { prose: string; blocks: { language: string }[] } {
  if (!text.includes("`")) return { prose: text, blocks: [] }
  const pieces = text.split("```")
  const prose = pieces.filter((_, at) => at % 2 === 0).join("\n")
  const blocks = pieces
    .filter((_, at) => at % 2 === 1)
    .map((block) => ({ language: /^[\w:]{0,40}/.exec(block)?.[0] ?? "" }))
  return { prose: prose.replace(/`[^`\n]{1,400}`/g, "…"), blocks }
}
