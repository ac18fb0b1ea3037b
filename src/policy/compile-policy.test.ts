import { readFileSync } from "node:fs"
import { Validator } from "@cfworker/json-schema"
import { expect, test } from "vitest"
import { parse } from "yaml"
import { policyOf } from "../grade/testing/script.ts"
import { text } from "../messages/message.ts"
import { policyJsonSchema } from "./definition.ts"

const withRule = (...lines) => `facts:\n  customer: { from: verify }\nrules:\n  - id: r\n    ${lines.join("\n    ")}\n`
const must = (expression) => withRule("before: refund", `must: ${expression}`)

test.each([
  [withRule("befor: refund", "must: true"), 'p.yaml:5:5  rule "r" has an unknown key "befor". Did you mean "before"?'],
  ["rule: []", 'p.yaml:1:1  the policy has an unknown key "rule". Did you mean "rules"?'],
  ["facts:\n  a: { form: x, from: x }", 'p.yaml:2:8  fact "a" has an unknown key "form". Did you mean "from"?'],
  ["facts:\n  a: { when: true }", '"from" of fact "a" must be a tool'],
  ["facts:\n  a: { from: x, expires: 30 }", "must be a time such as"],
  ["facts:\n  a: [{ from: x, key: item.id }, { from: y }]", "every source of a fact has a `key`"],
  ["tools:\n  a: { effect: reed }", 'p.yaml:2:8  "effect" of tool "a" cannot be "reed". Did you mean "read"?'],
  ["tools:\n  a: { returns: { require: [x] } }", 'Did you mean "required"?'],
  ["tools:\n  a: { accepts: { properties: { x: { type: strng } } } }", 'Did you mean "string"?'],
  ["tools:\n  a: { accepts: { $ref: '#/$defs/nothing' } }", "#/$defs/nothing"],
  [
    must("has(facts.custmer)"),
    'p.yaml:6:5  "must" of rule "r" reads an unknown fact "custmer". Did you mean "customer"?',
  ],
  [must("arg.id == 1"), 'Did you mean "args"?'],
  [must("customer == 1"), 'Did you mean "facts.customer"?'],
  [must("result.ok"), '"result", which does not exist here'],
  [must("fromuser(args.to)"), 'Did you mean "fromUser"?'],
  [must('args.id.matches("a+")'), "Write regex(text, pattern)"],
  [must('regex(args.id, "(?=a)")'), "no look-around"],
  [must('calls.exists(c, c.name == "x")'), "which a call does not have"],
  [must('calls.exists(c, c.status == "faild")'), 'Did you mean "failed"?'],
  [must("args.a and args.b"), "&&, || and !"],
  [must("args.a == “x”"), "curly punctuation"],
  [must("size(calls)"), "must give true or false"],
  [must("!args.ok || args.other"), "p.yaml:6:11  Unresolved tag"],
  [must("! args.ok"), "single quotes"],
  [must("args.a ? true : false"), "single quotes"],
  [withRule("before: *", "must: true"), '"*" in quotes'],
  [withRule("before: get_*", "must: true"), "Names match exactly"],
  [withRule("before: a, b", "must: true"), "Write a list: [a, b]"],
  [withRule("before: []", "must: true"), "must not be empty"],
  [withRule("must: true"), "does not say when it is checked"],
  [withRule("at: end"), "checks nothing"],
  [withRule("at: end", "must: true", "never: false"), "both `must` and `never`"],
  [withRule("at: end", "must: true", "must: false"), "p.yaml:7:5  Map keys must be unique"],
  [withRule("at: end", "must: true", "counts: successes"), "only for a rule with `before`"],
  [`${must("true")}  - { id: r, at: end, must: true }`, 'p.yaml:7:5  rule "r" has the id of an earlier'],
])("mistake %#", (yaml, expected) => {
  expect(() => policyOf(yaml)).toThrow(expected)
})

test("every mistake is reported at once", () => {
  expect(() => policyOf(withRule("before: a", "when: argz.x", "must: has(facts.nobody)"))).toThrow(
    /p.yaml:6:5 .*\np.yaml:7:5 /,
  )
})

test("a tool that is not listed gives a warning, and a presence that is always true is refused", () => {
  const policy = (must) =>
    policyOf(`tools: { refund: {} }
facts: { order: { from: refund, key: item.id } }
rules: [{ id: r, before: refnd, must: ${must} }]`)
  expect(policy("size(facts.order) > 0").warnings.map(text)).toEqual([
    expect.stringContaining('Did you mean "refund"?'),
  ])
  expect(() => policy("has(facts.order)")).toThrow("always true")
})

test("the shipped JSON Schema is current, takes the example and refuses a typo", () => {
  const shipped = JSON.parse(readFileSync("schema/policy.schema.json", "utf8"))
  expect(shipped, "Run `npm run schemas`.").toEqual(policyJsonSchema())
  const fits = (yaml) => new Validator(shipped, "7").validate(parse(yaml)).valid
  expect(fits(readFileSync("examples/transcripts/refund.policy.yaml", "utf8"))).toBe(true)
  expect(fits("tools: { a: { returns: { type: object, properties: { x: { type: [string, 'null'] } } } } }")).toBe(true)
  expect(fits(withRule("befor: refund"))).toBe(false)
  expect(fits(withRule("must: [1]"))).toBe(false)
  expect(fits("tools: { a: { returns: { type: objct } } }")).toBe(false)
})

test.each([
  [
    withRule("befor: refund", "must: true"),
    { line: 5, column: 5, message: expect.stringMatching(/^rule "r" has an unknown key/) },
  ],
  ["rules:\n  - never: ! ok\n", { line: 2, column: 14, message: expect.stringMatching(/^YAML reads a leading/) }],
])("a mistake has its line and column as data: case %#", (yaml, mistake) => {
  expect(() => policyOf(yaml)).toThrow(expect.objectContaining({ mistakes: [expect.objectContaining(mistake)] }))
})
