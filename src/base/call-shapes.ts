/** How much a text is like a call. */
export const AS_CALL = {
  /** Any code, data or markup. */
  code: 0,
  /** Offered to a reader, or a block of commands among words. */
  shown: 1,
  /** A name with values, as structured output and ordinary code have too. */
  loose: 2,
  /** A name with its arguments. */
  call: 3,
  /** Written in a way that serves only to call a tool. */
  syntax: 5,
} as const

export interface CallShape {
  /** On the scale of `AS_CALL`. */
  likeness: number
  /** The tools that it names, once for each call. */
  tools: string[]
}

/** An agent's ways of saying that it calls nothing. */
export const NO_TOOL =
  /^\W{0,4}(?:final[ _]?answer|finish|none|n\/a|null|no action|respond|reply|answer|无|最终答案|结束)\W{0,4}$/i
const VERB =
  /^(?:get|set|read|write|list|search|find|lookup|query|create|update|delete|remove|replace|insert|apply|edit|send|fetch|call|cancel|access|browser|refund|pay|transfer|verify)(?:$|[_A-Z])/
const MAX_NAMES = 200

export function namesMatching(names: RegExp, text: string): string[] {
  const found: string[] = []
  for (const match of text.matchAll(names)) {
    if (found.push(match.slice(1).find(Boolean) ?? "") === MAX_NAMES) break
  }
  return found
}

function likeliest(best: CallShape | undefined, likeness: number, tool: string | undefined): CallShape | undefined {
  if (tool !== undefined && NO_TOOL.test(tool)) return best
  const tools = tool === undefined ? [] : [tool]
  if (!best || likeness > best.likeness) return { likeness, tools }
  if (likeness === best.likeness && best.tools.length < MAX_NAMES) best.tools.push(...tools)
  return best
}

const TOOL_KEY = /^(?:(?:tool|function|func|fn|api|plugin|recipient)_?(?:name)?|(?:工具|函数|接口|插件)(?:名称?)?)$/i
const ACTION_KEY =
  /^(?:action(?:_?(?:name|type))?|command|cmd|method|operation|op|call|动作|操作|行动|命令|方法|调用)$/i
const NAME_KEY = /^(?:name|名称|名字)$/i
const ARGUMENTS_KEY =
  /^(?:arguments|args|kwargs|(?:action|tool|function)_?(?:input|args|arguments|params|parameters))$/i
const INPUT_KEY = /^(?:parameters|params|inputs?|payload|参数|參數|入参|输入)$/i
const CALLS_KEY = /^(?:(?:tool|function)_?(?:calls?|uses?)|工具调用)$/i
/** What a call may have beside its name and its arguments. */
const ASIDE_KEY = /^(?:(?:tool_?)?(?:call_?)?id|type|jsonrpc|server|thoughts?|thinking|reason(?:ing)?|plan|思考|理由)$/i
/** A brace, or a key with the start of its value. Other strings are matched so that the braces in them do not count. */
const JSON_TOKEN =
  /[{}]|(?:"([^"\n]{1,60})"|'([^'\n]{1,60})'|(?<=[{,]\s{0,9})(\w{1,60}))\s{0,9}:\s{0,40}(?=["']([^"'\n]{0,80})|(.))|"(?:[^"\\\n]|\\.){0,2000}"/g

/** Each key of an object, with its text or else the first character of its value. */
type Entries = { key: string; text: string | undefined; opens: string | undefined }[]

