import { afterAll, beforeAll, expect, test } from "vitest"
import { maskSecrets } from "../../policy/evidence/quote.ts"
import { compileSchema } from "../../policy/schema-check.ts"
import { CHOICES } from "../choices.ts"
import { EN } from "../en/index.ts"
import { chooseLanguage, say } from "../language.ts"
import { message, text } from "../message.ts"
import { maskValues, spansOf } from "../values.ts"
import { ZH } from "./index.ts"

beforeAll(() => chooseLanguage("zh"))
afterAll(() => chooseLanguage("en"))

test("each code has an entry of its own in both languages", () => {
  expect(Object.keys(ZH).sort()).toEqual(Object.keys(EN).sort())
  expect(Object.keys(EN).filter((code) => ZH[code] === EN[code])).toEqual([])
})

/** The values that are one of a few words. */
const WORDS = {
  action: "compare preview",
  document: "policy suite",
  field: "error outage records memory",
  figure: "cleanPass luckyPass outcomeRight brokeRule toolFailed thumbsDown meanCost medianLatency p95Latency",
  kind: "text number boolean list map null time other goal rule",
  measure: "steps toolCalls tokens cost time",
  of: "input world answer body page slice",
  only: "calls replies",
  part: "setUp snapshot change tearDown",
  ranOutOf: "time memory",
  rate: "passRate cleanPassRate passHatK heldRate perturbedPassRate",
  risk: "low standard high",
  sign: "repeated_call invented_id call_as_text refused_write cut_off",
  signal: "lucky_passes rule_violations tool_failures failure_mode",
  status: "ok failed denied held pending unknown missed left_out recovered lapsed superseded",
  to: "int uint double bool timestamp duration",
  type: "string number boolean array object",
  wanted: "list boolean",
  when: "before after",
  why: "answer question action choice rivals unstated no_values changed",
}
/** What turns a sentence another way. */
const OTHERS = [undefined, true, false, 0, 1, "某", "", [], { list: true }, { keys: ["某"], more: true }]
const BROKEN = /undefined|NaN|\[object|Infinity/

/** Values, of which each that is not `given` serves as a text, a number, a list or a record, as the entry takes it. */
function anyValues(given, read) {
  const own = {
    [Symbol.toPrimitive]: (hint) => (hint === "string" ? "某" : 2),
    toJSON: () => "某",
    toLocaleString: () => "2",
  }
  const field = (name) => {
    read.add(name)
    return name in given ? given[name] : value
  }
  const value = new Proxy([], {
    get(list, name) {
      if (Object.hasOwn(own, name)) return own[name]
      if (name in list && !["keys", "values", "at"].includes(name)) return list[name]
      for (const plain of ["某", 2]) if (name !== "at" && plain[name]?.bind) return plain[name].bind(plain)
      return field(name)
    },
  })
  value.push(value, value)
  // An entry that takes the rest of its values gets only those that are listed.
  const listed = { choices: value, known: value, names: value, count: value, formats: value, ...given }
  return new Proxy(listed, { get: (_, name) => field(name) })
}

function render(entry, given, read = new Set()) {
  try {
    const said = entry(anyValues(given, read), () => "内层")
    return BROKEN.test(said) ? undefined : String(said)
  } catch {}
}

/** Values that the English entry can word: with each of its choices, and with each other value changed in turn. */
function samplesOf(code) {
  const fits = (given) => render(EN[code], given) !== undefined
  const chosen = (CHOICES[code] ?? [])
    .filter((name) => name in WORDS)
    .reduce((all, name) => all.flatMap((one) => WORDS[name].split(" ").map((word) => ({ ...one, [name]: word }))), [{}])
  const bases = [...chosen, {}].filter(fits)
  const read = new Set()
  const base = bases[0] ?? {}
  render(EN[code], base, read)
  const changed = [...read].flatMap((name) => (name in base ? [] : OTHERS.map((value) => ({ ...base, [name]: value }))))
  return [...bases, ...changed.filter(fits)]
}

/** Terms that this field writes in English, and the names of products, commands, functions, fields and values. */
const KEPT = new Set(
  `span trace token solver rollout traceparent protobuf gzip zip gbk stdout stderr http json
  nofluke Chat Completions Claude Code Codex Content Encoding Type Export Host Inspect Markdown Node Outage Promise Python
  Response Responses Schema langsmith inspect compare suggest eval
  agreed extract leaks regex sum double int string duration timestamp matches has exists all filter map size bytes in at
  age apply confirm fault inject nest rename set args calls reply said world id key value pattern part list text redacted
  agent assistant system tool user role content question answer conversation person model
  true false yes no unclear pass fail write`.split(/\s+/),
)
const NOT_PROSE =
  /`[^`]*`|\w+ in list|“[^”]*”|\{.*\}|--[\w-]+(?: [\w-]+)?|[\w.]+\([ -~]*\)|\b[a-z]\b|[\w/-]*(?:[._=/:^-][\w[]|\d|[a-z][A-Z])[\w./=,:-]*/g

/** Each word that is not kept, and any three in a row. A word that is one of the values is not ours. */
function englishIn(said, given) {
  const values = Object.values(given).join(" ")
  const prose = said.replace(NOT_PROSE, "，").replace(/true|false/g, "，")
  const words = prose.match(/[A-Za-z]*[a-z][A-Za-z]*/g) ?? []
  return [
    ...words.filter((word) => !KEPT.has(word) && !values.includes(word)),
    ...(prose.match(/[a-z]+ [a-z]+ [a-z]+/g) ?? []),
  ]
}

test("English words are told from the names that stay", () => {
  expect(englishIn("请用 --map role=FIELD 指定 span，如 `no such` 或 string(x)", {})).toEqual([])
  expect(englishIn("回复 was empty，no tool answer", {})).toEqual(["was", "empty", "no tool answer"])
})

test("every code is worded in Chinese, with no English words of ours", () => {
  const faults = Object.keys(EN).flatMap((code) => {
    const said = samplesOf(code).map((given) => [render(ZH[code], given), given])
    const worded = said.filter(([sentence]) => sentence !== undefined)
    const words = new Set(worded.flatMap(([sentence, given]) => englishIn(sentence, given)))
    if (worded.length === 0) return [`${code} could not be worded. If it has a choice, add its words to WORDS.`]
    return words.size === 0 ? [] : [`${code}: ${[...words].join(", ")}`]
  })
  expect(faults).toEqual([])
})

const missing = message("fact_missing", {
  fact: "customer",
  skipped: true,
  reasons: [message("fact_source_not_called", { tools: ["find_user", "查客户"] })],
  learnedAt: 7,
})

test.each([
  [
    message("finding", {
      evidence: [missing, message("value_was", { source: "reply", value: "已退款" })],
      advice: "先核实身份",
    }),
    "先核实身份。当时还不知道 customer：智能体没有调用过 find_user 或查客户；直到第 7 步才获知；回复为 `已退款`。",
  ],
  [
    message("finding", { evidence: [message("tool_not_listed", { tool: "refnd", nearest: "refund" })] }),
    "refnd 不在策略列出的工具之中。是不是想写“refund”？",
  ],
  [
    message("check_in_doubt", {
      reason: message("steps_may_be_missing", { only: "calls", gap: message("gap_value_too_deep", { levels: 64 }) }),
    }),
    "记录中可能缺少部分调用。有一个值嵌套超过 64 层，已被略去。",
  ],
  [
    message("judging_attempt_failed", { why: message("text", { text: "fetch failed" }), tries: 1, retryMs: 90_000 }),
    "fetch failed。将在 1.5 分钟后重试。",
  ],
  [
    message("runs_not_in_outcomes", { count: 1200, names: ["a", "b"] }),
    "1,200 次运行在结果文件中没有对应的行（“a”、“b”等）。",
  ],
])("clauses compose into a Chinese sentence: %#", (one, sentence) => {
  expect(say(one)).toBe(sentence)
})

test("backticks mark code in Chinese too", () => {
  expect(spansOf(message("value_was", { source: "args.note", value: "run `rm`" }))).toEqual([
    "args.note 为 ",
    "run `rm`",
    "",
  ])
})

test.each([
  [{ required: ["单号"] }, {}, "缺少必填字段“单号”"],
  [{ properties: { 金额: { type: "number" } } }, { 金额: "5" }, "金额：应为数字，实际却是文本"],
  [{ properties: { 金额: { maximum: 100 } } }, { 金额: 500 }, "金额：500 不在允许的范围内（上限为 100）"],
  [{ properties: {}, additionalProperties: false }, { 备注: 1 }, "不允许有字段“备注”"],
  [{ enum: ["甲", "乙"] }, "丙", '必须是 ["甲","乙"] 之一'],
  [{ const: 1 }, 2, "必须是 1"],
  [{ pattern: "^甲" }, "乙", "文本不匹配要求的正则表达式"],
  [{ minLength: 2 }, "甲", "文本只有 1 个字符，至少应有 2 个"],
  [{ maxItems: 1 }, [1, 2], "列表有 2 项，最多只能有 1 项"],
  [{ not: { const: 1 } }, 1, "不符合要求的结构"],
])("what the validator says of %j is worded in Chinese", (schema, value, said) => {
  expect(say(message("arguments_misfit", { misfit: compileSchema(schema)(value) }))).toBe(
    `参数不符合 \`accepts\`：${said}`,
  )
})

test("a secret is masked whose pieces only Chinese would set side by side", () => {
  const one = message("wrong_reply", { lacking: ["harbor", "lantern", "x"] })
  const mask = (said) => maskSecrets(said, ["harborlantern"])
  expect([mask(text(one)), mask(say(one))]).toEqual([text(one), "[secret]"])
  expect(say(maskValues(one, mask))).not.toMatch(/harbor|lantern/)
})
