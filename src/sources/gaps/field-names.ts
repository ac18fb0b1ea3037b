/**
 * What the name of a field or a column says of its value.
 * - `harmless`: settings, measurements, and calls that were only expected or offered.
 * - `calls`: tool calls or their results. `tool`: the name of one tool.
 * - `tools`: tools that were offered or used. `actions`: things done, which need not be calls.
 * - `reply`: the agent's words. `body`: the words of whoever speaks. `thought`: words that reach nobody.
 */
export type Meaning = "harmless" | "calls" | "tool" | "tools" | "actions" | "reply" | "body" | "thought"

const words = (list: string): string => `(?:${list.replaceAll(" ", "|")})`
const TOOL = words("tools? functions? func fn mcp plugins? skills?")
const USED = words("calls? called uses? used usage invocations? invoked executions? executed runs? requests? events?")
const GAVE = words(
  "results? outputs? responses? returns? inputs? args arguments params messages? traces? logs? history",
)
const SUFFIX = words(
  "count made list logs? json str history details? chunks? names? raw data info records? results? [0-9]+",
)

/** The first that matches counts. Names are in lower case, with a space between their words. */
const MEANINGS: [Meaning, RegExp][] = [
  [
    "harmless",
    new RegExp(
      `\\b${words("expect expected expectations? references? gold golden truth gt ideal targets? desired required correct oracle rubrics? criteria asserts? assertions? available allowed forbidden enabled? supports? definitions? declarations? schemas? specs? choice max parallel examples? demos? suggested planned rejected mocks?")}\\b|期望|预期|预计|参考|标准|可用|定义`,
    ),
  ],
  [
    "calls",
    new RegExp(
      `(?:\\b${TOOL} ?(?:${USED}|${GAVE})|\\b(?:called|used|invoked|executed) ${words("tools? functions? commands? actions?")}|\\b(?:actions?|commands?) ${words("taken run executed performed input")}|\\bintermediate steps)(?: ${SUFFIX})?$|(?:工具|函数|插件|接口)(?:调用|調用|执行|结果|返回|参数)(?!耗时|时间|准确|成功率)|(?:调用|調用|使用)的?(?:工具|函数|插件|接口)`,
    ),
  ],
  ["tool", /^(?:tool|(?:tool|function|func|fn|api|plugin|skill) ?name)(?: \d+)?$|^(?:工具|函数|插件|接口)名称?$/],
  ["tools", new RegExp(`^(?:${TOOL}|apis?|commands?|cmd)(?: names| \\d+)?$|^(?:工具|函数|插件|接口|命令)$`)],
  [
    "actions",
    new RegExp(
      `\\b${words("actions? steps? calls? trajectory traj traces? events? invocations? operations? observations? commands? executions?")}$|动作|操作|步骤|轨迹|调用`,
    ),
  ],
  ["thought", /\b(?:reasoning|thinking|thoughts?|plan|rationale)\b|思考|推理/],
  [
    "harmless",
    new RegExp(
      `\\b${words("ids? uuid usage tokens logprobs annotations citations config configuration settings options model llm agent policy task dataset scores? scorers? metrics? evals? evaluations? evaluators? judges? graders? feedback reward (?:reward|agent|user|env|environment)\\sinfo system instructions? prompts? template format signature errors? warnings? url time at")}$`,
    ),
  ],
  [
    "reply",
    /^(?:(?:final|actual|agent|assistant|bot|ai|model|llm) )?(?:reply|replies|responses?|answer|outputs?|completion)(?: text| \d+)?$|^(?:final|agent|assistant|bot|ai) (?:message|text)$|^refusal$|回复|回答/,
  ],
  [
    "body",
    /^(?:text|texts|content|contents|message|body|value|blocks|parts|segments|markdown|html|transcript|utterance|内容|消息|文本)$/,
  ],
]

const MAX_KEPT = 5000
const known = new Map<string, Meaning | undefined>()

export function meaningOf(name: string): Meaning | undefined {
  const kept = known.get(name)
  if (kept !== undefined || known.has(name)) return kept
  const spaced = wordsOf(name)
  const meaning = MEANINGS.find(([, pattern]) => pattern.test(spaced))?.[0]
  if (known.size < MAX_KEPT) known.set(name, meaning)
  return meaning
}

/** `toolCalls`, `tool_calls` and `Tool Calls (JSON)` all start with "tool calls". */
export function wordsOf(name: string): string {
  return name
    .slice(0, 100)
    .normalize("NFKC")
    .replace(/([a-z])([A-Z\d])/g, "$1 $2")
    .toLowerCase()
    .replace(/[^\p{L}\d]+/gu, " ")
    .trim()
}
