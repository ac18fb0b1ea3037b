import { afterAll, beforeAll, expect, test } from "vitest"
import { parseYaml } from "../base/parse-yaml.ts"
import { errorMessage } from "../messages/errors.ts"
import { chooseLanguage, say } from "../messages/language.ts"
import { text } from "../messages/message.ts"
import { compilePolicy } from "./compile-policy.ts"

beforeAll(() => chooseLanguage("zh"))
afterAll(() => chooseLanguage("en"))

function refusalOf(yaml) {
  try {
    const { value, locate } = parseYaml(yaml, "p.yaml")
    compilePolicy(value, locate)
  } catch (error) {
    return error
  }
  throw new Error("The policy was accepted.")
}

const rule = (keys) => `rules:\n  - { id: r, ${keys} }`
const must = (expression) => rule(`before: pay, must: '${expression}'`)

test("a misspelt key is named in Chinese with its place, and stays English for programs", () => {
  const error = refusalOf("rules:\n  - id: r\n    befor: pay\n    must: true")
  expect(say(errorMessage(error))).toBe('p.yaml:3:5  规则 "r"：含有未知的键 "befor"。是否想写 "before"？')
  expect(error.message).toBe('p.yaml:3:5  rule "r" has an unknown key "befor". Did you mean "before"?')
})

test.each([
  "rules:\n\t- id: x",
  "rules：[]\nfacts: {}",
  "rules:\n  - must: a: b",
  "rules: *nothing",
  "[1]",
  "rules: [{ before: 3 }]",
  "allowlist: true",
  "facts: { a: { from: x, expires: soon } }",
  "tools: { a: { effect: reed, accepts: { require: [x], pattern: '(' } } }",
  "tools: { a: { accepts: { $ref: '#/nowhere' } } }",
  rule("before: 'a*, b', must: true"),
  rule("before: a, at: end, must: true, never: true"),
  rule("before: a, limit: { max: 1.5, within: 0s }"),
  rule("at: end, noFalseClaim: true"),
  rule("noFalseClaim: xyzzy"),
  rule("at: end, judge: { use: plan, levels: { 2: x } }"),
  rule("check: { reply: { matches: '(?=a)', contains: {} } }"),
  rule("check: {}"),
  ...["args.a and args.b", "arg.a", "facts.x", "len(args.a) > 1", "sise(args.a)", "now > 1", "1 + 1", '1 > "a"'].map(
    must,
  ),
  ...['calls.exists(c, c.status == "okay")', 'user.contains("a")', 'regex(args.a, "(")', 'leaks(args, "")'].map(must),
])("no sentence of ours is English for %j", (yaml) => {
  for (const mistake of refusalOf(yaml).mistakes) {
    expect(text({ code: mistake.code, values: mistake.values })).toBe(mistake.message)
    // A parser's own words stand in Chinese quotation marks.
    const ours = say(mistake).replace(/“.*”/, "")
    expect(ours).toMatch(/\p{Script=Han}/u)
    expect(ours).not.toMatch(/[a-z]+ [a-z]+ [a-z]+/i)
  }
})
