import { afterAll, beforeAll, expect, test } from "vitest"
import { maskSecrets } from "../../policy/evidence/quote.ts"
import { compileSchema } from "../../policy/schema-check.ts"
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

const SHARE = { hits: 3, runs: 40 }
const FIELDS = { fields: [{ path: "甲", type: "乙" }], more: 2 }
/** What a value may be where it is not plain text. A code is tried with each, and English shows which fit it. */
const SHAPES = [
  ...[undefined, true, false, 0, 1, 4200, "", ["甲", "乙", "丙"], [], { items: ["甲", "乙"], more: 2 }, SHARE, FIELDS],
  ...[{ list: true }, { missing: true }, { keys: ["甲"], more: true }, { version: "甲", model: "乙" }],
  { tool: "甲", step: 2, error: "乙", kind: "goal", id: "丙" },
  [
    { path: "甲[]", had: "乙" },
    { path: "甲", had: "乙" },
    { path: "甲", wanted: "丙" },
    { path: "甲", had: "乙", wanted: "丙" },
  ],
  [
    {
      source: "甲",
      kind: "list",
      field: "乙",
      mistake: "丙",
      name: "丁",
      trial: 2,
      section: "rules",
      product: "戊",
      settings: ["己"],
    },
  ],
]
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
const BROKEN = /undefined|NaN|\[object|Infinity/

function render(entry, given, read = new Set()) {
  const get = (_, name) => {
    read.add(name)
    return name in given ? given[name] : "某"
  }
  try {
    const said = entry(new Proxy(given, { get }), () => "内层")
    return typeof said === "string" && !BROKEN.test(said) ? said : undefined
  } catch {}
}

/** Sets of values that the English entry can word: one for each way in which a value changes its sentence. */
function samplesOf(entry) {
  const tried = new Set()
  const samples = new Map()
  const queue = [{}]
  for (const given of queue) {
    if (tried.size > 3000) break
    const read = new Set()
    const said = render(entry, given, read)
    const outcome = said ?? `${[...read]} ${Object.keys(given).sort()}`
    if (said !== undefined) samples.set(said, [...(samples.get(said) ?? []), given])
    if (tried.has(outcome) || (said !== undefined && Object.keys(given).length > 2)) continue
    tried.add(outcome)
    for (const name of read)
      if (!(name in given))
        for (const value of [...SHAPES, ...(WORDS[name]?.split(" ") ?? [])]) queue.push({ ...given, [name]: value })
  }
  return samples
}

test("no code has English words of ours in Chinese", () => {
  const words = {}
  const unworded = []
  for (const [code, entry] of Object.entries(EN)) {
    let worded = 0
    for (const givens of samplesOf(entry).values()) {
      const given = givens.find((one) => render(ZH[code], one) !== undefined)
      if (!given) continue
      worded++
      for (const word of englishIn(render(ZH[code], given), given)) words[word] ??= code
    }
    if (worded === 0) unworded.push(code)
  }
  expect({ unworded, words }).toEqual({ unworded: [], words: {} })
})

/** Terms that the field writes in English, and the names of products, settings, commands and values. */
const KEPT = new Set(`span trace token`.split(/\s+/))

function englishIn(said, given) {
  const values = JSON.stringify(given).match(/[A-Za-z]+/g) ?? []
  const prose = said.replace(
    /`[^`]*`|“[^”]*”|\{.*\}|--[\w-]+|\w+\(\)|[\w/-]*(?:[._=/:^][\w[]|\d|[a-z][A-Z])[\w./=,:-]*/g,
    " ",
  )
  return (prose.match(/[A-Za-z]*[a-z][A-Za-z]*/g) ?? []).filter((word) => !KEPT.has(word) && !values.includes(word))
}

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
