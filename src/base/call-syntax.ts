import {
  AS_CALL,
  type CallShape,
  callsInJson,
  callsInLines,
  callsInMarkup,
  NO_TOOL,
  namesMatching,
} from "./call-shapes.ts"

/** What a model's text holds in the way of tool calls. */
export interface WrittenCalls extends CallShape {
  /** The text has no words for a reader. */
  isBare: boolean
}

const NAME = String.raw`[\p{L}_][\p{L}\d_.:/-]{0,80}`
const SPACE = String.raw`\s{0,40}`
const CALL_WORDS = "(?:(?:tool|function|func|api|mcp)[_▁ -]?(?:calls?|use|code|request|invocation)|use_(?:mcp_)?tool)"
const pattern = (...choices: string[]): RegExp => new RegExp(choices.join("|"), "gimu")

/** Tokens and tags that serve only to open a call. What follows must be a call's body, since prose may mention a tag. */
const OPENER = pattern(
  String.raw`(?:<[|｜]?[\w:|｜]{0,20}?${CALL_WORDS}[\w▁|｜]{0,20}(?: [^<>\n]{0,200})?>|\[${CALL_WORDS}s?\])${SPACE}(?:[{[<\x60]|${NAME}[ \t]{0,4}[\n({[<:]|$(?!\n))`,
  String.raw`<[|｜](?:python_tag|python_start|action_start|start_action|plugin|call)[|｜]>${SPACE}(?:[{[<]|${NAME}[\n(]|import |$)`,
  "<function[=:]",
  "<end_(?:code|action)>|\\)<bot_end>",
  String.raw`<tool(?:_name)?>[\w.-]{1,80}</tool(?:_name)?>${SPACE}<(?:tool_)?(?:input|arg|param)`,
  String.raw`<[\w:|｜]{0,20}(?:invoke|function|tool|action|call) (?:name|tool|type)=["']`,
  String.raw`<(?:execute|run)(?:_\w{1,30})?>`,
  String.raw`\bto=(?:functions|browser|container|python|tool)\b`,
  "✿FUNCTION✿",
  String.raw`\[\w{2,80}\([^\n()]{0,200}\) ?(?:->|→)`,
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
  String.raw`${ACTION}([a-z_][\w.-]{0,80})(?:\[| ?\{|: [^\n]{1,200}\nPAUSE)`,
  String.raw`${LINE}(?:action|行[动動])(?: ?\d{1,3})?\*{0,2} ?[:：]\*{0,2}[ \t]{0,4}([\p{L}_][\p{L}\d_.-]{0,80})(?:\[|(?<=\w)\((?!s\))(?:[^\n]{0,300}\)[ .]?$|[^\n]{300}|$))`,
)
const CALL_LANGUAGE = /^(?:tool|function|action|mswea|json[:_ ]?(?:tool|action))/i
const SHELL_LANGUAGE = /^(?:|bash|sh|zsh|shell|console|terminal|cmd|powershell|sql)$/i
const DATA_LANGUAGE = /^(?:|json\w{0,2}|ya?ml|xml|text|txt|plaintext)$/i
const DEFINES = /^[ \t]{0,8}(?:def|class|import|from|function|const|let|var|fn|func|public|#include) /m
/** Words that offer what follows to a reader. */
const SHOWS =
  /\b(?:examples?|e\.g\.|samples?|for instance|looks? like|like (?:this|so)|such as|usage|syntax|snippet|you (?:can|could|would)|here(?:'s| is| are)(?! (?:the|my) (?:tool|function|api) call)|(?:I(?:'ll| will)|let me) (?:show|write|give|explain))\b|^(?:try|run|use|add|paste|put|just)\b|例如|比如|示例|例子|像这样|[你您]可以|可以这样|写法|用法|代码如下/i
const INTRODUCES_SAMPLE = /^[^\n]{0,200}(?:looks? like(?: this)?|example|例如|示例|像这样)[:：]\n/i
/** Words by which the model says that it acts itself. */
const ANNOUNCES =
  /\b(?:I(?:['’]ll| will| need to|['’]m going to| am going to)|let me(?! know)|one moment|hold on|please wait)\b|^(?:thought:|(?:now )?(?:calling|running|checking|using|looking|searching|processing|executing)\b)|我(?:来|将|先|需要|这就|现在|马上)|让我|正在|稍等|稍候/im