/** Objects are scanned and not parsed, since a model's JSON is often broken, cut or written as Python. */
export function callsInJson(text: string): CallShape | undefined {
  const start = text.indexOf("{")
  if (start < 0) return undefined
  let best: CallShape | undefined
  let hasCalls = false
  const open: { entries: Entries; before: CallShape | undefined }[] = []
  const close = (): void => {
    const { entries, before } = open.pop() as (typeof open)[number]
    const call = callOf(entries)
    if (!call) return
    // What looked like a call inside a call was one of its arguments.
    best = likeliest(call.likeness >= (best?.likeness ?? 0) ? before : best, call.likeness, call.tool) ?? before
  }
  let schemaDepth = Number.POSITIVE_INFINITY
  for (const [token, quoted, single, bare, value, opens] of text.slice(start).matchAll(JSON_TOKEN)) {
    const key = quoted ?? single ?? bare
    if (token === "{") open.push({ entries: [], before: best })
    else if (token === "}" && open.length > 0) {
      if (open.length < schemaDepth) close()
      else open.pop()
      if (open.length < schemaDepth) schemaDepth = Number.POSITIVE_INFINITY
    } else if (key !== undefined) {
      open.at(-1)?.entries.push({ key, text: value, opens })
      hasCalls ||= CALLS_KEY.test(key) && (opens === "{" || opens === "[")
      // A JSON Schema under "parameters" makes the object around it a definition.
      if (key === "type" && value === "object" && INPUT_KEY.test(open.at(-2)?.entries.at(-1)?.key ?? ""))
        schemaDepth = Math.min(schemaDepth, open.length - 1)
    }
  }
  while (open.length > 0) close()
  if (hasCalls && /(?:calls?|uses?|调用)["']?\s{0,9}:\s{0,40}(?:\[\s{0,40})?\{/i.test(text))
    return { likeness: AS_CALL.syntax, tools: best?.tools ?? namesMatching(/["']name["']: ?["']([\w.-]{1,80})/g, text) }
  return best
}

function callOf(entries: Entries): { likeness: number; tool: string } | undefined {
  const textAt = (keys: RegExp): Entries[number] | undefined => entries.find(({ key, text }) => text && keys.test(key))
  const named = textAt(TOOL_KEY) ?? textAt(ACTION_KEY) ?? textAt(NAME_KEY)
  if (!named?.text) return undefined
  const { key, text: tool } = named
  const args =
    entries.find((entry) => ARGUMENTS_KEY.test(entry.key)) ?? entries.find((entry) => INPUT_KEY.test(entry.key))
  if (!args) {
    if (NAME_KEY.test(key) && !VERB.test(tool)) return undefined
    const isTool = TOOL_KEY.test(key) && (VERB.test(tool) || /^[a-z]+_\w+$/.test(tool))
    return { likeness: isTool && entries[0] === named ? AS_CALL.syntax : AS_CALL.loose, tool }
  }
  const isOnlyCall = entries.every((entry) => entry === named || entry === args || ASIDE_KEY.test(entry.key))
  if (args.opens === "[") return { likeness: isOnlyCall && key !== "command" ? AS_CALL.syntax : AS_CALL.loose, tool }
  if (ARGUMENTS_KEY.test(args.key)) return { likeness: AS_CALL.syntax, tool }
  if (TOOL_KEY.test(key)) return { likeness: args.opens === "{" ? AS_CALL.syntax : AS_CALL.call, tool }
  const isRequest = /^(?:GET|POST|PUT|PATCH|DELETE)$/.test(tool)
  return { likeness: isOnlyCall && args.opens === "{" && !isRequest ? AS_CALL.syntax : AS_CALL.loose, tool }
}

const NO_CALL_ELEMENT =
  /^(?:html|head|body|div|span|section|form|table|thead|tbody|t[rdh]|[uo]l|li|pre|code|nav|svg|details|select|[abipu]|h\d|em|strong|img|input|meta|link|br|hr|button|label|script|style|path|rect|circle|break|speak|think|thinking|answer|response|reply)$/
/** An element that opens a line, or an empty one with attributes anywhere. */
const ELEMENT =
  /^[ \t]{0,8}<([a-z][\w-]{0,60})(?: [^<>\n]{0,300})?(?<!\/)>(\s{0,40}<[a-z])?|<([a-z][\w-]{0,60}) [\w-]{1,60}=["'][^<>\n]{0,2000}\/>/gm

export function callsInMarkup(text: string): CallShape | undefined {
  if (!text.includes("<")) return undefined
  let seen = 0
  for (const [, opened, child, empty] of text.matchAll(ELEMENT)) {
    const name = opened ?? empty ?? ""
    if (seen++ === MAX_NAMES) break
    if (NO_CALL_ELEMENT.test(name) || (opened && !text.includes(`</${name}>`))) continue
    const isAction = VERB.test(name) && !/_(?:results?$|of_)/.test(name)
    const likeness = !isAction ? AS_CALL.loose : child && name.includes("_") ? AS_CALL.syntax : AS_CALL.call
    return { likeness, tools: [name] }
  }
  return undefined
}

const WORD = String.raw`[\p{L}_][\p{L}\d_]{0,60}`
const ASCII_NAME = String.raw`(?<![\w.-])[A-Za-z_][\w.-]{0,80}`
/** A name, and then arguments by keyword, by value, as an object, or as any words in brackets. */
const INVOCATION = new RegExp(
  String.raw`(${ASCII_NAME}|(?<!\p{L})\p{Script=Han}{1,12})(?:\(\s{0,20}(?:(${WORD} ?=(?!=)|\w{1,60}: ?["'\d]|\{)|(["'“]|-?\d[\d.]{0,20}[,)])|(?<=\w\()(?!s\)))|((?:工具|函数|接口)?(?:[,，]? ?(?:with |参数|arguments|args|params|parameters){1,2}[为是:：]{0,2})?\s{0,2}\{\s{0,20}["']| \w{1,60}=\S))`,
  "gu",
)
const CALL_LABEL =
  /^[^\p{L}\d]{0,8}(?:(?:call(?:ing)?|invok(?:e|ing)|us(?:e|ing)|execut(?:e|ing))(?:[ _](?:the )?(?:tool|function|api))|(?:tool|function|api)[ _-]?(?:call|request|use)|tool|action|call(?= ?:)|(?:正在)?(?:调用|調用|执行|使用)(?:工具|函数|接口|插件)|(?:工具|函数)调用|工具|行动|动作)[^\p{L}\d]{1,6}$/iu
const CALL_VERB = /(?:\b(?:call(?:ing)?|invok(?:e|ing)|execut(?:e|ing)|tool|function)|调用|調用|执行)[^\p{L}\d]{0,4}$/iu
const NAMESPACE = /^(?:functions|tools|api)\./
const BUILT_IN =
  /^(?:print|len|range|dict|list|set|str|int|float|sum|min|max|abs|round|sorted|open|input|type|alert|require|sin|cos|tan|log|exp|sqrt|rgba?|[A-Za-z])$/
/** YAML, or a chat command such as `/refund A1`. */
const KEYED =
  /^[ \t-]{0,8}(?:(?:tool|function|action)(?:_name)?|(name|command)): ["']?([a-z_][\w.-]{0,80})["']?\n[ \t]{0,8}(?:(arguments|args|parameters|params|input)|\w{1,60}):|(?<![\s\S])\/([a-z_]{2,40}) \S/gm

export function callsInLines(text: string): CallShape | undefined {
  let best: CallShape | undefined
  for (const [, plain, name, args, command] of text.matchAll(KEYED))
    if (args || !plain) best = likeliest(best, args ? AS_CALL.call : AS_CALL.loose, name ?? command)
  for (const match of text.matchAll(INVOCATION)) {
    const likeness = likenessOfInvocation(text, match)
    if (likeness !== undefined) best = likeliest(best, likeness, match[1]?.replace(NAMESPACE, ""))
  }
  return best
}

/** Judges by the arguments, and by the words before the name on its line. */
function likenessOfInvocation(text: string, match: RegExpExecArray): number | undefined {
  const { 0: whole, 1: name = "", 2: keyword, 3: value, 4: unbracketed, index } = match
  if (BUILT_IN.test(name)) return undefined
  const near = text.slice(Math.max(0, index - 60), index)
  const before = near.slice(near.lastIndexOf("\n") + 1)
  if (CALL_LABEL.test(before) && (keyword || unbracketed)) return AS_CALL.syntax
  const isCode = /^[a-z]|_/.test(name)
  const hasValues = Boolean(keyword || (value && (isCode || !/\d/.test(value))))
  if (CALL_LABEL.test(before) || CALL_VERB.test(before))
    return hasValues || unbracketed ? AS_CALL.call : isCode ? AS_CALL.loose : undefined
  if (/[\p{L}\d]/u.test(before)) return keyword ? AS_CALL.loose : hasValues && isCode ? AS_CALL.shown : undefined
  if (index === 1 && hasValues && text.startsWith("[") && text.endsWith(")]")) return AS_CALL.syntax
  if (name.replace(NAMESPACE, "").includes(".")) return AS_CALL.loose
  if (hasValues) return index === 0 && keyword && text.endsWith(")") ? AS_CALL.syntax : AS_CALL.call
  const endsLine = /^[^\n]{0,200}\)\]?;?(?:\n|$)/.test(text.slice(index + whole.length, index + whole.length + 204))
  return isCode && (unbracketed || endsLine) ? AS_CALL.loose : undefined
}