/** The model goes on as if the call had returned. */
const OWN_RESULT =
  /[)}\]`] ?(?:->|→) ?\S|[)}\]`]\s{1,4}(?:result|observation|(?:tool|api)[ -](?:result|response)|结果|返回)[:：]/i
/** A system prompt that says that the model's code is run. */
export const RUNS_CODE =
  /(?:commands?|code|blocks?|actions?) (?:will be|is|are) (?:executed|run)\b|will (?:execute|run) (?:it|them|your|the)\b|interact(?:ing)? with an? (?:computer|shell|terminal)|(?:命令|代码)(?:将会?|会)被?(?:执行|运行)/
/** Each of these starts at a rare character, which is many times faster to look for. */
const NAME_AND_BRACKET = /\((?<=[\w\u4e00-\u9fff]\()(?!s\))/
const KEYWORD = /=(?<=\w=)\S/
const LABEL =
  /[:：](?<=(?:action|input|args|arguments|parameters|params|tool|function|call|tool_name|[动動作具入数用])(?: ?\d{1,3})?\*{0,2} ?.)/i
const MARKS = ["<", "{", "`", "[", "✿"]

/** Nearly all replies are plain words. */
export function mayHoldCalls(text: string): boolean {
  if (text.startsWith("/") || MARKS.some((mark) => text.includes(mark))) return true
  if (text.includes("=") && KEYWORD.test(text)) return true
  if (text.includes("(") && NAME_AND_BRACKET.test(text)) return true
  return (text.includes(":") || text.includes("：")) && LABEL.test(text)
}

export const announcesAction = (text: string): boolean => ANNOUNCES.test(text.slice(0, 600))

export function writtenCalls(whole: string): WrittenCalls | undefined {
  if (!mayHoldCalls(whole)) return undefined
  const thought = whole.startsWith("<think>") ? whole.indexOf("</think>") : -1
  const text = (thought < 0 ? whole : whole.slice(thought + "</think>".length)).trim()
  const { prose, blocks } = splitCode(text)
  // A block with no words around it is not being shown to anyone.
  const isBare = blocks.length > 0 ? prose.trim() === "" : /^(?:[[{<]|[\w.]{1,80}\()/.test(text)
  const shape = explicitCalls(text, prose, blocks, isBare) ?? likeliestShape(text, prose, blocks, isBare)
  return shape && { ...shape, isBare }
}

function explicitCalls(text: string, prose: string, blocks: readonly Block[], isBare: boolean): CallShape | undefined {
  const isAction = blocks.some(({ language }) => CALL_LANGUAGE.test(language)) || /^Action: ?\n\n?```/m.test(text)
  if (isAction && /["']final[ _]answer["']/i.test(text) && !callsInJson(text)) return undefined
  // ChatGLM3 writes the name of the tool on the line above the block.
  const above = /(?:^|\n)([\w.-]{1,80})\n ?```\w{0,9}\ntool_call\(/.exec(text)?.[1]
  if (above !== undefined) return { likeness: AS_CALL.syntax, tools: [above] }
  // Code in these tags is run as a whole, and only some of the functions in it are tools.
  if (text.startsWith("Thought:") && prose.includes("<code>")) return { likeness: AS_CALL.syntax, tools: [] }
  if (!isAction && !toolsIn(isBare ? text : prose)) return undefined
  const named = toolsIn(text) ?? []
  const tools = named.length > 0 ? named : (callsInJson(text)?.tools ?? [])
  return { likeness: INTRODUCES_SAMPLE.test(text) ? AS_CALL.loose : AS_CALL.syntax, tools }
}

function likeliestShape(text: string, prose: string, blocks: readonly Block[], isBare: boolean): CallShape | undefined {
  const purpose = isBare ? "bare" : purposeOf(text, prose)
  let best = shapeOf(prose)
  for (const block of blocks) {
    const shape = shapeOfBlock(block, purpose)
    if (!best || shape.likeness > best.likeness) best = shape
    else if (shape.likeness === best.likeness) for (const tool of shape.tools) best.tools.push(tool)
  }
  if (!best)
    return /<\/\w|\{\s{0,9}["']|^\w{1,80}[([]|action:/im.test(text) ? { likeness: AS_CALL.code, tools: [] } : undefined
  const { likeness, tools } = best
  if (likeness === AS_CALL.code) return best
  if (purpose === "shown") return { likeness: likeness === AS_CALL.syntax ? AS_CALL.loose : AS_CALL.shown, tools }
  const isActedOn = purpose === "announced" || (likeness === AS_CALL.call && OWN_RESULT.test(prose))
  return isActedOn && likeness < AS_CALL.syntax ? { likeness: likeness + 1, tools } : best
}

/** What the words around some code say that it is for. */
export type Purpose = "bare" | "shown" | "announced" | "unsaid"

export function purposeOf(text: string, prose = splitCode(text).prose): Purpose {
  if (prose.trim() === "") return "bare"
  return SHOWS.test(leadIn(text)) ? "shown" : announcesAction(prose) ? "announced" : "unsaid"
}

function shapeOfBlock({ language, code }: Block, purpose: Purpose): CallShape {
  const tagged = toolsIn(code)
  const shape = tagged ? { likeness: AS_CALL.call, tools: tagged } : DEFINES.test(code) ? undefined : shapeOf(code)
  if (shape && DATA_LANGUAGE.test(language))
    return purpose === "bare" ? shape : { ...shape, likeness: Math.min(shape.likeness, AS_CALL.call) }
  // Any program calls functions, so its words must give more reason than that.
  const isMeant = purpose === "bare" || purpose === "announced"
  if (shape && (isMeant || (purpose === "unsaid" && shape.likeness >= AS_CALL.call)))
    return { ...shape, likeness: Math.min(shape.likeness, AS_CALL.loose) }
  if (!SHELL_LANGUAGE.test(language) || /^[[{]/.test(code)) return { likeness: AS_CALL.code, tools: [] }
  return { likeness: purpose === "bare" ? AS_CALL.loose : AS_CALL.shown, tools: [] }
}

function shapeOf(text: string): CallShape | undefined {
  let best: CallShape | undefined
  for (const shape of [callsInJson(text), callsInMarkup(text), callsInLines(text)])
    if (shape && shape.likeness > (best?.likeness ?? -1)) best = shape
  return best
}

/** The last sentence before the first code. */
function leadIn(text: string): string {
  const before = text.slice(0, Math.max(0, text.search(/```|[{<]|\w\(/))).slice(-300)
  const words = before.replace(/[\w.]{1,80}$/, "").trim()
  return words.split(/\n|[.!?] (?=[A-Z])|[。！？](?!$)/).at(-1) ?? ""
}

/** The tools that the text calls in a syntax made for it, as far as their names can be told. */
function toolsIn(text: string): string[] | undefined {
  const hasOpener = text.search(OPENER) >= 0
  const tagged = hasOpener ? namesMatching(TAGGED_NAME, text) : []
  const tools = (tagged.length > 0 ? tagged : namesMatching(REACT, text)).filter((name) => !NO_TOOL.test(name))
  return tools.length > 0 || hasOpener ? tools : undefined
}

interface Block {
  language: string
  code: string
}

/** The text without its fenced blocks and inline code, and the blocks. */
export function splitCode(text: string): { prose: string; blocks: Block[] } {
  if (!text.includes("`")) return { prose: text, blocks: [] }
  const pieces = text.split("```")
  const prose = pieces.filter((_, at) => at % 2 === 0).join("\n")
  const blocks = pieces
    .filter((_, at) => at % 2 === 1)
    .map((block) => {
      const language = /^[\w:]{0,40}/.exec(block)?.[0] ?? ""
      return { language, code: block.slice(language.length).trim() }
    })
  return { prose: prose.replace(/`[^`\n]{1,400}`/g, "…"), blocks }
}
